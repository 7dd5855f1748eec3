"""The guided course. Its lessons are the files in data/lessons."""

from mlviz.ui import lesson_page

lesson_page.show()
