"""Sign-ins, how long records are kept, and the databases of earlier releases."""

import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from mlviz.classroom import schema
from mlviz.classroom import store as store_module
from mlviz.classroom.answers import read_answers, write_answers
from mlviz.classroom.assignment import read_assignment
from mlviz.classroom.store import SignIn, Store
from mlviz.errors import InputError

LAB, SAMPLES = read_assignment(), Path(__file__).parent / "samples"
RIGHT = {"line": "sum((L @ (x - z))**2)"}
VERSIONS = range(1, schema.VERSION + 1)


@pytest.fixture
def pass_days(monkeypatch):
    """Time stands still otherwise, on a day when the samples have not expired."""
    now = [1_798_700_000.0]
    monkeypatch.setattr(time, "time", lambda: now[0])

    def pass_days(days):
        now[0] += days * 24 * 3600

    return pass_days


@pytest.fixture
def practice(tmp_path, pass_days):
    with closing(Store(tmp_path / "practice.sqlite", LAB, practice=True)) as store:
        yield store


def test_signing_out_ends_one_token_for_good(practice):
    student = practice.join("Ana")
    here, elsewhere, teacher = (practice.sign_in(who) for who in (student, student, None))
    practice.sign_out(here)
    assert not practice.renew(here) and practice.signed_in(here) is None
    assert practice.signed_in(elsewhere) == SignIn(student)
    assert practice.signed_in(teacher) == SignIn(None)
    for guess in ("", student.code, student.id, practice.teacher_key):
        assert practice.signed_in(guess) is None


def test_practice_forgets_a_visitor_when_their_cookie_has_expired(practice, pass_days):
    gone, regular = practice.join("Gone Away"), practice.join("Regular")
    tokens = practice.sign_in(gone), practice.sign_in(regular)
    practice.record(gone, "distance", "answer", RIGHT)
    practice.take_in(practice.work(gone), [f"{gone.name}.json"], [gone])
    pass_days(89)
    assert practice.renew(tokens[1]) and practice.find(gone.code) == gone
    pass_days(2)
    assert practice.find(gone.code) is None and not practice.renew(tokens[0])
    assert practice.renew(tokens[1])
    assert [work.student for work in practice.everyone()] == [regular]
    assert not any(trace.encode() in practice.path.read_bytes() for trace in (gone.name, gone.id))


def test_a_class_forgets_nobody(tmp_path, pass_days):
    with closing(Store(tmp_path / "class.sqlite", LAB)) as store:
        student = store.join("Ana")
        pass_days(1000)
        assert store.join("Ben").seat == 2 and store.find(student.code) == student


def test_only_a_class_can_be_full(practice, monkeypatch):
    monkeypatch.setattr(store_module, "MAX_STUDENTS", 2)
    students = [practice.join(name) for name in "ABC"]
    assert [work.student for work in practice.everyone()] == students
    with closing(Store(practice.path, LAB)) as store, pytest.raises(InputError, match="is full"):
        store.join("D")


def test_practice_goes_on_in_memory_when_the_disk_is_full(practice):
    path, first = practice.path, practice.join("First")
    practice._db.execute("PRAGMA max_page_count = 1")  # no more than it has
    students = [practice.join("x" * 60) for _ in range(60)]
    practice.record(students[-1], "distance", "answer", RIGHT)
    assert practice.path is None and practice.work(students[-1]).points == 1
    assert [work.student for work in practice.everyone()] == [first, *students]
    with closing(Store(path, LAB, practice=True)) as again:
        assert again.find(first.code) == first


def rows(path):
    """All that version 1 holds."""
    queries = ["tag, teacher_key FROM class", "id, name, seat, code FROM students"]
    queries += ["* FROM events", "* FROM overrides"]
    with closing(sqlite3.connect(path)) as db:
        return [db.execute(f"SELECT {query} ORDER BY rowid").fetchall() for query in queries]


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize(("kind", "points"), [("class", [12, 0.5]), ("practice", [1, 0])])
def test_a_database_of_each_version_opens_whole(tmp_path, pass_days, version, kind, points):
    path = Path(shutil.copy(SAMPLES / f"v{version}-{kind}.sqlite", tmp_path))
    with closing(sqlite3.connect(path)) as db:
        assert schema.version_of(db) == version
    before = rows(path)
    for _ in range(2):
        with closing(Store(path, LAB, practice=kind == "practice")) as store:
            works = store.everyone()
        assert rows(path) == before and [work.points for work in works] == points
    # One of them locked in no impostor, which is no longer accepted.
    assert [read_answers(LAB, "a", write_answers(LAB, work)).events for work in works] == [
        work.events for work in works
    ]


def test_ids_and_the_names_of_handed_in_files_are_read_from_the_samples(tmp_path):
    work = read_answers(LAB, "a.json", (SAMPLES / "v1-answers-with-id.json").read_bytes())
    assert (work.student.identifier, work.points) == ("0017", 1)
    with closing(Store(Path(shutil.copy(SAMPLES / "v3-class.sqlite", tmp_path)), LAB)) as store:
        assert [work.student.identifier for work in store.everyone()] == ["0017", "0018"]
        assert list(store.hand_ins()) == [work.student.id]
        assert [alias.identifier for alias in store.aliases(work.student)] == ["0071"]


def test_old_records_and_cookies_get_a_full_term_from_the_upgrade(tmp_path, pass_days):
    path = Path(shutil.copy(SAMPLES / "v1-practice.sqlite", tmp_path))
    pass_days(1000)
    for days, names in (0, ["Zoë", "Ben"]), (89, ["Zoë", "Ben"]), (2, []):
        pass_days(days)
        with closing(Store(path, LAB, practice=True)) as store:
            assert [work.student.name for work in store.everyone()] == names
            assert bool(store.signed_in("X39M-6KSC")) == bool(names)


def test_a_failed_upgrade_leaves_the_file_as_it_was(tmp_path, monkeypatch):
    path = Path(shutil.copy(SAMPLES / "v1-class.sqlite", tmp_path))
    first, second, *rest = schema.MIGRATIONS
    monkeypatch.setattr(schema, "MIGRATIONS", (first, (*second, "NOT SQL"), *rest))
    with pytest.raises(InputError, match="database failed"):
        Store(path, LAB)
    assert path.read_bytes() == (SAMPLES / "v1-class.sqlite").read_bytes()
