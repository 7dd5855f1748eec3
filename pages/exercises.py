"""Checked exercises, alone or in a class."""

from mlviz.ui.classroom import exercises

exercises.show(
    """Predict, tune, judge, and write a line of code. Everyone gets numbers of their own, and every
answer is checked at once. Hints are free. There is no account: your name and answers are kept on
the machine that runs mlviz, under a personal code. Outside a class, they are deleted 90 days after
your last visit."""
)
