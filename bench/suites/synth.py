"""The error of synthetic trips on several inputs and over epsilon, and the time that they take."""

import subprocess
from pathlib import Path

from bench import harness

SAN_FRANCISCO, PORTO = "-122.52,37.60,-122.35,37.82", "-8.72,41.10,-8.53,41.26"
MEASURES = (
    "spatial",
    "density",
    "flow",
    "ends",
    "od",
    "route",
    "length",
    "span",
    "range",
    "pattern",
    "hour",
    "duration",
)
EPSILONS = (0.1, 0.3, 1, 3, 10)
RUNS = 3


def as_peers(region: str) -> tuple[str, ...]:
    return ("--unit", "trip", "--delta", "0", "--region", region)


def errors(real: Path, *options: object) -> dict[str, float] | None:
    """The medians, or None where a run was refused."""
    runs = []
    for _ in range(RUNS):
        with harness.scratch() as folder:
            try:
                harness.trajveil("synth", real, "-o", folder / "out", *options)
            except subprocess.CalledProcessError as failure:
                if failure.returncode == 3:
                    return None
                raise
            runs.append(harness.score("score_trips.py", real, folder / "out/trips.csv"))
    return harness.medians(runs)


def accuracy() -> None:
    harness.header("input", "unit", *MEASURES)
    for name, unit, options in [
        ("sf-trips-20k", "trip, delta 0", as_peers(SAN_FRANCISCO)),
        ("sf-trips-100k", "trip, delta 0", as_peers(SAN_FRANCISCO)),
        ("porto-trips", "trip, delta 0", as_peers(PORTO)),
        ("porto-trips", "trip", ("--unit", "trip", "--region", PORTO)),
        ("sf-trips-100k", "person, no options", ()),
    ]:
        found = errors(harness.unpacked(name), *options)
        harness.row(name, unit, *([found[measure] for measure in MEASURES] if found else ["refused"]))


def curve() -> None:
    harness.header("input", "unit", *(f"epsilon {epsilon}" for epsilon in EPSILONS))
    real = harness.unpacked("sf-trips-20k")
    for unit, options in [
        ("trip, delta 0", as_peers(SAN_FRANCISCO)),
        ("person", ("--region", SAN_FRANCISCO)),
    ]:
        found = [errors(real, *options, "--epsilon", epsilon) for epsilon in EPSILONS]
        harness.row("sf-trips-20k", unit, *(each["spatial"] if each else "refused" for each in found))


def speed() -> None:
    real = harness.unpacked("sf-trips-100k")

    def ours(*options: object) -> harness.Cost:
        with harness.scratch() as folder:
            return harness.trajveil("synth", real, "-o", folder / "out", *options)

    gzip, *costs = harness.side_by_side(
        lambda: harness.cost_of("gzip", "-6", "-c", real),
        lambda: ours(*as_peers(SAN_FRANCISCO)),
        lambda: ours(*as_peers(SAN_FRANCISCO), "--threads", 1),
        ours,
        runs=RUNS,
    )
    harness.header("sf-trips-100k", "CPU s", "times gzip -6", "wall s", "MB")
    for name, cost in zip(["by trip", "by trip, one thread", "by person"], costs, strict=True):
        harness.row(name, cost.cpu, cost.cpu / gzip.cpu, cost.wall, round(cost.megabytes))


def run() -> None:
    accuracy()
    curve()
    speed()
