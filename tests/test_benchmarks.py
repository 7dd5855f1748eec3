import re

import pytest

from tests.support.benchmark import IN_A_BROWSER, PLAIN, ROOT, run_tiny


@pytest.mark.parametrize("name", PLAIN)
def test_a_benchmark_still_runs(name):
    run_tiny(name, *PLAIN[name])


def test_every_benchmark_has_such_a_test():
    listed = set(re.findall(r"-m benchmarks\.(\w+)", (ROOT / "Makefile").read_text()))
    assert listed == {*PLAIN, *IN_A_BROWSER, "animation", "site"}
