"""Puts together one student's work from two places."""

from collections.abc import Sequence

from mlviz.classroom.progress import Event, unmarked


def new_events(held: Sequence[Event], more: Sequence[Event]) -> list[Event]:
    """Those of `more` that are not held. The same try may be marked otherwise after an edit."""
    known = list(map(unmarked, held))
    return [event for event in more if unmarked(event) not in known]


def one_draw_each(events: Sequence[Event]) -> list[Event]:
    """For each exercise, those about the variant that was answered first, or else seen first.

    Two places can draw different variants, as when the teacher has changed what is fair.
    """
    draws: dict[str, int] = {}
    for event in sorted(events, key=lambda event: (event.kind != "answer", event.time)):
        draws.setdefault(event.exercise, event.draw)
    return [event for event in events if event.draw == draws[event.exercise]]
