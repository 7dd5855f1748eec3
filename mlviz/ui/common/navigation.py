"""The app's pages, under the five entries of the navigation."""

from typing import NamedTuple


class Place(NamedTuple):
    title: str
    path: str
    script: str  # in pages/


# An entry leads to the first of its pages.
ENTRIES = {
    "Start": [Place("Start", "start", "start.py")],
    "Playground": [Place("Playground", "", "playground.py")],
    "Learn": [
        Place("Lessons", "lessons", "lessons.py"),
        Place("Exercises", "exercises", "exercises.py"),
        Place("Large n", "large-n", "studies.py"),
        Place("High p", "high-p", "studies.py"),
        Place("Reference", "reference", "reference.py"),
    ],
    "Your data": [
        Place("Upload", "upload", "upload.py"),
        Place("Compare", "compare", "compare.py"),
    ],
    "Teach": [Place("Teach", "class", "teacher.py")],
}
PLACES = [place for places in ENTRIES.values() for place in places]
PLACES.append(Place("Figure", "figure", "figure.py"))  # in no entry: it lives in others' frames
