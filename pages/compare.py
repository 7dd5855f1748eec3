"""Compare methods on the same splits, or sweep the knobs of one."""
