"""The cache folder, and fetching a dataset's files into it: all of them, whole, or none."""

import hashlib
import logging
import os
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from mlviz.datasets.formats import contents
from mlviz.errors import InputError
from mlviz.paths import probe_folder

Progress = Callable[[int, int], object]  # bytes so far, and expected; it may raise to cancel

CHUNK = 2**16
TIMEOUT_SECONDS = 20


def data_home() -> Path:
    if chosen := os.environ.get("MLVIZ_DATA_HOME"):
        return Path(chosen).expanduser().absolute()
    import pooch

    return Path(pooch.os_cache("mlviz"))


def locate(folder: Path, name: str) -> Path | None:
    """The file, packed or as a browser may have unpacked it."""
    for candidate in (name, name.removesuffix(".gz").removesuffix(".bz2")):
        if os.path.isfile(folder / candidate):  # noqa: PTH113 (unlike Path.is_file, it never raises)
            return folder / candidate
    return None


@dataclass(frozen=True)
class Files:
    """What a dataset needs in the cache folder, and where that comes from."""

    checksums: Mapping[str, str | None]  # by path: the SHA-256 of the unpacked contents, if known
    megabytes: float
    addresses: Mapping[str, str]  # by file name: one of the files, or a zip archive of them all
    page: str = ""  # where to get them by hand, if there is no address
    packed_checksums: Mapping[str, str] = field(default_factory=dict)  # of the files as served

    def find(self, folder: Path) -> list[Path] | None:
        found = [path for name in self.checksums if (path := locate(folder, name))]
        return found if len(found) == len(self.checksums) else None

    def altered(self, paths: list[Path]) -> list[str]:
        """The names of the files that are not the published ones."""
        return [
            path.name
            for path, checksum in zip(paths, self.checksums.values(), strict=True)
            if checksum and hashlib.sha256(contents(path)).hexdigest() != checksum
        ]

    def by_hand(self) -> str:
        paths = [PurePosixPath(name) for name in self.checksums]
        where = f"put {', '.join(path.name for path in paths)} in {data_home() / paths[0].parent}"
        addresses = list(self.addresses.values())
        source = addresses[0] if addresses else self.page
        if len(addresses) > 1:
            source = source.rpartition("/")[0] + "/"
        source = f"unpacking {source}" if source.endswith(".zip") else source
        return f"To do it by hand, {where}" + (f" (from {source})." if source else ".")

    def fetch(self, progress: Progress, read: Callable[[list[Path]], object]) -> None:
        """`read` must raise InputError for files that it cannot use."""
        home = data_home()
        try:
            if not self.addresses:
                raise InputError("There is no address from which to download these files.")
            home.mkdir(parents=True, exist_ok=True)
            probe_folder(home)
            # Staged elsewhere, so that even a killed process leaves nothing in the cache.
            with tempfile.TemporaryDirectory(prefix="mlviz-") as folder:
                staged = self._stage(Path(folder), progress)
                if altered := self.altered(staged):
                    raise InputError(f"The download is corrupt: {altered[0]} fails its checksum.")
                if not all(self.checksums.values()):
                    read(staged)
                _install(staged, [home / name for name in self.checksums])
        except InputError as error:
            raise InputError(f"{error} Nothing was kept. {self.by_hand()}") from None
        except OSError as error:
            raise InputError(
                f"Cannot write the files: {error.strerror}. Nothing was kept. Set MLVIZ_DATA_HOME "
                f"to another folder. {self.by_hand()}"
            ) from None

    def _stage(self, folder: Path, progress: Progress) -> list[Path]:
        meter = _Meter(progress, int(self.megabytes * 1e6), alone=len(self.addresses) == 1)
        found: dict[str, Path] = {}
        for name, address in self.addresses.items():
            if mirror := os.environ.get("MLVIZ_DATA_MIRROR"):
                address = f"{mirror.rstrip('/')}/{name}"
            paths = _retrieve(address, folder / name, meter, self.packed_checksums.get(name))
            found |= {path.name.lower(): path for path in paths}
            meter.earlier += (folder / name).stat().st_size
        wanted = [PurePosixPath(name).name for name in self.checksums]
        if missing := [name for name in wanted if name.lower() not in found]:
            raise InputError(f"The download has no {missing[0]}.")
        return [found[name.lower()] for name in wanted]


class _Meter:
    """What pooch expects of a progress bar."""

    def __init__(self, progress: Progress, expected: int, alone: bool) -> None:
        self.progress, self.expected, self.alone = progress, expected, alone
        self.earlier = self.count = self.total = 0

    def update(self, count: int) -> None:
        self.count = min(self.count + count, self.total or self.count + count)
        done = self.earlier + self.count
        self.progress(done, max(self.total if self.alone and self.total else self.expected, done))

    def reset(self) -> None:
        self.count = 0

    close = reset


def _retrieve(address: str, path: Path, meter: _Meter, checksum: str | None) -> list[Path]:
    """The file, or the members of a zip archive."""
    import pooch

    def download(url: str, target: str, _: object) -> None:
        get = pooch.HTTPDownloader(progressbar=meter, chunk_size=CHUNK, timeout=TIMEOUT_SECONDS)
        try:
            get(url, target, None)
        except OSError as error:  # as all of requests' errors are
            if error.errno is not None:  # the disk's
                raise
            raise InputError(_explain(address, error)) from None

    pooch.get_logger().setLevel(logging.WARNING)
    unzip = pooch.Unzip() if path.suffix == ".zip" else None
    try:
        got = pooch.retrieve(address, checksum, path.name, path.parent, unzip, download)
    except InputError:
        raise
    except ValueError:
        raise InputError(f"The download is corrupt: {path.name} fails its checksum.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError):
        raise InputError(f"The download is corrupt: {path.name} is not a whole archive.") from None
    return [Path(name) for name in (got if unzip else [got])]


def _explain(address: str, error: OSError) -> str:
    """Never names the proxy, whose address may hold a password."""
    from requests import exceptions

    response = getattr(error, "response", None)
    status = None if response is None else response.status_code
    check_proxy = "Check HTTPS_PROXY and HTTP_PROXY, or the system's proxy settings."
    if status == 407 or "Tunnel connection failed: 407" in str(error):
        return f"The proxy wants a user name and password for {address}. {check_proxy}"
    if isinstance(error, exceptions.ProxyError | exceptions.InvalidProxyURL):
        return f"The proxy does not answer, or refuses to connect to {address}. {check_proxy}"
    if "SOCKS" in str(error):
        return "A SOCKS proxy is set, which needs the package PySocks."
    if refusal := re.search(r"certificate verify failed: (.+?)\.? \(_ssl", str(error)):
        return (
            f"The certificate of {address} is not trusted: {refusal[1]}. Check this machine's "
            "clock. If your network inspects HTTPS, set REQUESTS_CA_BUNDLE to its certificate file."
        )
    if isinstance(error, exceptions.SSLError):
        return f"No secure (TLS) connection to {address} could be set up."
    if status is not None:
        return f"{address} answered with {status}."
    if isinstance(error, exceptions.ChunkedEncodingError | exceptions.ContentDecodingError):
        return f"The download from {address} was interrupted."
    if isinstance(error, exceptions.ConnectionError | exceptions.Timeout):
        return f"{address} does not answer. Is this machine offline?"
    return f"Cannot fetch {address}: {str(error).rstrip('.')}."


def _install(staged: list[Path], targets: list[Path]) -> None:
    copies = [target.with_name(f".{target.name}.{os.getpid()}") for target in targets]
    new = [target for target in targets if not target.exists()]
    try:
        for source, copy in zip(staged, copies, strict=True):
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
        for copy, target in zip(copies, targets, strict=True):
            copy.replace(target)
    except BaseException:
        for path in copies + new:
            path.unlink(missing_ok=True)
        raise
