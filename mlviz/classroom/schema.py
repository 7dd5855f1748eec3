"""The tables of a class or practice database, as the steps from each version to the next."""

import sqlite3

APPLICATION = int.from_bytes(b"mlvz", "big")
MIGRATIONS = (
    (
        """CREATE TABLE class (assignment TEXT NOT NULL, tag TEXT NOT NULL,
            teacher_key TEXT NOT NULL)""",
        """CREATE TABLE students (id TEXT PRIMARY KEY, name TEXT NOT NULL, seat INTEGER NOT NULL,
            code TEXT NOT NULL UNIQUE)""",
        "CREATE TABLE events (student TEXT NOT NULL REFERENCES students, event TEXT NOT NULL)",
        "CREATE INDEX events_by_student ON events (student)",
        """CREATE TABLE overrides (student TEXT NOT NULL REFERENCES students,
            exercise TEXT NOT NULL, points REAL NOT NULL, PRIMARY KEY (student, exercise))""",
        f"PRAGMA application_id = {APPLICATION}",
    ),
    (
        "ALTER TABLE students ADD COLUMN last_seen REAL NOT NULL DEFAULT 0",
        "UPDATE students SET last_seen = :now",
        "CREATE INDEX students_by_last_seen ON students (last_seen)",
        # A sign-in without a student is the teacher's.
        """CREATE TABLE sign_ins (token TEXT PRIMARY KEY, student TEXT REFERENCES students,
            last_seen REAL NOT NULL)""",
        "CREATE INDEX sign_ins_by_last_seen ON sign_ins (last_seen)",
        # The cookies of version 1 hold the personal code.
        "INSERT INTO sign_ins SELECT code, id, :now FROM students",
    ),
    (
        "ALTER TABLE students ADD COLUMN identifier TEXT NOT NULL DEFAULT ''",
        # A file's name, in which Canvas and Moodle say who handed it in.
        """CREATE TABLE hand_ins (student TEXT NOT NULL REFERENCES students, hand_in TEXT NOT NULL,
            PRIMARY KEY (student, hand_in))""",
        # Who else a student said they were, in such a file.
        """CREATE TABLE aliases (student TEXT NOT NULL REFERENCES students, name TEXT NOT NULL,
            identifier TEXT NOT NULL, PRIMARY KEY (student, name, identifier))""",
    ),
)
VERSION = len(MIGRATIONS)


def version_of(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def migrate(db: sqlite3.Connection, now: float) -> None:
    """Bring an empty or older database up to date, within the caller's transaction."""
    for version in range(version_of(db), VERSION):
        for statement in MIGRATIONS[version]:
            db.execute(statement, {"now": now})
        db.execute(f"PRAGMA user_version = {version + 1}")
