from tests.support.benchmark import run_tiny


def test_the_sites_benchmark_still_runs(folder):
    run_tiny("site", [folder], "transferred")
