"""The one thing to do after a leaderboard: the best entry, or a simpler one that is as good."""

import shlex
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import PurePath
from typing import NamedTuple

from mlviz.compare.standings import Standing, Standings, lowest
from mlviz.compare.tries import described
from mlviz.knobs import spell
from mlviz.methods import METHODS
from mlviz.reading.upload import Upload
from mlviz.runs.classical import LDA, LOGISTIC, lda_by_cosine
from mlviz.runs.experiment import Experiment
from mlviz.runs.spread import MIN_REPEATS
from mlviz.words import percent

SMALL_GAP = 0.01  # that simplicity may cost. With few rows, far larger ones are within noise too


class Recommendation(NamedTuple):
    standing: Standing
    advice: str
    reason: str
    code: str  # the command or the scikit-learn call that gives it


def recommend(standings: Standings) -> Recommendation | None:
    """None until every split is in. It reads only validation scores."""
    scored = [standing for standing in standings.all.values() if standing.rows]
    plain = [s for s in scored if s.entry.kind == "baseline" and not s.entry.model]
    if not standings.finished or standings.splits < MIN_REPEATS or not (to_beat := lowest(plain)):
        return None
    guessing = [s for s in scored if s.entry.kind == "majority"]
    learners = [s for s in scored if s not in plain + guessing]
    helpful = [s for s in learners if s.beats(lowest([to_beat, *guessing]) or to_beat)]
    if (best := lowest(helpful)) is None:
        own = standings.comparison.experiment["scaling"]
        usual = [s for s in plain if s.entry.experiment["scaling"] == own and _as_good(s, to_beat)]
        kept = usual[0] if usual else to_beat
        reason = f"Nothing that learns from the labels clearly beats {_score(standings, to_beat)}."
        if not all(kept.beats(other) for other in guessing):
            reason += " Nor is this clearly better than guessing."
        name = "the cosine" if kept.entry.name == "Cosine" else kept.entry.name
        advice = f"{'Keep' if usual else 'Use'} {name}{'' if usual else ', with no learning'}."
        return Recommendation(kept, advice, reason, fit_command(kept.entry.experiment))
    chosen = lowest(s for s in helpful if s.entry.model and _as_good(s, best)) or best
    reason = f"{_score(standings, chosen)} clearly beats {_score(standings, to_beat)}."
    if chosen is not best:
        reason += f" It is simpler than {_score(standings, best)}, and within noise of it."
    if chosen.entry.model:
        return Recommendation(chosen, f"Use {chosen.entry.name}.", reason, _scikit_learn(chosen))
    experiment, step = chosen.run()
    own_settings = tuple(s for s in experiment.settings if s[0] in experiment.method_knobs)
    how = described(own_settings, step) or "default settings"
    advice = f"Use {METHODS[experiment.method].about.name} ({how})."
    return Recommendation(chosen, advice, reason, fit_command(experiment, step))


def _as_good(simpler: Standing, best: Standing) -> bool:
    return simpler.error <= best.error + SMALL_GAP and not best.beats(simpler)


def _score(standings: Standings, standing: Standing) -> str:
    goal = standings.comparison.goal
    return f"{standing.entry.name} ({goal.short} {percent(goal.shown(standing.error))})"


def _scikit_learn(standing: Standing) -> str:
    experiment = standing.entry.experiment
    first = {"standardise": "StandardScaler(), ", "unit": "Normalizer(), "}
    first |= {"maximum": "MaxAbsScaler(), ", "sqrt": "FunctionTransformer(np.sqrt), Normalizer(), "}
    steps = first.get(experiment["scaling"], "")
    if standing.entry.model == LOGISTIC:
        steps += f"LogisticRegression({described(standing.best_try()[0], None).replace(' ', '')})"
    elif standing.entry.model == LDA:
        plain = ("shrinkage", 0.0) in standing.best_try()[0]
        options = "" if plain else 'solver="eigen", shrinkage="auto"'
        steps += f"LinearDiscriminantAnalysis({options})"
        n_classes = len(experiment.dataset().class_names)
        steps += ", Normalizer()" * lda_by_cosine(experiment["scaling"], n_classes)
    return f"make_pipeline({steps})"


def fit_command(experiment: Experiment, step: int | None = None) -> str:
    """The command line that runs it up to that step, or to its end."""
    if step is not None:
        experiment = experiment.with_settings({"max_iter": step})
    own, settings = experiment.own, dict(experiment.settings)
    words = list(_file_arguments(own)) if isinstance(own, Upload) else [experiment.data]
    if {"goal", "new_classes"} & {*settings} and "max_iter" in experiment.knobs:
        settings["max_iter"] = experiment.limit  # without one, it would choose a step of its own
    for name, value in settings.items():
        words += ["--set", f"{name}={spell(value)}"]
    return shlex.join(["mlviz", "fit", experiment.method, *words])


def _file_arguments(upload: Upload) -> Iterator[str]:
    from mlviz.reading import Choices

    yield PurePath(upload.file_name).name or "FILE"
    for flag, name in (("--pairs", upload.pairs_name), ("--labels", upload.labels_name)):
        yield from (flag, PurePath(name).name) if name else ()
    guesses = asdict(Choices())
    for key, value in asdict(upload.choices or Choices()).items():
        if value == guesses[key]:
            continue
        if key == "roles":
            yield from (word for name, role in value for word in ("--column", f"{name}={role}"))
        elif key == "embed":
            yield "--embed"
        elif key in ("label", "embed_model"):
            yield from (f"--{key.replace('_', '-')}", value)
        else:
            yield from ("--read", f"{key}={value if isinstance(value, str) else spell(value)}")
