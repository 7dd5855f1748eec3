"""Our solvers against other libraries. `python -m benchmarks.peers` runs every comparison."""
