"""Runs the product's solvers on the reference problems of `optima/`."""

import numpy as np

import mlviz
from mlviz.arrays import dense


def estimator_for(problem):
    """The estimator for a parsed problem file, and what to fit it with besides X."""
    data = {key: np.array(value) for key, value in problem["data"].items()}
    hyper, kind = problem["hyper"], problem["kind"]
    lam = hyper.get("lam")
    pairs = {"similar": data.get("S"), "dissimilar": data.get("D")}
    triplets = {"triplets": data.get("R")}
    margins = {"similar": data.get("S"), **triplets}
    graph = {**pairs, "edges": data.get("edges"), "edge_weights": data.get("edge_weights")}
    assert hyper.get("b", 2) == 2 and hyper.get("eta", 1) == hyper.get("hi", 1) == 1

    def made(estimator, given):
        return estimator.set_params(max_iter=20_000, random_state=0), given

    match kind:
        case "mmc_full" | "mmc_diag":
            return made(mlviz.MMC(diagonal=kind == "mmc_diag", tol=1e-7), pairs)
        case "lmnn":
            return made(mlviz.LMNN(mu=hyper["mu"], tol=1e-5), margins)
        case "itml":
            bounds = (hyper["u"], hyper["l"])
            return made(mlviz.ITML(hyper["gamma"], bounds=bounds, prior_matrix=data["M0"]), pairs)
        case "hdsl":
            return made(mlviz.HDSL(scale=lam, search="exact"), triplets)
        case "pair_hinge":
            return made(mlviz.Hinge(strength=lam), pairs)
        case "triplet_hinge":
            return made(mlviz.Hinge("triplet", hyper["reg"], strength=lam), triplets)
        case "trace_ball":
            return made(mlviz.TraceFW(radius=hyper["tau"], tol=3e-5), triplets)
        case "diag_similarity":
            return made(mlviz.Diag(penalty=f"l{hyper['q']}", strength=lam, tol=1e-6), triplets)
        case "schultz_joachims":
            return made(mlviz.SchultzJoachims(cost=hyper["C"]), triplets)
        case "eps_svm":
            return made(mlviz.EpsilonSVM(lam, hyper["C"], tol=1e-7), {"y": data["y"]})
        case "sllc":
            learner = mlviz.SLLC(hyper["gamma"], hyper["beta"], landmarks=data["landmarks"])
            return made(learner, {"y": data["y"]})
        case "mm_lmnn":
            return made(mlviz.MMLMNN(mu=hyper["mu"], clusters=data["cluster"], tol=1e-4), margins)
        case "mt_lmnn":
            learner = mlviz.MTLMNN(hyper["gamma0"], hyper["gamma_t"], tol=1e-5)
            return made(learner, {**margins, "tasks": data["task"]})
        case "isd":
            return made(mlviz.ISD(f"l{hyper['q']}", lam, tol=1e-5), graph)
        case "mlr_auc":
            return made(mlviz.MLR(cost=hyper["C"], tol=1e-5), triplets)
        case "lrml_hinge":
            return made(mlviz.Laplacian("hinge", lam, tol=1e-5), graph)
        case "lrml_logdet":
            assert hyper["gamma_s"] == hyper["eps"] == 1
            return made(mlviz.Laplacian("logdet", 1.0, push_weight=hyper["gamma_d"]), graph)
        case "arc_t":
            given = {"y": data["y"], "target": (data["Z"], data["y_Z"])}
            return made(mlviz.ARCt(lam, centre=False), given)
    raise NotImplementedError(f"mlviz has no solver for problems of kind {kind!r}")


def point_of(problem, metric):
    """A metric as arrays under the keys of `problem["solution"]`."""
    match problem["kind"], *problem["solution"]:
        case "eps_svm", *_:
            return {"w": metric.separator.W[0], "b": metric.separator.b[0]}
        case "arc_t", _:
            return {"W": metric.M}
        case _, "w":
            return {"w": np.diag(dense(metric.M))}
        case _, "M":
            return {"M": dense(metric.M)}
        case _, key:
            return {key: metric.parameters}


def solve(problem):
    """A point with the keys of `problem["solution"]`."""
    estimator, given = estimator_for(problem)
    metric = estimator.fit(np.array(problem["data"]["X"]), **given).metric_
    return {key: value.tolist() for key, value in point_of(problem, metric).items()}
