"""Finds whose row each piece of work belongs in. Where the signs disagree, the teacher decides."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

from mlviz.classroom.gradebooks.grading import Entry
from mlviz.classroom.gradebooks.hand_ins import Sender
from mlviz.classroom.gradebooks.names import Name, exact_id, loose_id
from mlviz.classroom.gradebooks.roster import Person, Roster
from mlviz.errors import InputError

MAX_SUGGESTED = 100  # with more unmatched it is another class, and comparing names is slow

Settled = Mapping[str, Sequence[Person]]  # by an entry's tag; with nobody it is left out


@dataclass
class Match:
    entry: Entry
    people: list[Person] = field(default_factory=list)  # who get its mark
    doubt: str = ""  # why nobody does
    candidates: list[Person] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)  # about a match that stands
    by: str = ""

    def withhold(self, doubt: str) -> None:
        self.doubt, self.candidates, self.people = doubt, self.people or self.candidates, []


def some(people: Iterable[Person], most: int = 4) -> str:
    labels = [person.label for person in sorted(people)]
    return " or ".join(labels[:most]) + f" or {len(labels) - most} more" * (len(labels) > most)


class Directory:
    """The people of a roster, by each thing that can point at them."""

    def __init__(self, roster: Roster) -> None:
        self.roster = roster
        self.names = {person: Name.of(person.name) for person in roster.people}
        self._numbered = any(person.number for person in roster.people)
        self._index: defaultdict[tuple[str, str], set[Person]] = defaultdict(set)
        for person, name in self.names.items():
            keys = [("name", spelling) for spelling in name.spellings]
            keys += [("id", exact_id(id)) for id in person.ids]
            keys += [("loose", loose_id(id)) for id in (*person.ids, person.number)]
            for key in [*keys, ("number", person.number), ("line", f"line{person.line}")]:
                self._index[key].add(person)

    def _find(self, kind: str, key: str) -> set[Person]:
        return set(self._index.get((kind, key), ())) if key else set()

    def by_name(self, name: str) -> set[Person]:
        return {p for spelling in Name.of(name).spellings for p in self._find("name", spelling)}

    def by_typed_name(self, name: str) -> set[Person]:
        """One word in Latin letters is not two that were run together: "Lina" is not "Li Na"."""
        words, found = Name.of(name).words, self.by_name(name)
        is_one_word = len(words) == 1 and min(words).isascii()
        return {person for person in found if not is_one_word or self.names[person].words == words}

    def resembling(self, text: str) -> set[Person]:
        name = Name.of(text)
        return {person for person, theirs in self.names.items() if theirs.resembles(name)}

    def by_id(self, id: str, name: str) -> set[Person]:
        """An ID that is only nearly the same counts if the name bears it out."""
        if exact := self._find("id", exact_id(id)):
            return exact
        loose = self._find("loose", loose_id(id))
        return {person for person in loose if self.names[person].resembles(Name.of(name))}

    def by_sender(self, sender: Sender) -> set[Person]:
        if sender.system != self.roster.system or not self._numbered:
            # Moodle's grade export has no participant numbers, and may lack middle names.
            return self.by_name(sender.name)
        found = self._find("number", sender.number)
        if sender.system == "Canvas":
            return found
        # A group's folder has the group's number, which may also be some participant's.
        name, anonymous = Name.of(sender.name), Name.of(f"{sender.name} {sender.number}")
        rows = self.roster.sheet.rows
        return {
            person
            for person in found
            if self.names[person].resembles(name) or Name.of(rows[person.row][0]).same(anonymous)
        }

    def suggestions(self, text: str, taken: set[Person]) -> set[Person]:
        free = {p: " ".join(sorted(name.words)) for p, name in self.names.items() if p not in taken}
        close = get_close_matches(" ".join(sorted(Name.of(text).words)), {*free.values()}, 3, 0.85)
        return {person for person, spelling in free.items() if spelling in close}

    def one(self, text: str) -> Person:
        """By an ID, an e-mail address, a name, or as in "line 7"."""
        key = exact_id(text)
        found = self._find("id", key) or self._find("line", key) or self._find("number", key)
        if len(found := found or self.by_name(text)) != 1:
            fits = f"fits {some(found)}" if found else f"is nobody in {self.roster.sheet.name}"
            raise InputError(f"{text!r} {fits}. Give an ID, or a line as in line7.")
        return found.pop()


def has_other_ids(directory: Directory, entries: Sequence[Entry]) -> bool:
    """Whether several students gave an ID, and the gradebook knows none of them."""
    students = [entry.work.student for entry in entries if entry.work.student.identifier]
    return len(students) > 3 and not any(directory.by_id(s.identifier, s.name) for s in students)


def match(directory: Directory, entries: Sequence[Entry], settled: Settled) -> list[Match]:
    ids_fit = not has_other_ids(directory, entries)
    matches = [_match_one(directory, entry, ids_fit=ids_fit) for entry in entries]
    copies = defaultdict(list)
    for each in matches:
        copies[each.entry.work.student.origin, each.entry.work.student.seat].append(each.entry)
    for each in matches:
        student = each.entry.work.student
        senders = [sender for e in copies[student.origin, student.seat] for sender in e.senders]
        if each.entry.tag in settled:
            each.people, each.by = list(settled[each.entry.tag]), "your choice"
            each.doubt, each.cautions = "", []
        elif len(senders) > 1:
            each.withhold(f"It was handed in by {' and by '.join(s.label for s in senders)}.")
    _withhold_rivals(matches, settled)
    taken = {person for each in matches for person in each.people}
    for each in [each for each in matches if not (each.people or each.doubt)][:MAX_SUGGESTED]:
        each.candidates = sorted(directory.suggestions(each.entry.work.student.name, taken))
    return matches


def _withhold_rivals(matches: list[Match], settled: Settled) -> None:
    claims = defaultdict(list)
    for each in matches:
        for person in each.people:
            claims[person].append(each)
    for person, rivals in claims.items():
        if sum(each.entry.tag in settled for each in rivals) > 1:
            raise InputError(f"You gave {person.label} more than one piece of work. Choose one.")
        for each in rivals:
            others = [other.entry.tag for other in rivals if other is not each]
            if others and each.entry.tag not in settled:
                each.withhold(f"{person.label} also has other work: {', '.join(others)}.")


def _match_one(directory: Directory, entry: Entry, *, ids_fit: bool) -> Match:
    """Every sign that points at somebody must point at the same one."""
    signs: dict[tuple[str, str], set[Person]] = {}  # by its kind and its words
    for sender in entry.senders:
        signs["who handed it in", f"{sender.label} handed it in, which"] = directory.by_sender(
            sender
        )
    students = (entry.work.student, *entry.earlier)
    for student in students:
        if student.identifier:
            found = directory.by_id(student.identifier, student.name)
            signs["ID", f"The ID {student.identifier!r}"] = found
    known = set[Person]().union(*signs.values())
    for student in students:
        whole, partly = directory.by_typed_name(student.name), directory.resembling(student.name)
        # A part of a name can bear out or contradict another sign, but is none by itself.
        found = (whole or partly) | (partly & known) if known else whole
        signs["name", f"The name {student.name!r}"] = found
    pointing = {sign: people for sign, people in signs.items() if people}
    name = entry.work.student.name
    if not pointing:
        if partly := directory.resembling(name):
            doubt = f"The name is only partly that of {some(partly)}."
            return Match(entry, doubt=doubt, candidates=sorted(partly))
        return Match(entry)
    agreed, named = set.intersection(*pointing.values()), set.union(*pointing.values())
    told = " ".join(f"{words} fits {some(people)}." for (_, words), people in pointing.items())
    if len(agreed) != 1:
        return Match(entry, doubt=told, candidates=sorted(agreed or named))
    person = agreed.pop()
    for sender in entry.senders:
        if _is_stranger(directory, sender, person):
            doubt = f"{told} But {sender.label} handed it in, who is not in the gradebook."
            return Match(entry, doubt=doubt, candidates=[person])
    by = next(kind for kind, _ in pointing)
    typed = frozenset[str]().union(*(Name.of(student.name).words for student in students))
    only_id = {kind for kind, _ in pointing} == {"ID"}
    if only_id and not person.anonymous and typed.isdisjoint(directory.names[person].words):
        # IDs are often consecutive, so a mistyped one is a classmate's.
        doubt = f"{told} But the name {name!r} has nothing in common with theirs."
        return Match(entry, doubt=doubt, candidates=[person])
    # An ID cannot be expected to fit a gradebook that has another kind, nor a name to fit none.
    expected = {"ID": ids_fit and bool(person.ids), "name": not person.anonymous}
    astray = [words for (kind, words), people in signs.items() if not people and expected.get(kind)]
    cautions = [f"{words} fits nobody." for words in astray]
    if by == "name" and (longer := directory.resembling(name) - {person}):
        cautions.append(f"The name is also like that of {some(longer)}.")
    return Match(entry, [person], cautions=cautions, by=by)


def _is_stranger(directory: Directory, sender: Sender, person: Person) -> bool:
    """An anonymous file's name says nothing, and a site may show a longer name than it exports."""
    if not sender.name or directory.by_sender(sender):
        return False
    numbered = sender.system == directory.roster.system and bool(person.number)
    return numbered or not directory.names[person].resembles(Name.of(sender.name))
