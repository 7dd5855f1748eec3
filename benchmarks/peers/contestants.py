"""Runs a contestant, in an environment of its own if it is a library that mlviz does not need."""

import json
import os
import subprocess
import sys
import tempfile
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


class Result(NamedTuple):
    seconds: float
    M: Floats
    peak: int  # bytes that the fit allocated at once, if it was traced


def python_of(peer: str) -> Path:
    """Builds the peer's environment on first use."""
    folder = HOME / peer
    python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
    if not (folder / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *PACKAGES[peer].split()], check=True)
        (folder / "installed").touch()
    return python


def run(contestant: str, arrays: dict[str, Any], **settings: Any) -> Result:
    name = contestant.replace("-", "_")
    if contestant not in PACKAGES:
        return Result(**fits.measure(name, arrays, settings))
    with tempfile.TemporaryDirectory() as folder:
        exchange = Path(folder) / "exchange.npz"
        np.savez(exchange, **arrays)
        command = python_of(contestant), fits.__file__, name, exchange, json.dumps(settings)
        subprocess.run(command, check=True, env=os.environ | ONE_THREAD, stdout=subprocess.DEVNULL)
        with np.load(exchange) as result:
            return Result(float(result["seconds"]), result["M"], int(result["peak"]))
