"""A small homework of 4 points, and files for it."""

import io
import json
import zipfile
from pathlib import Path

from mlviz.classroom.assignment import Assignment, Task
from mlviz.classroom.gradebooks.filling import Choices, fill, read_roster
from mlviz.classroom.gradebooks.grading import grade
from mlviz.classroom.gradebooks.hand_ins import HandIns

SAMPLES = Path(__file__).parent / "samples"
TASKS = Task("distance", 1.5), Task("projection", 2.5)
HOMEWORK = Assignment(1, "hw", TASKS, title="Homework 2", ask_for="id")
TOML = """version = 1
id = "hw"
title = "Homework 2"
ask_for = "id"
exercises = [{id = "distance", points = 1.5}, {id = "projection", points = 2.5}]
"""
LINES = {"distance": "sum((L @ (x - z))**2)", "projection": "V @ diag(maximum(w, 0)) @ V.T"}
SOLVED = {0: [], 1.5: ["distance"], 2.5: ["projection"], 4: ["distance", "projection"]}


def answers(number, name, identifier="", points=4):
    events = [
        {"exercise": id, "draw": 0, "kind": "answer", "time": 1.0, "answer": {"line": LINES[id]}}
        for id in SOLVED[points]
    ]
    file = {"version": 1, "written_by": "test", "assignment": "hw", "student": f"{number:016x}"}
    file |= {"name": name, "identifier": identifier, "seat": 1, "events": events}
    return json.dumps(file).encode()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def graded(files):
    found = HandIns()
    for name, data in files.items():
        found.add(name, data)
    return grade(HOMEWORK, found)


def sample(name):
    return (SAMPLES / name).read_bytes()


def filled(roster, files, **choices):
    return fill(read_roster("r.csv", roster), HOMEWORK, graded(files), Choices(**choices), {})


def remarks(result, kind):
    return [words for each, words in result.remarks if each == kind]
