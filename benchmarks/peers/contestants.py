"""Runs a contestant, in an environment of its own if it is a library that mlviz does not need."""

import importlib.util
import json
import math
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.peers import fits
from mlviz.arrays import Floats

HOME = Path(__file__).parents[1] / ".peers"
PACKAGES = {
    "metric-learn": "metric-learn==0.7.0 scikit-learn==1.7.2",  # it fails on later scikit-learns
    "pylmnn": "pylmnn==1.6.4 scipy==1.10.1 numpy==1.26.4 scikit-learn==1.3.2 six GPy==1.13.2 "
    "paramz==0.9.6 GPyOpt==1.2.6 matplotlib==3.8.4 setuptools<81",
    "pytorch-metric-learning": "pytorch-metric-learning==2.9.0 torch==2.13.0",
    "mlpack": "mlpack==4.8.0 threadpoolctl",
}
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
INSTALL_LIMIT, FIT_LIMIT = 1800, 1800  # seconds that another process is waited for


class Result(NamedTuple):
    seconds: float
    M: Floats
    peak: int  # bytes that the fit allocated at once, if it was traced


def python_of(peer: str) -> Path:
    """Builds the peer's environment on first use."""
    folder = HOME / peer
    python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
    if not (folder / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True, timeout=INSTALL_LIMIT)
        install = [str(python), "-m", "pip", "install", "-q", *PACKAGES[peer].split()]
        subprocess.run(install, check=True, timeout=INSTALL_LIMIT)
        (folder / "installed").touch()
    return python


def run(contestant: str, arrays: dict[str, Any], **settings: Any) -> Result:
    name = contestant.replace("-", "_")
    if contestant not in PACKAGES:
        return Result(**fits.measure(name, arrays, settings))
    return _run_apart(python_of(contestant), name, arrays, settings, {})


def run_tiny(contestant: str, arrays: dict[str, Any], **settings: Any) -> Result:
    """Once, and in this environment. A library that it lacks takes NaN seconds, and keeps M = I."""
    name = contestant.replace("-", "_")
    if contestant in PACKAGES and importlib.util.find_spec(name) is None:
        return Result(math.nan, np.eye(arrays["X"].shape[1]), 0)
    return Result(**fits.measure(name, arrays, settings | {"patience": 0}))


def run_checkout(folder: Path, arrays: dict[str, Any], **settings: Any) -> Result:
    """Our own fit, by the version of mlviz in another folder."""
    place = {"PYTHONPATH": str(folder.resolve())}
    return _run_apart(Path(sys.executable), "ours", arrays, settings, place)


def _run_apart(
    python: Path, name: str, arrays: dict[str, Any], settings: dict[str, Any], env: dict[str, str]
) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        exchange = Path(folder) / "exchange.npz"
        np.savez(exchange, **arrays)
        command = python, fits.__file__, name, exchange, json.dumps(settings)
        env = os.environ | ONE_THREAD | env
        subprocess.run(command, check=True, env=env, stdout=subprocess.DEVNULL, timeout=FIT_LIMIT)
        with np.load(exchange) as result:
            return Result(float(result["seconds"]), result["M"], int(result["peak"]))


@dataclass(frozen=True)
class Plan:
    """What the command line asked for."""

    tiny: bool = False  # only see that everything runs
    before: Path | None = None  # another checkout of mlviz, to compare with

    def run(self, contestant: str, arrays: dict[str, Any], **settings: Any) -> Result:
        return (run_tiny if self.tiny else run)(contestant, arrays, **settings)
