"""`mlviz refit`."""

import argparse
import json
import os

from mlviz.cli.experiment import add_experiment, check_out, read_experiment
from mlviz.cli.shared import Commands, say
from mlviz.errors import InputError


def declare(commands: Commands) -> None:
    refit = commands.add_parser("refit", help="learn from all rows, and save W and b for an index")
    add_experiment(refit)
    refit.add_argument("--out", metavar="FILE.npz", required=True, help="where to save W and b")
    refit.add_argument("--faiss", metavar="FILE.py", help="also save code that searches with them")
    refit.add_argument("--json", action="store_true", help="print JSON")
    refit.set_defaults(action=_refit)


def _refit(arguments: argparse.Namespace) -> None:
    from tqdm import tqdm

    from mlviz.export.faiss_script import faiss_script
    from mlviz.export.place import write_whole
    from mlviz.export.refit import refit
    from mlviz.export.relearn import finished
    from mlviz.runs.limits import check_timed

    experiment, out, code = read_experiment(arguments), arguments.out, arguments.faiss
    for name in (out, code):
        check_out(argparse.Namespace(**vars(arguments) | {"out": name}), experiment)
    if code is not None and os.path.realpath(code) == os.path.realpath(out):
        raise InputError("--out and --faiss must name different files.")
    try:
        if not arguments.force:
            check_timed(experiment.with_settings({"max_rows": None}), refit=True)
    except InputError as error:
        raise InputError(str(error) + " Try --force." * ("would take" in str(error))) from None
    with tqdm(bar_format="Refitting, step {n} {elapsed}", leave=False, disable=None) as bar:
        result = finished(refit(experiment, experiment.limit), lambda _: bar.update())
    write_whole(out, result.npz())
    if code is not None:
        write_whole(code, faiss_script(result.map, out))
    notes = result.notes + ["A refit ignores max_rows."] * bool(experiment["max_rows"])
    if arguments.json:
        W = result.map.W
        switches = {k: v for k, v in result.map._asdict().items() if isinstance(v, bool)}
        figures = {"n_samples": result.n_rows, "steps": result.steps}
        figures |= {"n_features": W.shape[1], "n_outputs": len(W)}
        say(json.dumps(figures | switches | {"rule": result.map.rule(), "notes": notes}, indent=2))
    else:
        lines = [f"Saved {out}. {result.summary()}", result.map.rule()]
        say("\n".join(lines + [f"Note: {note}" for note in notes]))
