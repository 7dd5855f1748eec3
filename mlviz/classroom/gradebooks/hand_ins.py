"""Finds the answer files in folders and bulk downloads, and who handed each in."""

import glob
import io
import re
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from mlviz.classroom.datafile import MAX_BYTES, read_bytes
from mlviz.classroom.student import visible
from mlviz.errors import InputError
from mlviz.words import size

MAX_ZIP_BYTES, MAX_FILES = 300_000_000, 20_000
MAX_UNPACKED = 200_000_000  # of all that is read; other files are passed over unopened
MAX_DEPTH = 2  # the download, and a zip that a student made

# NAME_[LATE_]USER_FILE_original, where NAME is the sortable name without spaces or commas.
CANVAS = re.compile(r"([^\s.]*?)_(?:LATE_|late_)?(\d+)_(?:[1-9]\d*_.+|(?:text|link)\.html)")
CANVAS_ANONYMOUS = re.compile(r"(?:LATE_)?anon_([A-Za-z0-9]{5})_.+")
# Full Name_PARTICIPANT_assignsubmission_file, as a folder or before the original name.
MOODLE = re.compile(r"([^_]*)_(\d+)_assignsubmission_.+")
JUNK = re.compile(r"(?i)(^|/)(__MACOSX/|\._|(\.DS_Store|Thumbs\.db|desktop\.ini)$)")


class Sender(NamedTuple):
    """Who handed a file in, by the name that the system gave it."""

    system: str
    number: str  # Canvas's user ID, or Moodle's participant number
    name: str  # empty where Canvas hides it

    @property
    def label(self) -> str:
        return f"{self.name or 'anonymous'} ({self.system} no. {self.number})"


def sender_of(path: str) -> Sender | None:
    """The outermost name counts, since a student chooses those below it."""
    parts = [part[:300] for part in path.replace("\\", "/").split("/")]
    zips = [at for at, part in enumerate(parts) if part.lower().endswith(".zip")]
    # A teacher may rename the download to anything, so that name comes last. Once Canvas's is
    # unpacked, to a folder "submissions", any zip in it is a student's.
    download = [at for at in zips[:1] if not (at and parts[at - 1].startswith("submissions"))]
    for at in sorted(range(len(parts)), key=lambda at: at in download):
        if found := MOODLE.fullmatch(part := parts[at]):
            return Sender("Moodle", found[2], found[1])
        is_file = at in (*zips, len(parts) - 1)  # Canvas makes no folders
        if not is_file or part.startswith("mlviz-"):  # as an answer file is named when it is saved
            continue
        if found := CANVAS_ANONYMOUS.fullmatch(part):
            return Sender("Canvas", found[1], "")
        if (found := CANVAS.fullmatch(part)) and found[1] == found[1].lower():
            return Sender("Canvas", found[2], found[1])
    return None


@dataclass
class HandIns:
    """What may be answer files, by name, and all else that came with them."""

    files: list[tuple[str, bytes]] = field(default_factory=list)
    others: list[str] = field(default_factory=list)  # such as a PDF
    junk: list[str] = field(default_factory=list)  # what an operating system left
    damaged: list[tuple[str, str]] = field(default_factory=list)  # a name, and the message
    opened: list[str] = field(default_factory=list)  # the files on disk that were read
    _count: int = 0
    _unpacked: int = 0

    def add_paths(self, paths: Iterable[str]) -> None:
        for given in map(Path, paths):
            if not given.is_dir():
                # Windows leaves patterns to the program.
                matches = [] if given.exists() else glob.glob(str(given))  # noqa: PTH207
                for path in sorted(map(Path, matches)) or [given]:
                    self._add_path(path)
                continue
            for path in sorted(given.rglob("*")):
                expected = path.suffix.lower() in (".json", ".zip") or sender_of(path.as_posix())
                if expected and path.is_file():
                    self._add_path(path)

    def _add_path(self, path: Path) -> None:
        name = _printable(str(path))
        try:
            data = read_bytes(path)
        except InputError as error:
            self.damaged.append((name, _printable(str(error))))
            return
        if _is_zip(name, data):
            _check_size(name, path.stat().st_size)
            data = path.read_bytes()
        self.opened.append(str(path))
        self.add(name, data)

    def add(self, name: str, data: bytes, depth: int = 0) -> None:
        name = _printable(name)
        if JUNK.search(name.replace("\\", "/")):
            self.junk.append(name)
        elif _is_zip(name, data) and depth < MAX_DEPTH:
            self._add_zip(name, data, depth)
        elif name.lower().endswith(".json") or _starts_as_answers(data):
            self._spend(name, files=depth == 0, unpacked=len(data) * (depth == 0))
            self.files.append((name, data))
        else:
            self.others.append(name)

    def _add_zip(self, name: str, data: bytes, depth: int) -> None:
        _check_size(name, len(data))
        self._spend(name, files=data.count(b"PK\x01\x02"))  # the entries, before they are parsed
        try:
            archive = zipfile.ZipFile(io.BytesIO(data))
        except Exception:  # zipfile has many for a damaged one
            self.damaged.append((name, f"{name} is not a whole zip. Download it again."))
            return
        for info in sorted(archive.infolist(), key=lambda info: info.filename):
            if (inner := f"{name}/{_member_name(info)}").endswith("/"):
                continue
            if JUNK.search(inner):
                self.junk.append(inner)
            elif not re.search(r"(?i)(\.json|\.txt|\.zip|/[^./]*)$", inner[-300:]):
                self.others.append(inner)
            elif (content := self._unpack(archive, info, inner)) is not None:
                self.add(inner, content, depth + 1)

    def _unpack(self, archive: zipfile.ZipFile, info: zipfile.ZipInfo, name: str) -> bytes | None:
        if info.file_size > MAX_BYTES:
            problem = f"is larger than {size(MAX_BYTES)}"
        elif info.flag_bits & 1:
            problem = "needs a password"
        elif info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            problem = "is packed in an unusual way. Unzip it first"  # which has no bounded read
        else:
            self._spend(name, unpacked=info.file_size)
            with suppress(Exception), archive.open(info) as stream:  # zipfile's and zlib's
                return stream.read(MAX_BYTES + 1)
            problem = "is damaged within its zip"
        self.damaged.append((name, f"{name} {problem}."))
        return None

    def _spend(self, name: str, files: int = 0, unpacked: int = 0) -> None:
        self._count += files
        self._unpacked += unpacked
        if self._count > MAX_FILES or self._unpacked > MAX_UNPACKED:
            raise InputError(
                f"With {name} there are more than {MAX_FILES:,} files, or {size(MAX_UNPACKED)} "
                "unpacked. Grade fewer at a time."
            )


def _check_size(name: str, n_bytes: int) -> None:
    if n_bytes > MAX_ZIP_BYTES:
        raise InputError(f"{name} is larger than {size(MAX_ZIP_BYTES)}. Unzip it first.")


def _is_zip(name: str, data: bytes) -> bool:
    """Office documents are zips too, but have endings of their own."""
    ending = Path(name).suffix.lower()
    return ending == ".zip" or (ending in ("", ".json") and data.startswith(b"PK\x03\x04"))


def _starts_as_answers(data: bytes) -> bool:
    """Under another name, as when a mail program or an editor added .txt."""
    return b'"written_by"' in data[:1000].replace(b"\0", b"")


def _member_name(info: zipfile.ZipInfo) -> str:
    name = info.filename
    if not info.flag_bits & 0x800:  # many programs write UTF-8 without saying so
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return _printable(name.replace("\\", "/"))


def _printable(name: str) -> str:
    """Students choose part of a file's name, and it is shown in the teacher's terminal."""
    return name if name.isprintable() else visible(name)
