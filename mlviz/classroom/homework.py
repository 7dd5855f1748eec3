"""Adds handed-in work to a class, and gives the class's work for a gradebook."""

from dataclasses import replace

from mlviz.classroom.gradebooks.grading import Entry, Grading, Remark
from mlviz.classroom.store import Store
from mlviz.errors import InputError


def entries_of(store: Store) -> list[Entry]:
    """With the teacher's overrides."""
    files = store.hand_ins()
    return [
        Entry(work, tuple(files.get(work.student.id, ())), tuple(store.aliases(work.student)))
        for work in store.everyone()
    ]


def add_homework(store: Store, grading: Grading) -> tuple[int, list[Remark]]:
    """How many students' work was added, and what the teacher should read."""
    added, remarks = 0, list(grading.remarks)
    senders = {entry.work.student.id: entry.senders for entry in entries_of(store)}
    for entry in grading.entries:
        student = entry.work.student
        # A copy that someone else handed in must not add to its owner's tries.
        held = senders.get(student.id)
        if held and entry.senders and held[0][:2] != entry.senders[0][:2]:
            student = replace(student, id=f"{student.id}-{entry.tag}")
        try:
            work = replace(entry.work, student=student)
            kept = store.take_in(work, entry.files, (student, *entry.earlier))
        except InputError as error:
            remarks.append(Remark("Left out", f"{student.label}: {error}"))
            continue
        added += 1
        senders[student.id] = senders.get(student.id) or entry.senders
        if student.identifier not in ("", kept.identifier) or student.name != kept.name:
            words = (
                f"{entry.label} is in the class as {kept.name!r}, {kept.identifier!r}, which "
                "stays. You can correct it under One student's work."
            )
            remarks.append(Remark("Check", words))
    return added, remarks
