"""A class, or lone students, in one SQLite file. A call that returns has reached the disk."""

import hmac
import re
import secrets
import sqlite3
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from msgspec import json

from mlviz.classroom import schema
from mlviz.classroom.assignment import MAX_SEATS, Assignment
from mlviz.classroom.exercises.base import Answer
from mlviz.classroom.joining import new_events
from mlviz.classroom.progress import Event, Work, follow, next_event
from mlviz.classroom.student import Student, clean_identifier, clean_name
from mlviz.errors import InputError

LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"  # none that looks like another
MAX_STUDENTS = 5000
STUDENT = "id, name, seat, code, identifier"

Result = TypeVar("Result")


class SignIn(NamedTuple):
    student: Student | None  # None for the teacher


class Store:
    """Without a path it lives in memory.

    For `practice` it takes any number of students, and forgets each a term after their last visit.
    """

    TERM_SECONDS = 90 * 24 * 3600  # also that of a sign-in, and of its cookie

    def __init__(
        self, path: Path | None, assignment: Assignment, *, practice: bool = False
    ) -> None:
        self.path, self.assignment, self.practice = path, assignment, practice
        self._lock = threading.RLock()
        try:
            if path is not None:
                path.touch(0o600)  # it holds the codes
            self._db = _connect(path)
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"Cannot open {path}: {getattr(error, 'strerror', error)}.") from None
        self._write(self._adopt)
        with self._transaction() as db:
            self.tag, self.teacher_key = db.execute("SELECT tag, teacher_key FROM class").fetchone()

    def _adopt(self, db: sqlite3.Connection) -> None:
        text = json.encode(self.assignment).decode()
        new = not db.execute("SELECT 1 FROM sqlite_master").fetchone()
        if not new and db.execute("PRAGMA application_id").fetchone()[0] != schema.APPLICATION:
            raise InputError(f"{self.path} is not the database of an mlviz class.")
        if schema.version_of(db) > schema.VERSION:
            raise InputError(f"{self.path} is from a later mlviz. Upgrade to open it.")
        schema.migrate(db, time.time())
        if new:
            keys = secrets.token_hex(4), secrets.token_urlsafe(18)
            db.execute("INSERT INTO class VALUES (?, ?, ?)", (text, *keys))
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
            raise InputError(
                f"The class's database failed ({error}). Nothing was saved."
            ) from error

    def _write(self, change: Callable[[sqlite3.Connection], Result]) -> Result:
        """When the disk is full, practice goes on in memory."""
        with self._lock:
            try:
                with self._transaction(write=True) as db:
                    result = change(db)
                    self._forget_expired(db)
                return result
            except InputError as error:
                full = getattr(error.__cause__, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
                if not (full and self.practice and self.path):
                    raise
            self._db.backup(memory := _connect(None))
            self._db.close()
            self._db, self.path = memory, None
            return self._write(change)

    def _expiry(self) -> float:
        """Whatever was last seen before this time has expired."""
        return time.time() - self.TERM_SECONDS

    def _forget_expired(self, db: sqlite3.Connection) -> None:
        expiry = (self._expiry(),)
        db.execute("DELETE FROM sign_ins WHERE last_seen < ?", expiry)
        if self.practice:
            gone = "SELECT id FROM students WHERE last_seen < ?"
            for table in ("events", "overrides", "hand_ins", "aliases"):
                db.execute(f"DELETE FROM {table} WHERE student IN ({gone})", expiry)
            db.execute("DELETE FROM students WHERE last_seen < ?", expiry)

    def close(self) -> None:
        self._db.close()

    def is_teacher(self, key: str) -> bool:
        return hmac.compare_digest(key.encode(errors="replace"), self.teacher_key.encode())

    def sign_in(self, student: Student | None) -> str:
        """A new token for a student, or with None for the teacher."""
        token, id = secrets.token_urlsafe(18), student.id if student else None

        def add(db: sqlite3.Connection) -> None:
            db.execute("INSERT INTO sign_ins VALUES (?, ?, ?)", (token, id, time.time()))
            _note_visit(db, id)

        self._write(add)
        return token

    def signed_in(self, token: str) -> SignIn | None:
        with self._transaction() as db:
            row = db.execute(
                f"""SELECT student, {STUDENT} FROM sign_ins LEFT JOIN students ON id = student
                    WHERE token = ? AND sign_ins.last_seen >= ?""",
                (token, self._expiry()),
            ).fetchone()
        return row and SignIn(None if row[0] is None else Student(*row[1:]))

    def renew(self, token: str) -> bool:
        """Start its term again. False if it has ended."""
        if (found := self.signed_in(token)) is None:
            return False

        def update(db: sqlite3.Connection) -> bool:
            query = "UPDATE sign_ins SET last_seen = ? WHERE token = ?"
            renewed = db.execute(query, (time.time(), token)).rowcount
            _note_visit(db, found.student.id if found.student else None)
            return bool(renewed)

        return self._write(update)

    def sign_out(self, token: str) -> None:
        self._write(lambda db: db.execute("DELETE FROM sign_ins WHERE token = ?", (token,)))

    def join(self, name: str, seat: int | None = None, identifier: str | None = None) -> Student:
        """Seats are given out in order, so that `mlviz class check` knows them beforehand.

        `identifier` is what they typed. With None they were not asked, as in a preview.
        """
        id, name = secrets.token_hex(8), clean_name(name)
        kept = "" if identifier is None else clean_identifier(self.assignment.ask_for, identifier)
        return self._write(lambda db: self._enrol(db, id, name, seat, kept))

    def correct(self, student: Student, name: str, identifier: str) -> None:
        """Put right what was typed on joining. Their seat, code and work stay."""
        name = clean_name(name)
        kept = clean_identifier(self.assignment.ask_for, identifier) or student.identifier

        def update(db: sqlite3.Connection) -> None:
            query = "UPDATE students SET name = ?, identifier = ? WHERE id = ?"
            db.execute(query, (name, kept, student.id))
            db.execute("DELETE FROM aliases WHERE student = ?", (student.id,))

        self._write(update)

    def _enrol(
        self, db: sqlite3.Connection, id: str, name: str, seat: int | None, identifier: str
    ) -> Student:
        if self.practice:
            seat = seat or 1 + secrets.randbelow(MAX_SEATS)
        else:
            taken = [row[0] for row in db.execute("SELECT seat FROM students")]
            if len(taken) >= MAX_STUDENTS:
                raise InputError(f"This class is full, with {MAX_STUDENTS:,} students.")
            seat = seat or min(set(range(1, MAX_SEATS + 1)) - set(taken))
        code = "-".join("".join(secrets.choice(LETTERS) for _ in range(4)) for _ in range(2))
        row = id, name, seat, code, identifier
        query = f"INSERT INTO students ({STUDENT}, last_seen) VALUES (?, ?, ?, ?, ?, ?)"
        db.execute(query, (*row, time.time()))
        return Student(*row)

    def find(self, code: str) -> Student | None:
        """By a personal code, however it is typed."""
        letters = re.sub(r"[^A-Z0-9]", "", code.upper())
        with self._transaction() as db:
            query = f"SELECT {STUDENT} FROM students WHERE code = ? AND last_seen >= ?"
            since = self._expiry() if self.practice else 0
            row = db.execute(query, (f"{letters[:4]}-{letters[4:]}", since)).fetchone()
        return row and Student(*row)

    def work(self, student: Student) -> Work:
        return self._works("WHERE id = ?", student.id)[0]

    def everyone(self) -> list[Work]:
        return self._works("")

    def _works(self, where: str, *values: str) -> list[Work]:
        events: defaultdict[str, list[Event]] = defaultdict(list)
        with self._transaction() as db:
            students = db.execute(
                f"SELECT {STUDENT} FROM students {where} ORDER BY rowid", values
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
        event = next_event(self.assignment, self.work(student), exercise, kind, answer or {})
        self._write(lambda db: _append(db, student, [event]))

    def override(self, student: Student, exercise: str, points: float | None) -> None:
        """None goes back to the computed mark."""
        most = self.assignment.tasks[exercise].points
        if points is not None and not 0 <= points <= most:
            raise InputError(f"Give from 0 to {most:g} points. Nothing was saved.")

        def replace(db: sqlite3.Connection) -> None:
            place = student.id, exercise
            db.execute("DELETE FROM overrides WHERE student = ? AND exercise = ?", place)
            if points is not None:
                db.execute("INSERT INTO overrides VALUES (?, ?, ?)", (*place, points))

        self._write(replace)

    def take_in(
        self, work: Work, files: Sequence[str] = (), aliases: Sequence[Student] = ()
    ) -> Student:
        """Add a marked answer file, to the same student's earlier work if there is some.

        So a file is as good as its student's code: their id is shown nowhere else.
        """

        def add(db: sqlite3.Connection) -> Student:
            given, id, seat = work.student, work.student.id, work.student.seat
            # In a class, what the teacher may have corrected stays.
            db.execute(
                "UPDATE students SET identifier = ? WHERE id = ? AND (identifier = '' OR ?)",
                (given.identifier, id, self.practice and bool(given.identifier)),
            )
            row = db.execute(f"SELECT {STUDENT} FROM students WHERE id = ?", (id,)).fetchone()
            student = (
                Student(*row) if row else self._enrol(db, id, given.name, seat, given.identifier)
            )
            if student.seat != seat:
                raise InputError("Its seat is not the one that this student has here.")
            _merge(db, student, work.events)
            db.executemany("INSERT OR IGNORE INTO hand_ins VALUES (?, ?)", [(id, f) for f in files])
            others = [(id, alias.name, alias.identifier) for alias in aliases]
            db.executemany("INSERT OR IGNORE INTO aliases VALUES (?, ?, ?)", others)
            return student

        return self._write(add)

    def hand_ins(self) -> dict[str, list[str]]:
        """The names of the files that were taken in, by their student's id."""
        names: dict[str, list[str]] = {}
        with self._transaction() as db:
            for id, name in db.execute("SELECT * FROM hand_ins ORDER BY rowid"):
                names.setdefault(id, []).append(name)
        return names

    def aliases(self, student: Student) -> list[Student]:
        with self._transaction() as db:
            query = "SELECT name, identifier FROM aliases WHERE student = ? ORDER BY rowid"
            rows = db.execute(query, (student.id,)).fetchall()
        said = (Student(student.id, name, student.seat, student.code, id) for name, id in rows)
        return [alias for alias in said if alias != student]


def _connect(path: Path | None) -> sqlite3.Connection:
    db = sqlite3.connect(
        path or ":memory:", timeout=10, isolation_level=None, check_same_thread=False
    )
    db.execute("PRAGMA secure_delete = ON")  # a forgotten name must not stay in the file
    return db


def _note_visit(db: sqlite3.Connection, student_id: str | None) -> None:
    db.execute("UPDATE students SET last_seen = ? WHERE id = ?", (time.time(), student_id))


def _merge(db: sqlite3.Connection, student: Student, events: Sequence[Event]) -> None:
    """A mark that was given stays. What was outdated is replaced, as the edit may be undone."""
    rows = db.execute("SELECT rowid, event FROM events WHERE student = ?", (student.id,)).fetchall()
    held = []
    for row, text in rows:
        if (event := json.decode(text, type=Event)).outdated and not new_events(events, [event]):
            db.execute("DELETE FROM events WHERE rowid = ?", (row,))
        else:
            held.append(event)
    _append(db, student, new_events(held, events))


def _append(db: sqlite3.Connection, student: Student, events: Sequence[Event]) -> None:
    rows = [(student.id, json.encode(event).decode()) for event in events]
    db.executemany("INSERT INTO events VALUES (?, ?)", rows)
    _note_visit(db, student.id)
