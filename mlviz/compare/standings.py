"""Who did best on the validation rows, and who cannot be told from them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from mlviz.compare.comparison import Comparison, Entry
from mlviz.compare.tries import Settings, best_try
from mlviz.datasets.roles import HELD_OUT_SHARE, held_out_share
from mlviz.runs.experiment import Experiment
from mlviz.runs.goals import RETRIEVAL, VERIFICATION
from mlviz.runs.spread import MIN_REPEATS, Row, Spread
from mlviz.words import counted, percent

LEVEL = 0.05


def p_value(differences: Sequence[float], grain: float = 0, share: float = HELD_OUT_SHARE) -> float:
    """The corrected resampled t-test of Nadeau and Bengio (2003), two-sided.

    Splits share rows, so the variance of their mean is s²(1/n + overlap) and not s²/n. Errors move
    in whole rows, so s is at least one row's share, `grain`: a run of equal gaps proves little.
    `share` is that of the validation rows, and again of the test rows.
    """
    n, mean = len(differences), abs(np.mean(differences))
    if n < MIN_REPEATS or mean == 0:
        return 1.0
    deviation = max(float(np.std(differences, ddof=1)), grain, 1e-12)
    overlap = share / (1 - 2 * share)
    return float(2 * stdtr(n - 1, -mean / (deviation * np.sqrt(1 / n + overlap))))


@dataclass(frozen=True, eq=False)
class Standing:
    entry: Entry
    rows: Sequence[Row]  # one for each split; none if it failed, or still waits
    failure: str

    @property
    def errors(self) -> list[float]:
        return [row["validation_error"] for row in self.rows]

    def spread(self, column: str = "validation_error") -> Spread | None:
        rows = [row for row in self.rows if column in row]
        return Spread.of(rows, column) if rows else None

    @property
    def error(self) -> float:
        return round(sum(self.errors) / len(self.rows), 12)  # so that equal counts tie

    def median(self, column: str) -> float | None:
        values = [row[column] for row in self.rows if column in row]
        return float(np.median(values)) if values else None

    def differs(self, other: "Standing") -> bool:
        gaps = [mine - theirs for mine, theirs in zip(self.errors, other.errors, strict=True)]
        own = self.entry.experiment.own  # listed datasets have no marks, and are slower to load
        share = held_out_share(own.load(0)) if own else HELD_OUT_SHARE
        return p_value(gaps, 1 / min(row["n_validation"] for row in self.rows), share) < LEVEL

    def beats(self, other: "Standing") -> bool:
        return self.error < other.error and self.differs(other)

    def best_try(self) -> tuple[Settings, int | None]:
        """The settings and the stopping step (None: the last) that did best over all splits."""
        splits = [row["tried"] for row in self.rows if "tried" in row]
        return best_try(splits) if splits else ((), None)

    def run(self) -> tuple[Experiment, int | None]:
        """Its first split with those settings, and that step."""
        settings, step = self.best_try()
        seed = {"seed": self.rows[0]["seed"]} if self.rows else {}
        return self.entry.experiment.with_settings(dict(settings) | seed), step


def lowest(standings: Iterable[Standing]) -> Standing | None:
    return min((s for s in standings if s.rows), key=lambda s: s.error, default=None)


class Verdict(NamedTuple):
    outcome: str  # "helps", "hurts", "within noise" or "unknown"
    words: str


class Standings:
    """Of a comparison's rows so far. Only the splits that all entries have finished count."""

    def __init__(self, comparison: Comparison, rows: Iterable[Row]) -> None:
        found: defaultdict[str, list[Row]] = defaultdict(list)
        failures = {entry.label: entry.obstacle for entry in comparison.entries if entry.obstacle}
        rows = list(rows)
        # A split that leaves one entry nothing to score counts for none, so all meet the same rows.
        skipped = {row["seed"]: row["skipped"] for row in rows if "skipped" in row}
        self.unscorable: list[str] = list(skipped.values())
        for row in (row for row in rows if row["seed"] not in skipped):
            found[row["entry"]].append(row)
            if "failure" in row:
                failures.setdefault(row["entry"], row["failure"])
        labels = {entry.label: entry for entry in comparison.entries}
        self.comparison = comparison
        self.splits = min((len(found[at]) for at in labels if at not in failures), default=0)
        self.all = {
            at: Standing(entry, [], failures[at])
            if at in failures
            else Standing(entry, found[at][: max(self.splits, 1)], "")
            for at, entry in labels.items()
        }
        self.learned = [self.all[entry.label] for entry in comparison.learned]
        self.best_learned = lowest(self.learned)

    @property
    def finished(self) -> bool:
        return self.splits + len(self.unscorable) >= self.comparison.splits

    def baselines_of(self, standing: Standing) -> list[Standing]:
        return [self.all[entry.label] for entry in self.comparison.baselines_of(standing.entry)]

    def first_split(self, standing: Standing) -> tuple[dict[str, str], str]:
        """The link to the run that stands for an entry, and why its score is not the mean."""
        (experiment, step), goal = standing.run(), self.comparison.goal
        link = experiment.spelled() | ({} if step is None else {"step": str(step)})
        if len(standing.rows) < 2:
            return link, ""
        done, planned = len(standing.rows), self.comparison.splits - len(self.unscorable)
        which = "all of them" if done == planned else f"the {done} finished so far"
        first, mean = (percent(goal.shown(e)) for e in (standing.errors[0], standing.error))
        own = f"whose validation {goal.short} ends at {first}. The mean"
        if standing.entry.tries:
            own = f"at the settings and step that did best. The mean validation {goal.short}"
        words = (
            f"This is split 1 of {planned}, {own} over {which} is {mean}: one split alone is noisy."
        )
        return link, words + " The curves here show the kNN error." * (
            goal in (RETRIEVAL, VERIFICATION)
        )

    def marks(self, among: Sequence[Standing]) -> dict[Standing, str]:
        """Each one's place, once there are enough splits to tell."""
        best = lowest(among)
        if best is None or self.splits < MIN_REPEATS:
            return {}
        return {
            s: "lowest" if s.error == best.error else "worse" if s.differs(best) else "within noise"
            for s in among
            if s.rows
        }

    def baseline_marks(self) -> dict[Standing, str]:
        """How the baselines stand to the best learned entry, on the same data as it."""
        if (best := self.best_learned) is None or self.splits < MIN_REPEATS:
            return {}
        return {
            s: "within noise"
            if not s.differs(best)
            else "worse"
            if s.error > best.error
            else "better"
            for s in self.baselines_of(best)
            if s.rows
        }

    def verdict(self) -> Verdict:
        """The best learned metric against the best baseline that ignores the labels."""
        if all(standing.failure for standing in self.learned):
            return Verdict("unknown", "Nothing could be learned. The table says why.")
        if len(self.unscorable) == self.comparison.splits:
            return Verdict("unknown", self.unscorable[0])
        best = self.best_learned
        plain = [s for s in self.baselines_of(best) if not s.entry.is_classical] if best else []
        if best is None or (baseline := lowest(plain)) is None or not self.splits:
            return Verdict("unknown", "Measuring the first split…")
        goal = self.comparison.goal
        ours, theirs = (percent(goal.shown(standing.error)) for standing in (best, baseline))
        errors = (
            f"{best.entry.label} has a validation {goal.short} of {ours}, against {theirs} for "
            f"the best plain baseline ({baseline.entry.name})."
        )
        if self.unscorable:
            left_out = counted(len(self.unscorable), "split")
            errors += f" Left out, with too little to score: {left_out}."
        if self.splits < MIN_REPEATS:
            return Verdict("unknown", f"Too few splits to tell. {errors}")
        outcome, lead, gap = "within noise", "No clear gain from learning.", "within"
        if best.differs(baseline):
            outcome, gap = "helps" if best.error < baseline.error else "hurts", "more than"
            lead = f"Metric learning {outcome} here."
        partial = f"After {self.splits} of {self.comparison.splits} splits: "
        lead = lead if self.finished else partial + lead.lower()
        gap = "" if best.error == baseline.error else f" That gap is {gap} the noise."
        ahead = all(a < b for a, b in zip(best.errors, baseline.errors, strict=True))
        if outcome == "within noise" and ahead:
            gap += " But it leads on every split, so more splits may tell."
        return Verdict(outcome, f"{lead} {errors}{gap}{self._beside_classical(best)}")

    def _beside_classical(self, best: Standing) -> str:
        """A gain that LDA or logistic regression gives too is no credit to metric learning."""
        other = lowest(s for s in self.baselines_of(best) if s.entry.is_classical)
        if other is None or best.beats(other):
            return ""
        score = percent(self.comparison.goal.shown(other.error))
        how = "does better" if other.beats(best) else f"is within noise of {best.entry.name}"
        return f" {other.entry.name} {how}, at {score}."
