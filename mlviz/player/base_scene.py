"""The timeline of one run."""

from abc import abstractmethod
from typing import Any

from mlviz.figures.curves import Curves
from mlviz.figures.style import Json
from mlviz.player.playable import Playable, Progress
from mlviz.runs.recording import Recording
from mlviz.runs.view import View
from mlviz.step import Step
from mlviz.words import percent


class BaseScene(Playable):
    looks_ahead = False  # whether a frame needs the step after its own

    def __init__(self, run: Recording[Any], view: View, curves: Curves) -> None:
        self.run, self.view, self.curves = run, view, curves
        self._revealed: str | None = None

    @abstractmethod
    def frame(self, step: Step, previous: Step | None) -> Json:
        """One step's picture; in slow mode, preceded by those of its phases."""

    def progress(self) -> Progress:
        run = self.run
        return Progress(run.latest.iteration, run.stop, run.notes, str(run.curve[-1].iteration))

    def advance(self, iteration: float, deadline: float) -> None:
        self.run.advance(iteration, deadline)

    def frame_at(self, iteration: int, deadline: float) -> Json | None:
        previous = self.run.step(iteration - 1, deadline) if iteration else None
        if iteration and previous is None:
            return None  # still replaying forgotten steps
        step = self.run.step(iteration, deadline)
        if step and self.looks_ahead and not self.is_last(step):
            step = self.run.step(iteration + 1, deadline) and step
        return self.frame(step, previous) if step else None

    def is_last(self, step: Step) -> bool:
        return self.run.stop is not None and step.iteration == self.run.latest.iteration

    def figures(self) -> dict[str, Json]:
        return self.curves.figures()

    def formula(self, iteration: int) -> str | None:
        if (step := self.run.kept(min(iteration, self.run.latest.iteration))) is None:
            return None
        return rf"\text{{Step {step.iteration}:}} \quad {self.run.learner.formula(step)}"

    def _reveal_control(self) -> list[Json]:
        words = "Choose settings and the stopping step by validation error first, then look once."
        control = {"place": "error", "label": "Reveal test error", "help": words, "stepAs": "test"}
        return [control] * bool(
            self.view.test is None and self.run.scorer.count(self.run.split.test)
        )

    def test_result(self, deadline: float) -> str | None:
        wanted, run = self.view.test, self.run
        if wanted is None:
            return ""
        if self._revealed is None:
            run.advance(wanted, deadline)
            if step := run.step(
                min(wanted, run.latest.iteration) if run.stop else wanted, deadline
            ):
                test = run.split.test
                baselines = ", ".join(f"{n} {percent(e)}" for n, e in run.baselines(test).items())
                error = percent(run.scorer.error(step.metric, test))
                self._revealed = f"Test error at step {step.iteration}: {error} ({baselines})."
        return self._revealed
