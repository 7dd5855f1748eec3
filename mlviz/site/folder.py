"""Writes a site into a folder, and changes no file there that it did not write itself."""

import hashlib
from contextlib import suppress
from pathlib import Path

import msgspec

from mlviz.errors import InputError
from mlviz.export.place import write_whole
from mlviz.paths import probe_folder
from mlviz.words import listed

MANIFEST = ".mlviz-site.json"  # the hashes that each file may have, if it is still ours


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _own_files(folder: Path) -> dict[str, str]:
    """Those of earlier builds that nobody has changed since, with their hashes."""
    if not (manifest := folder / MANIFEST).exists():
        return {}
    try:
        written = msgspec.json.decode(manifest.read_bytes(), type=dict[str, list[str]])
    except msgspec.MsgspecError:
        raise InputError(f"{manifest} is damaged. Name an empty folder.") from None
    inside = (name for name in written if _is_inside(folder, name) and (folder / name).is_file())
    hashes = {name: _hash((folder / name).read_bytes()) for name in inside}
    return {name: found for name, found in hashes.items() if found in written[name]}


def _is_inside(folder: Path, name: str) -> bool:
    """And reached through no link."""
    path = folder.resolve() / name
    return path.resolve() == path and path.is_relative_to(folder.resolve())


def check_free(folder: Path, files: dict[str, bytes]) -> dict[str, str]:
    """Raises InputError if someone else's file is in the way. Returns our own."""
    folder.mkdir(parents=True, exist_ok=True)
    probe_folder(folder)
    own = _own_files(folder)

    def is_taken(name: str) -> bool:
        if not _is_inside(folder, name):
            return True
        path = folder / name
        return path.exists() and not (path.is_file() and path.read_bytes() == files[name])

    if taken := [name for name in files if name not in own and is_taken(name)]:
        raise InputError(
            f"In {folder}, {listed(taken, 3)} would be overwritten, but is not as mlviz wrote it. "
            "Move it away, or name another folder."
        )
    return own


def write(folder: Path, files: dict[str, bytes]) -> None:
    """In the order of `files`. If it is interrupted, the next build still knows its own."""
    own, new = check_free(folder, files), {name: _hash(data) for name, data in files.items()}
    # A file that someone else had put there stays theirs, even if it is just as ours.
    new = {name: new[name] for name in new if name in own or not (folder / name).exists()}
    both = {name: [hashes[name] for hashes in (own, new) if name in hashes] for name in own | new}
    write_whole(str(folder / MANIFEST), msgspec.json.encode(both))
    for name in (name for name in new if own.get(name) != new[name]):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_whole(str(folder / name), files[name])
    for name in own.keys() - new.keys():
        (folder / name).unlink()
        with suppress(OSError):  # a folder that still holds something stays
            for parent in Path(name).parents[:-1]:
                (folder / parent).rmdir()
    write_whole(str(folder / MANIFEST), msgspec.json.encode({n: [new[n]] for n in new}))
