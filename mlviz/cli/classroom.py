"""`mlviz class` serves, checks and copies a course."""

import argparse
import os
import sys
from pathlib import Path

from mlviz.cli import serve
from mlviz.cli.shared import Commands, say
from mlviz.errors import InputError


def declare(commands: Commands) -> None:
    classes = commands.add_parser("class", help="run a class, or check its assignment")
    actions = classes.add_subparsers(
        title="commands", required=True, metavar="serve, check or copy"
    )
    serving = actions.add_parser("serve", help="start or resume a class")
    checking = actions.add_parser("check", help="prove that every student's variants are fair")
    for parser in (serving, checking):
        parser.add_argument("file", nargs="?", metavar="ASSIGNMENT.toml", help="default: the lab")
    serve.add_options(serving, again=True)
    serving.add_argument("--database", metavar="FILE", help="default: mlviz-class-ID.sqlite")
    serving.add_argument("--url", help="the address that students use, if not this machine's")
    serving.set_defaults(action=_serve)
    checking.add_argument("--students", type=int, default=30, metavar="N", help="default: 30")
    checking.add_argument(
        "--lessons", metavar="FOLDER", default=argparse.SUPPRESS, help="also test their claims"
    )
    checking.set_defaults(action=_check)
    copying = actions.add_parser("copy", help="copy the lab and the lessons, to edit them")
    copying.add_argument("folder", metavar="FOLDER")
    copying.set_defaults(action=_copy)


def _serve(arguments: argparse.Namespace) -> None:
    from mlviz.classroom import hosting
    from mlviz.classroom.assignment import read_assignment
    from mlviz.classroom.network import LOCAL, PROXIED, own_addresses
    from mlviz.classroom.store import Store

    arguments.assignment = arguments.file or arguments.assignment
    serve.pass_on_course(arguments)
    assignment, host = read_assignment(arguments.assignment), arguments.host
    arguments.port = serve.choose_port(host, arguments.port)
    path = Path(arguments.database or f"mlviz-class-{assignment.id}.sqlite").absolute()
    store = Store(path, assignment)
    joined, key = len(store.everyone()), store.teacher_key
    store.close()
    everywhere = host in serve.EVERYWHERE
    place = f":{arguments.port}{arguments.base_path or ''}"
    found = [_url(address, place) for address in (own_addresses() if everywhere else [host])]
    public, *others = [arguments.url] if arguments.url else found
    own = _url("127.0.0.1" if host == "0.0.0.0" else "::1" if everywhere else host, place)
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
    serve.launch(arguments, quiet=True)


def _url(host: str, place: str) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}{place}"


def _check(arguments: argparse.Namespace) -> None:
    from threadpoolctl import threadpool_limits
    from tqdm import tqdm

    from mlviz.classroom.assignment import MAX_SEATS, read_assignment
    from mlviz.classroom.lessons import Lesson, read_course
    from mlviz.classroom.story import Story, read_stories
    from mlviz.words import counted

    if not 1 <= arguments.students <= MAX_SEATS:
        raise InputError(f"--students must be from 1 to {MAX_SEATS}.")
    assignment, faults = read_assignment(arguments.file or arguments.assignment), 0
    files: list[Lesson | Story] = []
    if arguments.lessons is not None:
        folder = Path(arguments.lessons)
        files = [*read_course(folder).values(), *read_stories(folder).values()]
    with threadpool_limits(1):
        for task in assignment.exercises:
            problems = []
            for seat in tqdm(range(1, arguments.students + 1), task.id, leave=False, disable=None):
                try:
                    assignment.variant(task, seat)  # it returns only one that passed every check
                except InputError as error:
                    problems.append(f"\n  {error}")
            faults += len(problems)
            fair = arguments.students - len(problems)
            say(f"{task.id:<11} {fair} of {arguments.students} fair{''.join(problems)}")
        for file in files:
            problems = [f"\n  {fault}" for fault in file.faults()]
            faults += len(problems)
            say(f"{file.file_name}: {counted(len(problems), 'fault')}{''.join(problems)}")
    if faults:
        sys.exit(f"mlviz: The check found {counted(faults, 'fault')}.")
    say(
        f"All {arguments.students * len(assignment.exercises)} variants are solvable, have no near "
        "tie, are not passed by the defaults, and recognise each listed mistake."
    )


def _copy(arguments: argparse.Namespace) -> None:
    import shutil

    from mlviz.paths import DATA

    folder = Path(arguments.folder)
    if taken := [name for name in ("lab.toml", "lessons") if (folder / name).exists()]:
        raise InputError(f"{folder / taken[0]} exists already. Name another folder.")
    try:
        shutil.copytree(DATA / "lessons", folder / "lessons", copy_function=shutil.copyfile)
        shutil.copyfile(DATA / "lab.toml", folder / "lab.toml")
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None
    say(f"To use them: mlviz class serve {folder / 'lab.toml'} --lessons {folder / 'lessons'}")
