"""The packages that a site ships: pinned, fetched once with npm and pip, and checked by hash."""

import hashlib
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from mlviz.errors import InputError

PLATFORM, PYTHON = "pyemscripten_2026_0_wasm32", "3.14"  # Pyodide's
COMPILED, PURE = f"cp314-cp314-{PLATFORM}", "py3-none-any"
FETCH_SECONDS = 600
OTHERWISE = "Or give --runtime FOLDER, with the files that `mlviz site` fetched elsewhere."


class Package(NamedTuple):
    name: str
    version: str
    sha256: str
    wheel: str = ""  # its tags; without them it comes from npm

    @property
    def file_name(self) -> str:
        if self.wheel:
            return f"{self.name.replace('-', '_')}-{self.version}-{self.wheel}.whl"
        return f"{self.name.lstrip('@').replace('/', '-')}-{self.version}.tgz"

    def contents(self, folder: Path) -> dict[str, bytes]:
        if self.wheel:
            with zipfile.ZipFile(folder / self.file_name) as wheel:
                return {n: wheel.read(n) for n in wheel.namelist() if not n.endswith("/")}
        with tarfile.open(folder / self.file_name) as archive:
            files = ((member.name, archive.extractfile(member)) for member in archive)
            return {name.removeprefix("package/"): file.read() for name, file in files if file}


PYODIDE = Package(
    "pyodide", "314.0.8", "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb"
)
PLOTLY = Package(  # a third of the full one, which a first picture has to wait for
    "plotly.js-cartesian-dist-min", "4.1.1",
    "c5f9a84666b97e571a04de689e09319869e60900e265c89eac2f71d0b5a0de88",
)  # fmt: skip
KATEX = Package(
    "katex", "0.19.6", "cf348da4fc30d70ef79a2f0a4def02c734c7fce26b0b401f995ec0f31a02b771"
)
ACE = Package(  # the editor
    "ace-builds", "1.45.2", "5260354a14533fa8e94572597b1ff53025b1bb0a9b2e25d50ecf2a01e57aa9e0"
)
FONT = Package(
    "@fontsource-variable/source-sans-3", "5.3.2",
    "da1a5c9149222b5b58abdaf30866bcb4ef821bacf8d4302037b6e088f3300a19",
)  # fmt: skip
WHEELS = (
    Package("numpy", "2.6.0",
            "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc", COMPILED),
    Package("msgspec", "0.23.0",
            "1836f50ad87e7c56600b648a1b75c3bbcce62835cb1f489435fc5fee8d068831", COMPILED),
    Package("cachetools", "8.0.5",
            "bfde872a3964b249d4d8ff61a426010e44b2fa95c1984685831f84ceb678dca6", PURE),
    Package("markdown-it-py", "4.4.0",
            "54aabf22be5c222fb6267aa11bed4c616658c7cee1ba0dc9bd87a1e3258395ad", PURE),
    Package("mdit-py-plugins", "0.8.0",
            "f8a0ef23a46fd7f647512f9df77b66aefeabd9909ac0fa384ccfa5619c06f31d", PURE),
    Package("mdurl", "0.1.2",
            "84008a41e51615a49fc9966191ff91509e3c40b939176e643fd50a5c2196b8f8", PURE),
)  # fmt: skip
PACKAGES = (PYODIDE, PLOTLY, KATEX, ACE, FONT, *WHEELS)


def _is_whole(package: Package, folder: Path) -> bool:
    path = folder / package.file_name
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == package.sha256


def check(folder: Path) -> None:
    """Of a folder that the user filled."""
    if wrong := [package.file_name for package in PACKAGES if not _is_whole(package, folder)]:
        raise InputError(
            f"In {folder}, these files are missing or not as pinned: {', '.join(wrong)}. Copy the "
            "folder that `mlviz site` fills on a computer with a network."
        )


def fetch(folder: Path) -> None:
    """Those that `folder` lacks. Each arrives whole or not at all."""
    missing = [package for package in PACKAGES if not _is_whole(package, folder)]
    if not missing:
        return
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as staging:
        for tool, command in _commands(missing).items():
            _run(tool, command, staging)
        for package in missing:
            if not _is_whole(package, Path(staging)):
                raise InputError(
                    f"{package.file_name} came with another hash than the pinned one, so it was "
                    f"not used. Check which registry npm and pip use here. {OTHERWISE}"
                )
            Path(staging, package.file_name).replace(folder / package.file_name)


def _commands(packages: Sequence[Package]) -> dict[str, list[str]]:
    commands = {}
    if names := [f"{p.name}@{p.version}" for p in packages if not p.wheel]:
        if not (npm := shutil.which("npm")):
            raise InputError(f"This needs npm. Install Node.js, which has it. {OTHERWISE}")
        commands["npm"] = [npm, "pack", "--ignore-scripts", "--fetch-retries=0", *names]
    if names := [f"{p.name}=={p.version}" for p in packages if p.wheel]:
        if not find_spec("pip"):
            raise InputError(f"This needs pip. Run `python -m ensurepip`. {OTHERWISE}")
        options = ["--only-binary=:all:", f"--platform={PLATFORM}", f"--python-version={PYTHON}"]
        commands["pip"] = [sys.executable, "-m", "pip", "download", "--no-deps", *options, *names]
    return commands


def _run(tool: str, command: list[str], folder: str) -> None:
    try:
        subprocess.run(command, cwd=folder, capture_output=True, check=True, timeout=FETCH_SECONDS)
    except subprocess.SubprocessError as error:
        lines = (getattr(error, "stderr", None) or b"").decode(errors="replace").splitlines()
        said = next((line for line in lines if "error" in line.lower()), "no answer")
        raise InputError(
            f"{tool} could not fetch what the site needs ({said.strip()[:200]}). Check the "
            f"network, and try again. {OTHERWISE}"
        ) from None
