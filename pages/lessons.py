"""The guided course. Its lessons are the files in data/lessons."""

from mlviz.ui.classroom import lessons

lessons.show()
