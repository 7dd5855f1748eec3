"""Upload a file, see what was understood, and go on to compare or to watch methods on it."""
