"""A class in one SQLite file. A call that returns has reached the disk."""

import hmac
import re
import secrets
import sqlite3
import threading
import time
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec import json

from mlviz.classroom.assignment import MOST_SEATS, Assignment
from mlviz.classroom.exercises.base import Answer
from mlviz.classroom.progress import Event, Student, Work, follow, marked
from mlviz.errors import InputError

VERSION, APPLICATION = 1, int.from_bytes(b"mlvz", "big")
SCHEMA = (
    "CREATE TABLE class (assignment TEXT NOT NULL, tag TEXT NOT NULL, teacher_key TEXT NOT NULL)",
    """CREATE TABLE students (id TEXT PRIMARY KEY, name TEXT NOT NULL, seat INTEGER NOT NULL,
        code TEXT NOT NULL UNIQUE)""",
    "CREATE TABLE events (student TEXT NOT NULL REFERENCES students, event TEXT NOT NULL)",
    "CREATE INDEX events_by_student ON events (student)",
    """CREATE TABLE overrides (student TEXT NOT NULL REFERENCES students, exercise TEXT NOT NULL,
        points REAL NOT NULL, PRIMARY KEY (student, exercise))""",
    f"PRAGMA application_id = {APPLICATION}",
    f"PRAGMA user_version = {VERSION}",
)
LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"  # none that looks like another
LONGEST_NAME, MOST_STUDENTS, MOST_EVENTS = 60, 5000, 1000  # the last: of one student


class Store:
    """Without a path it lives in memory."""

    def __init__(self, path: Path | None, assignment: Assignment) -> None:
        self.path, self.assignment, self._lock = path, assignment, threading.RLock()
        try:
            if path is not None:
                path.touch(0o600)  # it holds the codes
            self._db = sqlite3.connect(
                path or ":memory:", timeout=10, isolation_level=None, check_same_thread=False
            )
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"Cannot open {path}: {getattr(error, 'strerror', error)}.") from None
        with self._transaction(write=True) as db:
            self._adopt(db)
            self.tag, self.teacher_key = db.execute("SELECT tag, teacher_key FROM class").fetchone()

    def _adopt(self, db: sqlite3.Connection) -> None:
        text = json.encode(self.assignment).decode()
        if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            for statement in SCHEMA:
                db.execute(statement)
            keys = secrets.token_hex(4), secrets.token_urlsafe(18)
            db.execute("INSERT INTO class VALUES (?, ?, ?)", (text, *keys))
        if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION:
            raise InputError(f"{self.path} is not the database of an mlviz class.")
        if db.execute("PRAGMA user_version").fetchone()[0] > VERSION:
            raise InputError(f"{self.path} is from a later mlviz. Upgrade to open it.")
        held = json.decode(db.execute("SELECT assignment FROM class").fetchone()[0])["id"]
        if held != self.assignment.id:
            raise InputError(
                f"{self.path} holds a class on the assignment {held!r}, not "
                f"{self.assignment.id!r}. Name another file with --database."
            )
        db.execute("UPDATE class SET assignment = ?", (text,))

    @contextmanager
    def _transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._db:
                self._db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield self._db
        except sqlite3.Error as error:
            raise InputError(f"The class's database failed ({error}). Nothing was saved.") from None

    def close(self) -> None:
        self._db.close()

    def is_teacher(self, key: str) -> bool:
        return hmac.compare_digest(key.encode(errors="replace"), self.teacher_key.encode())

    def join(self, name: str, seat: int | None = None) -> Student:
        """Seats are given out in order, so that `mlviz class check` knows them beforehand."""
        with self._transaction(write=True) as db:
            return self._enrol(db, secrets.token_hex(8), name, seat)

    def _enrol(self, db: sqlite3.Connection, id: str, name: str, seat: int | None) -> Student:
        taken = [row[0] for row in db.execute("SELECT seat FROM students")]
        if len(taken) >= MOST_STUDENTS:
            raise InputError(f"This class is full, with {MOST_STUDENTS:,} students.")
        seat = seat or min(set(range(1, MOST_SEATS + 1)) - set(taken))
        code = "-".join("".join(secrets.choice(LETTERS) for _ in range(4)) for _ in range(2))
        student = Student(id, clean_name(name), seat, code)
        db.execute("INSERT INTO students VALUES (?, ?, ?, ?)", (id, student.name, seat, code))
        return student

    def find(self, code: str) -> Student | None:
        """By a personal code, however it is typed."""
        letters = re.sub(r"[^A-Z0-9]", "", code.upper())
        with self._transaction() as db:
            query = "SELECT * FROM students WHERE code = ?"
            row = db.execute(query, (f"{letters[:4]}-{letters[4:]}",)).fetchone()
        return row and Student(*row)

    def work(self, student: Student) -> Work:
        return self._works("WHERE id = ?", student.id)[0]

    def everyone(self) -> list[Work]:
        return self._works("")

    def _works(self, where: str, *values: str) -> list[Work]:
        events: defaultdict[str, list[Event]] = defaultdict(list)
        with self._transaction() as db:
            students = db.execute(
                f"SELECT * FROM students {where} ORDER BY rowid", values
            ).fetchall()
            theirs = f"WHERE student IN (SELECT id FROM students {where})"
            for id, text in db.execute(f"SELECT * FROM events {theirs} ORDER BY rowid", values):
                events[id].append(json.decode(text, type=Event))
            overrides = db.execute(f"SELECT * FROM overrides {theirs}", values).fetchall()
        works = {
            id: Work(Student(id, *rest), events[id], follow(self.assignment, events[id]))
            for id, *rest in students
        }
        for id, exercise, points in overrides:
            if progress := works[id].progress.get(exercise):
                progress.override = points
        return list(works.values())

    def record(
        self, student: Student, exercise: str, kind: Any, answer: Answer | None = None
    ) -> None:
        """An answer is marked first. One that raises InputError is not stored, and costs no try."""
        work = self.work(student)
        progress = work.progress[exercise]
        if len(work.events) >= MOST_EVENTS:
            raise InputError(f"You have reached the limit of {MOST_EVENTS:,} tries in all.")
        if kind == "answer" and progress.finished:
            raise InputError("This exercise is finished, so no further answer counts.")
        variant = self.assignment.variant(progress.task, student.seat, progress.draw)
        # With the locked controls, so that it still stands if the teacher changes those.
        given = variant.whole(answer or {}) if kind == "answer" else {}
        event = Event(exercise, variant.draw, kind, round(time.time(), 1), dict(given))
        event = marked(self.assignment, student.seat, event)
        with self._transaction(write=True) as db:
            _append(db, student, [event])

    def override(self, student: Student, exercise: str, points: float | None) -> None:
        """None goes back to the computed mark."""
        with self._transaction(write=True) as db:
            place = student.id, exercise
            db.execute("DELETE FROM overrides WHERE student = ? AND exercise = ?", place)
            if points is not None:
                db.execute("INSERT INTO overrides VALUES (?, ?, ?)", (*place, points))

    def take_in(self, work: Work) -> Student:
        """Add a marked answer file, to the same student's earlier work if there is some.

        So a file is as good as its student's code: their id is shown nowhere else.
        """
        with self._transaction(write=True) as db:
            id, name, seat = work.student.id, work.student.name, work.student.seat
            row = db.execute("SELECT * FROM students WHERE id = ?", (id,)).fetchone()
            student = Student(*row) if row else self._enrol(db, id, name, seat)
            if student.seat != seat:
                raise InputError("Its seat is not the one that this student has here.")
            rows = db.execute("SELECT event FROM events WHERE student = ?", (id,))
            held = [json.decode(text, type=Event) for (text,) in rows]
            _append(db, student, [event for event in work.events if event not in held])
        return student


def _append(db: sqlite3.Connection, student: Student, events: Sequence[Event]) -> None:
    rows = [(student.id, json.encode(event).decode()) for event in events]
    db.executemany("INSERT INTO events VALUES (?, ?)", rows)


def clean_name(name: str) -> str:
    """Without control characters, which could reorder or hide what a teacher reads."""
    spaced = " ".join(unicodedata.normalize("NFC", name).split())
    kept = "".join(c for c in spaced if unicodedata.category(c)[0] != "C" or c in "\u200c\u200d")
    if not 1 <= len(kept.strip()) <= LONGEST_NAME:
        raise InputError(f"Give a name of 1 to {LONGEST_NAME} characters.")
    return kept.strip()
