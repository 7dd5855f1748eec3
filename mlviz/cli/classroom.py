"""`mlviz class` serves, checks and copies a course."""

import argparse
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from mlviz.cli import serve
from mlviz.cli.course import add_course
from mlviz.cli.shared import Commands, say
from mlviz.errors import InputError

if TYPE_CHECKING:
    from mlviz.classroom.check import Finding


def declare(commands: Commands) -> None:
    classes = commands.add_parser("class", help="run a class, or check its assignment")
    actions = classes.add_subparsers(
        title="commands", required=True, metavar="serve, check or copy"
    )
    serving = actions.add_parser("serve", help="start or resume a class")
    checking = actions.add_parser("check", help="prove that every student's variants are fair")
    for parser in (serving, checking):
        add_course(parser)
        parser.add_argument(
            "file",
            nargs="?",
            metavar="COURSE",
            help="a course's folder, or an ASSIGNMENT.toml; default: the lab",
        )
    serve.add_options(serving, again=True)
    serving.add_argument("--database", metavar="FILE", help="default: mlviz-class-ID.sqlite")
    serving.add_argument("--url", help="the address that students use, if not this machine's")
    serving.set_defaults(action=_serve)
    checking.add_argument("--students", type=int, default=30, metavar="N", help="default: 30")
    checking.add_argument(
        "--lessons", metavar="FOLDER", default=argparse.SUPPRESS, help="also test their claims"
    )
    checking.set_defaults(action=_check, every_assignment=True)
    copying = actions.add_parser("copy", help="copy the lab, the lessons and examples, to edit")
    copying.add_argument("folder", metavar="FOLDER")
    copying.set_defaults(action=_copy)


def _serve(arguments: argparse.Namespace) -> None:
    from mlviz.classroom import hosting
    from mlviz.classroom.assignment import read_assignment
    from mlviz.classroom.network import LOCAL, PROXIED, own_addresses
    from mlviz.classroom.store import Store

    serve.pass_on_course(arguments)
    assignment, host = read_assignment(arguments.assignment), arguments.host
    arguments.port = serve.choose_port(host, arguments.port)
    path = Path(arguments.database or f"mlviz-class-{assignment.id}.sqlite").absolute()
    store = Store(path, assignment)
    joined, key = len(store.everyone()), store.teacher_key
    store.close()
    everywhere = host in serve.EVERYWHERE
    place = f":{arguments.port}{arguments.base_path or ''}"
    found = [
        serve.http_url(address, place) for address in (own_addresses() if everywhere else [host])
    ]
    public, *others = [arguments.url] if arguments.url else found
    own = serve.http_url("127.0.0.1" if host == "0.0.0.0" else "::1" if everywhere else host, place)
    own = public.rstrip("/") if arguments.url and arguments.base_path else own  # behind a proxy
    reach = "It listens beyond this machine: anyone on its network can join, without encryption."
    if host in LOCAL and arguments.url:
        reach = "It listens on this machine only, so a proxy has to bring the students to it."
        os.environ[PROXIED] = "1"
    elif host in LOCAL:
        reach = "It listens on this machine only. For a classroom, add --host 0.0.0.0."
    if others:
        reach += "\nIf students cannot connect, start again with --url and one of these:"
        reach += "".join(f"\n  {other}" for other in others)
    say(
        f"{assignment.title}: {f'resumed, with {joined} joined' if joined else 'a new class'}.\n\n"
        f"  Students:          {public.rstrip('/')}/exercises\n"
        f"  Teacher (secret):  {own}/class?key={key}\n\n{reach}\nAnswers are kept in {path}."
    )
    sys.stdout.flush()
    os.environ |= {hosting.DATABASE: str(path), hosting.ADDRESS: public.rstrip("/")}
    serve.launch(arguments, headless=True)


def _check(arguments: argparse.Namespace) -> None:
    from threadpoolctl import threadpool_limits

    from mlviz.classroom.assignment import MAX_SEATS
    from mlviz.words import counted

    if not 1 <= arguments.students <= MAX_SEATS:
        raise InputError(f"--students must be from 1 to {MAX_SEATS}.")
    faults: list[str] = []
    with threadpool_limits(1):
        for words, found in _findings(arguments):
            new = [fault for fault in found if fault not in faults]  # files may share a cause
            if new or not found:
                told = len(found) - len(new)
                above = [f"And {counted(told, 'fault')} listed above."] * bool(told)
                say("\n  ".join([words, *new, *above]))
                sys.stdout.flush()
            faults += new
    if faults:
        sys.exit(f"mlviz: The check found {counted(len(faults), 'fault')}.")
    say(
        f"All variants of {counted(arguments.students, 'student')} are solvable and fair, are not "
        "passed by the defaults, and recognise each listed mistake."
    )


def _findings(arguments: argparse.Namespace) -> Iterator["Finding"]:
    from mlviz.classroom import check
    from mlviz.classroom.assignment import assignment_file
    from mlviz.classroom.course_file import id_of
    from mlviz.classroom.course_folder import LESSONS, assignments_in, lessons_in
    from mlviz.classroom.lessons import toml_files
    from mlviz.paths import DATA

    course, given = arguments.course, arguments.assignment
    paths = [assignment_file(given)] if given or not course else assignments_in(course)
    lessons = None if arguments.lessons is None else Path(arguments.lessons)
    # An assignment that is checked alone may still point to the lessons beside it.
    folders = [lessons] if lessons else [DATA / LESSONS, *(lessons_in(p.parent) for p in paths)]
    ids = {id_of(path.name) for folder in folders if folder for path in toml_files(folder)}
    yield from check.check_data(filter(None, [*paths, lessons, course and course / LESSONS]))
    yield from check.check_assignments(paths, range(1, arguments.students + 1), ids)
    if course:
        yield from check.check_exercise_files(course)
    if lessons:
        yield from check.check_lessons(lessons)


def _copy(arguments: argparse.Namespace) -> None:
    import shutil

    from mlviz.paths import DATA

    folder, example = Path(arguments.folder), DATA / "example-course"
    parts = [DATA / "lessons", DATA / "notebooks"]
    parts += [example / name for name in ("lessons", "exercises", "data")]
    files = {Path("lab.toml"): DATA / "lab.toml"}
    for part in parts:
        files |= {path.relative_to(part.parent): path for path in part.rglob("[!.]*.*")}
    if taken := [name for name in (Path("lessons"), *files) if (folder / name).exists()]:
        raise InputError(f"{folder / taken[0]} exists already. Name another folder.")
    # The example's own assignment, from its first comment on, sets its three exercises.
    more = (example / "beans.toml").read_text("utf-8").partition("\n\n")[2]
    try:
        for name, path in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, folder / name)
        with (folder / "lab.toml").open("a", encoding="utf-8", newline="\n") as lab:
            lab.write(f"\n{more}")
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None
    quoted = f'"{folder}"' if " " in str(folder) else folder
    say(f"Edit the files, and then:\n  mlviz class check {quoted}\n  mlviz class serve {quoted}")
