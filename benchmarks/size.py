"""With `--tiny` a benchmark only shows that it still runs, which the tests check."""

import subprocess
import sys
import time
from typing import TypeVar

TINY = "--tiny" in sys.argv
ARGUMENTS = [argument for argument in sys.argv[1:] if argument != "--tiny"]
LIMIT_SECONDS = 1800  # of a process that a benchmark starts

Size = TypeVar("Size")


def sized(full: Size, tiny: Size) -> Size:
    return tiny if TINY else full


def run_module(name: str, *arguments: str) -> None:
    subprocess.run([sys.executable, "-m", name, *arguments], check=True, timeout=LIMIT_SECONDS)


def run_case(benchmark: str, case: str) -> None:
    """In a process of its own, for its peak memory."""
    run_module(f"benchmarks.{benchmark}", case, *["--tiny"] * TINY)


def compile_solvers() -> None:
    if not TINY:
        run_module("mlviz.warmup")


def let_server_warm_up() -> None:
    time.sleep(sized(15, 0))
