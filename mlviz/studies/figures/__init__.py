"""Each function turns a study and its rows so far into a Report."""
