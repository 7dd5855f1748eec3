"""One line of NumPy, checked on random cases."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import ClassVar, TypeAlias

import numpy as np

from mlviz.arrays import Floats
from mlviz.classroom.exercises.base import (
    Answer,
    Exercise,
    Field,
    Mistake,
    Random,
    Shown,
    Verdict,
    place,
    tex,
)
from mlviz.classroom.exercises.pictures import bars
from mlviz.classroom.expression import evaluate
from mlviz.errors import InputError
from mlviz.figures import style
from mlviz.figures.report import ORANGE, Chart, Look, axes
from mlviz.words import number

Case: TypeAlias = Mapping[str, Floats]
CASES = 20


class OneLine(Exercise):
    kind = "one line"
    line: ClassVar[str]  # a right one
    slips: ClassVar[Mapping[str, tuple[str, ...]]]  # by mistake

    cases: list[Case]
    lenient: list[Case]  # whose shapes fit even a transposed answer
    example: Case

    @staticmethod
    @abstractmethod
    def truth(case: Case) -> Floats: ...

    def flaw(self) -> str:
        alike = (self._agree(lines[0], self.line, [self.example]) for lines in self.slips.values())
        return "the example would hide a mistake" if any(alike) else ""

    @property
    def solution(self) -> Answer:
        return {"line": self.line}

    @property
    def wrong_answers(self) -> Mapping[str, Answer]:
        return {mistake: {"line": lines[0]} for mistake, lines in self.slips.items()}

    def _agree(self, line: str, other: str, cases: list[Case]) -> bool:
        try:
            return all(_close(evaluate(line, case), evaluate(other, case)) for case in cases)
        except InputError:
            return False

    def _mark(self, answer: Answer) -> Verdict:
        line = answer["line"]
        for mistake, slips in self.slips.items():
            if any(self._agree(line, slip, self.lenient) for slip in slips):
                return self._mistaken(mistake)
        results = [(evaluate(line, case), self.truth(case)) for case in self.cases]
        if (wrong := sum(not _close(*result) for result in results)) == 0:
            return Verdict(True, f"It agrees on all {CASES} random cases.")
        got, wanted = results[0]
        if got.size != wanted.size:
            shape = f"the shape {wanted.shape}" if wanted.ndim else "one number"
            return Verdict(False, f"The result has the shape {got.shape}, but should be {shape}.")
        apart = max(np.abs(a.ravel() - b.ravel()).max() for a, b in results if a.size == b.size)
        return Verdict(False, f"It differs on {wrong} of {CASES} cases, by up to {apart:.2g}.")


def _close(got: Floats, wanted: Floats) -> bool:
    if got.squeeze().shape != wanted.shape:
        return False
    return bool(np.abs(got - wanted).max() <= 1e-8 * np.abs(wanted).max() < np.inf)


class SquaredDistance(OneLine):
    id, title, minutes, lesson = "distance", "The distance in one line", 8, "weights"
    line = "sum((L @ (x - z))**2)"
    hints = (
        "$d$ is the Euclidean distance between the mapped points $Lx$ and $Lz$.",
        "`L @ (x - z)` is their difference. Square its entries, and add them up.",
    )
    slips: ClassVar = {
        "root": ("norm(L @ (x - z))",),
        "transposed": ("sum((L.T @ (x - z))**2)", "norm(L.T @ (x - z))"),
        "unmapped": ("sum((x - z)**2)", "(x - z) @ L @ (x - z)"),
    }
    mistakes: ClassVar = {
        "root": Mistake("No square", "This is d. The question asks for d²."),
        "transposed": Mistake(
            "L transposed",
            "L has a column for each feature, so it multiplies x from the left: M is LᵀL, not LLᵀ.",
        ),
        "unmapped": Mistake("The points were not mapped", "Both copies of L in M = LᵀL must act."),
    }

    def __init__(self, rng: Random) -> None:
        def case(rows: int, p: int) -> Case:
            return {"L": rng.randn(rows, p), "x": rng.randn(p), "z": rng.randn(p)}

        self.cases = [case(2 + i % 3, 5 + i % 4) for i in range(CASES)]
        self.lenient = [case(4, 4) for _ in range(3)]
        self.example = {name: (1.5 * value).round() for name, value in case(2, 3).items()}
        L, x, z = self.example.values()
        self.fields = [Field("line", "d² =", "text", example="such as sum(x * z)")]
        self.question = (
            "A map `L` has a column for each feature, and fewer rows than columns. It gives the "
            "metric $M = L^\\top L$. Write the **squared** distance between the vectors `x` and "
            f"`z` in one line of NumPy.\n\nFor $L = {tex(L)}$, x = {place(x)} and z = {place(z)} "
            f"it is {number(float(self.truth(self.example)))}."
        )

    @staticmethod
    def truth(case: Case) -> Floats:
        L, v = case["L"], case["x"] - case["z"]
        return np.asarray(v @ (L.T @ L) @ v)

    @property
    def worked(self) -> str:
        L, x, z = self.example.values()
        return (
            f"$(x - z)^\\top L^\\top L (x - z) = \\lVert L(x - z) \\rVert^2$, so `{self.line}`. In "
            f"the example, x − z = {place(x - z)} is mapped to {place(L @ (x - z))}."
        )

    def charts(self, shown: Shown) -> list[Chart]:
        """On square maps, where a transposed L has a value too."""
        if not shown.mistake:
            return []
        cases, names = self.lenient, [f"case {i + 1}" for i in range(len(self.lenient))]
        theirs = [evaluate(shown.answer["line"], case).item() for case in cases]
        truth = [self.truth(case).item() for case in cases]
        traces = [
            bars(names, truth, Look("d²", style.ACCENT)),
            bars(names, theirs, Look("your line", ORANGE, dash="dash")),
        ]
        caption = "L is square in these, so that even a transposed one gives a number."
        return [
            Chart("Your line on random cases", caption, traces, axes(style.axis(), style.axis()))
        ]


class Projection(OneLine):
    id, title, minutes, lesson = "projection", "Back onto the cone", 10, "cone"
    line = "V @ diag(maximum(w, 0)) @ V.T"
    hints = (
        "The eigenvectors stay as they are. Only the eigenvalues change, and as little as can be.",
        "`maximum(w, 0)` cuts off the negative ones. Then put the matrix together again.",
    )
    slips: ClassVar = {
        "absolute": ("V @ diag(abs(w)) @ V.T",),
        "clipped": ("maximum(M, 0)", "abs(M)"),
        "transposed": ("V.T @ diag(maximum(w, 0)) @ V",),
    }
    mistakes: ClassVar = {
        "absolute": Mistake(
            "Absolute values",
            "The result is positive semidefinite, but twice as far from M as it need be. Zero is "
            "nearer to a negative eigenvalue than its mirror image is.",
        ),
        "clipped": Mistake(
            "Entries changed in place of eigenvalues",
            "A matrix without negative entries can still have a negative eigenvalue.",
        ),
        "transposed": Mistake("V transposed", "The eigenvectors are the columns of V."),
    }

    def __init__(self, rng: Random) -> None:
        def case(M: Floats) -> Case:
            w, V = np.linalg.eigh(M + M.T)
            return {"w": w, "V": V, "M": M + M.T}

        def indefinite(p: int) -> Floats:
            M = rng.randn(p, p)
            return M - np.trace(M) / p * np.eye(p)

        self.cases = [case(indefinite(3 + i % 3)) for i in range(CASES)]
        self.lenient, self.example = self.cases[:3], case(rng.randint(-2, 3, (3, 3)) * 1.0)
        self.fields = [Field("line", "The projection =", "text", example="such as V @ diag(w)")]
        self.question = (
            "A gradient step has left the symmetric `M` with negative eigenvalues. With `w, V = "
            "eigh(M)`, it equals `V @ diag(w) @ V.T`. Write the **nearest positive semidefinite "
            f"matrix** in one line of NumPy.\n\nIt takes ${tex(self.example['M'])}$ to "
            f"${tex(self.truth(self.example).round(2))}$."
        )

    @staticmethod
    def truth(case: Case) -> Floats:
        """As (M + |M|)/2, which needs no eigenvectors."""
        _, sizes, axes = np.linalg.svd(case["M"])
        return (case["M"] + axes.T * sizes @ axes) / 2

    def flaw(self) -> str:
        w = self.example["w"]
        return super().flaw() if w[0] < -1 and w[1] > 1 else "the example is not indefinite"

    @property
    def worked(self) -> str:
        w = self.example["w"].round(2)
        return (
            "Turning by $V$ changes no Frobenius distance, and leaves a diagonal matrix. The "
            f"nearest PSD one has zeros for its negative entries. So `{self.line}`. In the "
            f"example, the eigenvalues {place(w)} become {place(np.maximum(w, 0))}."
        )

    def charts(self, shown: Shown) -> list[Chart]:
        case, names = self.example, ["smallest", "middle", "largest"]
        matrices = [(case["M"], Look("M", style.MUTED))]
        if shown.mistake:
            theirs = evaluate(shown.answer["line"], case).squeeze()
            matrices.append((theirs, Look("your line", ORANGE, dash="dash")))
        if shown.revealed:
            matrices.append((self.truth(case), Look("the projection", style.ACCENT)))
        traces = [bars(names, np.linalg.eigvalsh(A).tolist(), look) for A, look in matrices]
        caption = " ".join(
            f"{look.name.capitalize()} is {np.linalg.norm(A - case['M']):.2f} away from M."
            for A, look in matrices[1:]
        )
        layout = axes(style.axis(), style.axis("eigenvalue", zeroline=True))
        return [Chart("The example's eigenvalues", caption, traces, layout)]
