"""Time per point on a standalone cluster of two workers with one core each."""

import importlib
import sys
from functools import partial
from typing import Any

from bench import harness

POINTS_PER_PERSON = 1000


def commuters(spark: Any, points: int) -> Any:
    """Made on the workers, with every person spread over all partitions."""
    people = points // POINTS_PER_PERSON
    user, step = f"(id % {people})", f"(id div {people})"
    away = f"(({step} % 48) between 16 and 35)"
    return spark.range(points, numPartitions=8).selectExpr(
        f"{user} as user",
        f"timestamp_seconds(1772409600 + {step} * 1800) as time",
        f"37.7 + if({away}, {user} % 7, {user} % 13) * 0.008 as lat",
        f"-122.5 + if({away}, {user} % 3, {user} % 11) * 0.01 as lon",
    )


def run() -> None:
    sys.path[:0] = [str(harness.BUILD / "python"), str(harness.ROOT / "tests/python")]
    publish = importlib.import_module("trajveil.spark").publish
    running_cluster = importlib.import_module("spark_cluster").running_cluster
    harness.header("points", "seconds", "core-microseconds a point")
    with harness.scratch() as folder, running_cluster(folder, harness.BUILD / "python") as cluster:
        release = partial(publish, state=folder / "state", quiet=True)
        release(commuters(cluster.spark, 2 * 10**6))  # warms the JVMs
        for millions in (10, 30, 100):
            cost = harness.cost_of_call(partial(release, commuters(cluster.spark, millions * 10**6)))
            harness.row(f"{millions}M", cost.wall, 2 * cost.wall / millions)
