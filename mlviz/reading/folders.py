"""A folder or zip of images, or of text files, with a subfolder for each class."""

import os
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from mlviz.decoding import decode
from mlviz.errors import InputError
from mlviz.knobs import AUTO
from mlviz.reading import limits, pictures
from mlviz.reading.file import File, Member, reading_as
from mlviz.reading.given_split import PARTS
from mlviz.reading.identifiers import words_of
from mlviz.reading.table import Block, Column, Names, Table
from mlviz.words import counted, listed

TEXT_SUFFIXES = {".txt", ".text", ".md", ".rst", ""}
TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx", ".parquet", ".arff"}
MIN_FILES_BESIDE_A_TABLE = 8


class Placed(NamedTuple):
    member: Member
    folders: tuple[str, ...]  # those that are not yet understood
    part: str = ""  # such as "train"


def read_folder(folder: Path, encoding: str) -> Table:
    name, members = folder.resolve().name, []
    for member in _walk(folder):
        members.append(member)
        limits.check_size(name, rows=len(members))
    with reading_as(name, "a folder of images or texts"):
        table = _tabulate(name, "Folder", members, encoding)
    if table is None:
        raise InputError(
            f"Cannot read the folder {name}: it holds too few images or text files. Put them in a "
            "subfolder for each class, or name one file that holds a table."
        )
    return table


def read_zipped(
    name: str, archive: zipfile.ZipFile, paths: Sequence[str], encoding: str
) -> Table | None:
    """None if it is no such folder."""
    limits.check_size(name, rows=len(paths))

    def read(path: str) -> bytes:
        with archive.open(path) as stream:
            return stream.read(archive.getinfo(path).file_size)

    members = [Member(path.replace("\\", "/"), partial(read, path)) for path in paths]
    return _tabulate(name, "Zip", members, encoding)


def _walk(folder: Path) -> Iterator[Member]:
    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.")

    seen = set()
    for root, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := Path(root).resolve()) in seen:  # links may lead in a circle
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (Path(root, name) for name in files if not name.startswith(".")):
            shown = path.relative_to(folder).as_posix().encode(errors="replace").decode()
            yield Member(shown, partial(_contents, path))


def _contents(path: Path) -> bytes:
    if not path.is_file():  # a pipe might never end
        raise InputError(f"Cannot read {path}: it is not a file.")
    return File.at(path).data


def _suffix(member: Member) -> str:
    return PurePosixPath(member.path).suffix.lower()


def _tabulate(name: str, kind: str, members: list[Member], encoding: str) -> Table | None:
    members = sorted(members, key=lambda member: member.path)
    images = [member for member in members if _suffix(member) in pictures.SUFFIXES]
    texts = [member for member in members if _suffix(member) in TEXT_SUFFIXES]
    of_images = 2 * len(images) >= len(texts)  # each image may have a caption beside it
    placed = _place(images if of_images else texts)
    classed = any(file.folders for file in placed)
    # A few such files among many others, or loose ones in a zip, are more likely a table's notes.
    if 3 * len(placed) < max(len(members), 6) or not (classed or of_images or kind == "Folder"):
        return None
    has_table = any(_suffix(member) in TABLE_SUFFIXES for member in members)
    if kind == "Zip" and has_table and len(placed) < MIN_FILES_BESIDE_A_TABLE:
        return None
    rows, notes = [file.member for file in placed], []
    paths = [member.path for member in rows]
    if aside := sorted({member.path for member in members} - {*paths}):
        what = ("images" if of_images else "text files") + " in a class's folder" * classed
        notes.append(f"Left out, as they are not {what}: {listed(aside, 3)}.")
    columns = [Column.of_words("file", paths, "id")]
    if placed[0].part:
        columns.append(Column.of_words("split", [file.part for file in placed]))
    if classed:
        columns.append(Column.of_words("folder", [file.folders[0] for file in placed], "label"))
    form = f"{kind} of {'images' if of_images else 'text files'}"
    table = Table(name, form, len(rows), columns, notes=tuple(notes), paths=paths)
    return _with_pictures(table, rows) if of_images else _with_texts(table, rows, encoding)


def _place(members: list[Member]) -> list[Placed]:
    """Steps past outer folders, and past train and test. Files that lie beside these are none."""
    placed = [Placed(member, PurePosixPath(member.path).parts[:-1]) for member in members]
    while 2 * len(inner := [file for file in placed if file.folders]) > len(placed):
        names = {file.folders[0] for file in inner}
        parts = {PARTS.get(_part(name) or "") for name in names}
        if len(names) == 1:
            placed = [file._replace(folders=file.folders[1:]) for file in inner]
        elif "train" in parts and None not in parts and not inner[0].part:
            placed = [
                Placed(file.member, file.folders[1:], _part(file.folders[0]) or "")
                for file in inner
            ]
        elif _share_subfolders(inner):
            raise InputError(
                f"The folders {listed(sorted(names), 3)} have subfolders of the same names, so it "
                "is not clear which are the classes. Put each class's files into one folder."
            )
        else:
            return inner
    return [file for file in placed if not file.folders]


def _part(folder: str) -> str | None:
    """Such as "train", for a folder named seg_train."""
    return next((word for word in words_of(folder) if word in PARTS), None)


def _share_subfolders(files: list[Placed]) -> bool:
    nested = {file.folders[:2] for file in files}
    return all(len(path) == 2 for path in nested) and 1 < len({p[1] for p in nested}) < len(nested)


def _with_pictures(table: Table, members: list[Member]) -> Table:
    thumbnails, pixels, faults = pictures.read_pictures(table.name, members)
    n, height, width = pixels.shape
    block = Block(pixels.reshape(n, -1), Names([], range(1, height * width + 1)))
    return replace(
        table, block=block, image_shape=(height, width), thumbnails=thumbnails, pictures=members,
        faults=faults,
    )  # fmt: skip


def _with_texts(table: Table, members: list[Member], encoding: str) -> Table:
    texts, faults, guessed, n_bytes = [], {}, [], 0
    for row, member in enumerate(members):
        limits.check_unpacked(table.name, n_bytes := n_bytes + len(data := member.read()))
        limits.expect(table.name, "text byte", n_bytes)
        remarks: list[str] = []
        try:
            texts.append(decode(member.path, data, encoding, remarks)[0])
        except InputError:
            texts.append("")
            faults[row] = "is not text" + " in this encoding" * (encoding != AUTO)
        guessed += [member.path] * bool(remarks)
    notes = table.notes
    if guessed:
        notes += (
            f"The encoding of {counted(len(guessed), 'file')} was guessed: {listed(guessed, 3)}. "
            "If letters look wrong, set encoding.",
        )
    columns = [*table.columns, Column.of_words("text", texts, "text")]
    return replace(table, columns=columns, notes=notes, faults=faults)
