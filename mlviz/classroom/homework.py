"""Adds handed-in work to a class, and gives the class's work for a gradebook."""

from dataclasses import replace

from mlviz.classroom.gradebooks.grading import Entry, Grading, Remark
from mlviz.classroom.gradebooks.names import Name
from mlviz.classroom.store import Store
from mlviz.errors import InputError


def entries_of(store: Store) -> list[Entry]:
    """With the teacher's overrides."""
    files = store.hand_ins()
    return [
        Entry(work, tuple(files.get(work.student.id, ())), tuple(store.aliases(work.student)))
        for work in store.everyone()
    ]


def _is_from_another(entry: Entry, owner: Entry) -> bool:
    if not entry.senders:
        return False
    if owner.senders:
        return owner.senders[0][:2] != entry.senders[0][:2]
    theirs, own = entry.work.student, owner.work.student
    same_id = bool(theirs.identifier) and theirs.identifier == own.identifier
    return not (same_id or Name.of(theirs.name).resembles(Name.of(own.name)))


def add_homework(store: Store, grading: Grading) -> tuple[int, list[Remark]]:
    """How many students' work was added, and what the teacher should read."""
    added, remarks = 0, list(grading.remarks)
    owners = {entry.work.student.id: entry for entry in entries_of(store)}
    for entry in grading.entries:
        student = entry.work.student
        # A copy that someone else handed in must not add to its owner's tries.
        if student.id in owners and _is_from_another(entry, owners[student.id]):
            student = replace(student, id=f"{student.id}-{entry.tag}")
        try:
            work = replace(entry.work, student=student)
            kept = store.take_in(work, entry.files, (student, *entry.earlier))
        except InputError as error:
            remarks.append(Remark("Left out", f"{student.label}: {error}"))
            continue
        added += 1
        if student.id not in owners or not owners[student.id].senders:
            owners[student.id] = entry
        if student.identifier not in ("", kept.identifier) or student.name != kept.name:
            words = (
                f"{entry.label} is in the class as {kept.name!r}, {kept.identifier!r}, which "
                "stays. You can correct it under One student's work."
            )
            remarks.append(Remark("Check", words))
    return added, remarks
