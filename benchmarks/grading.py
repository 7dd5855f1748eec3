"""How long `mlviz grade` takes from a bulk download to a gradebook, for Canvas and for Moodle."""

import argparse
import csv
import os
import random
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from threadpoolctl import threadpool_limits

from mlviz.classroom.answers import write_answers
from mlviz.classroom.assignment import MAX_SEATS, Assignment, read_assignment
from mlviz.classroom.progress import Event, Work, follow, next_event
from mlviz.classroom.student import Student

RIGHT_SHARE = 0.75


def work_through(lab: Assignment, number: int) -> Work:
    """Every exercise. Where there are several tries, each listed mistake is made first."""
    rng = random.Random(number)
    seat = rng.randint(1, MAX_SEATS)
    student = Student(f"{number:016x}", f"Student {number}", seat, identifier=f"{number:07}")
    events: list[Event] = []
    for task in lab.exercises:
        exercise = lab.variant(task, seat).exercise
        wrong = [answer for answer in exercise.wrong_answers.values() if [] not in answer.values()]
        last = exercise.solution if rng.random() < RIGHT_SHARE else rng.choice(wrong)
        work = Work(student, events, follow(lab, events))
        events.append(next_event(lab, work, task.id, "opened", {}))
        for answer in [*wrong * (task.tries == 0), last]:
            events.append(next_event(lab, work, task.id, "answer", answer))
    return Work(student, events, follow(lab, events))


def write_downloads(folder: Path, lab: Assignment, works: list[Work]) -> None:
    """A gradebook and a zip of each system."""
    canvas = [["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]]
    canvas.append(["    Points Possible", "", "", "", ""])
    moodle = [["First name", "Last name", "ID number", "Email address"]]
    with (
        zipfile.ZipFile(folder / "canvas.zip", "w", zipfile.ZIP_DEFLATED) as from_canvas,
        zipfile.ZipFile(folder / "moodle.zip", "w", zipfile.ZIP_DEFLATED) as from_moodle,
    ):
        for n, work in enumerate(works, 1):
            id, data = work.student.identifier, write_answers(lab, work)
            name = f"mlviz-lab-{work.student.seat}.json"
            canvas.append([f"{n}, Student", str(5000 + n), id, f"s{n}", "Lab"])
            moodle.append(["Student", str(n), id, f"s{n}@example.edu"])
            from_canvas.writestr(f"{n}student_{5000 + n}_{90000 + n}_{name}", data)
            from_moodle.writestr(f"Student {n}_{700 + n}_assignsubmission_file/{name}", data)
    for system, rows in (("canvas", canvas), ("moodle", moodle)):
        with (folder / f"{system}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)


def measure(folder: Path, system: str, works: list[Work]) -> tuple[float, float]:
    """Seconds by the clock and of the processor, for the whole command."""
    command = [sys.executable, "-m", "mlviz", "grade", f"{system}.zip"]
    command += ["--roster", f"{system}.csv", "--out", f"{system}-marked.csv"]
    started, before = time.perf_counter(), os.times()
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    seconds, after = time.perf_counter() - started, os.times()
    with (folder / f"{system}-marked.csv").open(encoding="utf-8", newline="") as file:
        marks = [float(row[-1]) for row in list(csv.reader(file))[-len(works) :]]
    if marks != [work.points for work in works]:
        raise RuntimeError(f"The marks for {system} are not those that the students were shown.")
    return seconds, sum(after[2:4]) - sum(before[2:4])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=150)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the files there")
    arguments, lab = parser.parse_args(), read_assignment()
    with threadpool_limits(1):
        works = [work_through(lab, number + 1) for number in range(arguments.students)]
    answers = sum(event.kind == "answer" for work in works for event in work.events)
    print(f"{len(works)} students, {len(lab.exercises)} exercises, {answers} answers")
    with tempfile.TemporaryDirectory() as scratch:
        (folder := arguments.keep or Path(scratch)).mkdir(parents=True, exist_ok=True)
        write_downloads(folder, lab, works)
        for system in ("canvas", "moodle"):
            seconds, processor = measure(folder, system, works)
            print(f"{system.title()}: {seconds:.1f} s, and {processor:.1f} s of processor time")


if __name__ == "__main__":
    main()
