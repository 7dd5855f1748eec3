"""pytorch-metric-learning's side of `benchmarks.contrastive`, run in an environment of its own.

`values FILE` writes its losses and gradients on seeded batches, which the tests keep.
`fit DATA OUT OUTPUTS STEPS` trains its linear layer with mlviz's schedule, and prints the seconds.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pytorch_metric_learning import distances, losses, miners, reducers, samplers

TEMPERATURE, MARGIN = 0.2, 0.7


def values(file: str) -> None:
    rng, cases = np.random.default_rng(0), []
    squared = distances.LpDistance(power=2)
    for labels in ([0, 0, 0, 1, 1, 1, 2, 2, 2], [0, 0, 0, 0, 1, 1, 2, 3]):
        y, X, L = torch.tensor(labels), rng.normal(size=(len(labels), 4)), rng.normal(size=(3, 4))
        W = torch.tensor(L, requires_grad=True)
        U = torch.tensor(X) @ W.T
        every = miners.TripletMarginMiner(np.inf, "all", distance=squared)(U, y)
        taken = every[0], every[1], every[0], every[2]
        parts = losses.ContrastiveLoss(0, MARGIN, reducer=reducers.DoNothingReducer())(U, y, taken)
        # Its mean is over triplets. Ours is over positives, and so needs these weights.
        negatives = (y[every[0], None] != y).sum(dim=1)
        shares = 1 / negatives.double() / (1 / negatives.double()).sum()
        hinges = losses.TripletMarginLoss(
            MARGIN, distance=squared, reducer=reducers.DoNothingReducer()
        )
        found = {
            "infonce": losses.SupConLoss(TEMPERATURE)(U, y),
            "triplet": shares @ hinges(U, y, every)["loss"]["losses"],
            "pair": shares @ (parts["pos_loss"]["losses"] ** 2 + parts["neg_loss"]["losses"] ** 2),
        }
        case: dict[str, Any] = {"X": X.tolist(), "y": labels, "L": L.tolist()}
        for name, loss in found.items():
            case[name] = loss.item(), torch.autograd.grad(loss, W, retain_graph=True)[0].tolist()
        semi_hard = miners.TripletMarginMiner(MARGIN, "semihard", distance=squared)(U, y)
        case["semi-hard"] = torch.stack(semi_hard, dim=1).tolist()
        case["hard"] = torch.stack(miners.BatchHardMiner(distance=squared)(U, y), dim=1).tolist()
        cases.append(case)
    Path(file).write_text(
        json.dumps({"temperature": TEMPERATURE, "margin": MARGIN, "cases": cases})
    )


def fit(data: str, out: str, outputs: str, steps: str) -> None:
    torch.set_num_threads(1)
    np.random.seed(0)  # noqa: NPY002 (its sampler draws from there)
    with np.load(data) as file:
        X, y = torch.tensor(file["X"]), torch.tensor(file["y"])
    layer = torch.nn.Linear(X.shape[1], int(outputs), bias=False)
    optimiser = torch.optim.Adam(layer.parameters(), 0.12 / int(outputs) ** 0.5, (0.9, 0.99))
    started = time.process_time()
    axes = torch.linalg.eigh(X.T @ X)[1].T.flip(0)[: int(outputs)]
    layer.weight.data = torch.eye(X.shape[1]) if int(outputs) == X.shape[1] else axes.contiguous()
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, int(steps))
    sampler = samplers.MPerClassSampler(y, 4, 256, length_before_new_iter=256 * int(steps))
    loss = losses.SupConLoss(0.1)
    for rows in torch.tensor(list(sampler)).split(256):
        optimiser.zero_grad()
        loss(layer(X[rows]), y[rows]).backward()
        optimiser.step()
        schedule.step()
    print(time.process_time() - started)
    np.save(out, layer.weight.detach().numpy())


if __name__ == "__main__":
    commands: dict[str, Any] = {"values": values, "fit": fit}
    commands[sys.argv[1]](*sys.argv[2:])
