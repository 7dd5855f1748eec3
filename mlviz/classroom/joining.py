"""Puts together one student's work from two places."""

from collections.abc import Hashable, Sequence

from msgspec import structs

from mlviz.classroom.assignment import Assignment
from mlviz.classroom.progress import Event, unmarked


def new_events(held: Sequence[Event], more: Sequence[Event]) -> list[Event]:
    """Those of `more` that are not held. The same try may be marked otherwise after an edit."""
    known = set(map(_identity, held))
    return [event for event in more if _identity(event) not in known]


def _identity(event: Event) -> Hashable:
    """All of it but its marking."""
    given = ((name, tuple(v) if isinstance(v, list) else v) for name, v in event.answer.items())
    return event.exercise, event.draw, event.kind, event.time, event.basis, frozenset(given)


def one_draw_each(events: Sequence[Event]) -> list[Event]:
    """For each exercise, those about the variant that was answered first, or else seen first.

    Two places can draw different variants, as when the teacher has changed what is fair.
    """
    draws = _first_draws(events)
    return [event for event in events if event.outdated or event.draw == draws[event.exercise]]


def _first_draws(events: Sequence[Event]) -> dict[str, int]:
    draws: dict[str, int] = {}
    for event in sorted(events, key=lambda event: (event.kind != "answer", event.time)):
        if not event.outdated:
            draws.setdefault(event.exercise, event.draw)
    return draws


def dated(assignment: Assignment, seat: int, events: Sequence[Event]) -> list[Event]:
    """Unmarked, and outdated where the teacher has since changed what their numbers come from."""

    def outdated(event: Event) -> Event:
        return structs.replace(event, outdated=True)

    def stands(event: Event) -> bool:
        if not event.basis or (task := assignment.tasks.get(event.exercise)) is None:
            return True
        return assignment.variant(task, seat, event.draw).rests_on(event.basis)

    found = [event if stands(event) else outdated(event) for event in map(unmarked, events)]
    # An edit that was undone can leave a student with two variants that both stand.
    draws = _first_draws(found)
    return [outdated(e) if e.basis and e.draw != draws.get(e.exercise) else e for e in found]
