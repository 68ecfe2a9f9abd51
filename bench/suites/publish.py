"""Accuracy of publish on real cabs, and its time and memory beside a plain read of the same file."""

from functools import partial
from pathlib import Path

import pyarrow.csv

from bench.harness import (
    Cost,
    cost_of_call,
    header,
    medians,
    row,
    score,
    scratch,
    side_by_side,
    trajveil,
    unpacked,
)
from bench.inputs import ROWS, large_csv

EVENING = ("--from", "01:00", "--to", "02:50", "--every", "10m")
ACCURACY_RUNS = 9


def publish(path: Path) -> Cost:
    with scratch() as folder:
        return trajveil("publish", path, "-o", folder / "release")


def read_by_pyarrow(path: Path) -> Cost:
    return cost_of_call(lambda: pyarrow.csv.read_csv(path))


def speed() -> None:
    header("people", "rows ordered by", "publish (s)", "pyarrow's read (s)", "ratio", "peak bytes a point")
    for people, order in ((10_000, "person"), (10_000, "time"), (1_000_000, "person")):
        path = large_csv(order, people=people)
        ours, peer = side_by_side(partial(publish, path), partial(read_by_pyarrow, path))
        row(people, order, ours.wall, peer.wall, ours.wall / peer.wall, ours.megabytes * 1e6 / ROWS)


def errors(epsilon: float, delta: float) -> dict[str, float]:
    real = unpacked("sf-evenings")
    with scratch() as folder:
        trajveil("publish", real, "-o", folder / "release", *EVENING, "--epsilon", epsilon, "--delta", delta)
        return score("score_routes.py", real, folder / "release/routes.csv")


def accuracy() -> None:
    header("epsilon", "delta", "total", "presence", "moves", "whole")
    for epsilon, delta in ((1, 0), (1, 1e-8), (4, 1e-8)):
        row(epsilon, delta, *medians([errors(epsilon, delta) for _ in range(ACCURACY_RUNS)]).values())


def run() -> None:
    speed()
    accuracy()
