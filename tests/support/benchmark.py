"""Runs a benchmark's tiny version. Its figures mean nothing, and no test reads them."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
# Each with its arguments, and words that it prints at its end.
PLAIN = {
    "accuracy": ([], "HDSL() with defaults"),
    "contrastive": ([], "with the data"),
    "estimate": ([], "with a median of"),
    "grading": (["--students", "2"], "Moodle:"),
    "memory": ([], "peak"),
    "mislabelled": (["lmnn", "wine"], "precision"),
    "nca": ([], ""),
    "news20": ([], ""),
    "peers": ([], ""),
    "reading": ([], "peak memory"),
    "scale": ([], "peak memory"),
    "transfer": ([], "tml"),
}
IN_A_BROWSER = {
    "classroom": ([], "an answer marked"),
    "load": ([], "the real browser"),
    "pages": ([], "a link in a new browser"),
    "player": ([], "knob"),
    "showcases": ([], "whole run"),
    "sweep": ([], "Stop:"),
    "upload": ([], " MB"),
}


def run_tiny(name, arguments, words):
    tiny = [] if name == "grading" else ["--tiny"]
    command = [sys.executable, "-m", f"benchmarks.{name}", *map(str, arguments), *tiny]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    assert words in done.stdout and "kipped" not in done.stderr
