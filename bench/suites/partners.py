"""How often attackers find the asker in what a provider sees, and how long grouping takes."""

import subprocess
from pathlib import Path

from bench import harness
from bench.bundle_attacks import ATTACKS, attack

RATES = ["chance", "busy", *ATTACKS]
RUNS = 3


def rates_of(points: Path, *command: object) -> list[float]:
    runs = []
    for _ in range(RUNS):
        with harness.scratch() as folder:
            release, answers = folder / "seen", folder / "answers.csv"
            harness.cost_of(*command, points, "-o", release, "--answers", answers, "--quiet")
            runs.append(attack(points, release, answers))
    return [round(harness.medians(runs)[name], 2) for name in RATES]


def attack_rows(name: str, points: Path, places: Path) -> None:
    ours = [harness.TRAJVEIL, "partners"]
    harness.row(name, "with a history", *rates_of(points, *ours))
    harness.row(name, "places only", *rates_of(points, *ours, "--no-history", "--places", places))
    harness.row(name, "base method", *rates_of(points, harness.BUILD / "tests/base_partners"))


def run() -> None:
    timing = subprocess.run([harness.BUILD / "tests/time_regroup"], check=True, capture_output=True)
    harness.header("people", "first grouping, CPU s", "after a third have moved, CPU s")
    harness.row("100,000", *map(float, timing.stdout.split()))

    harness.header("input", "method", *RATES)
    with harness.scratch() as folder:
        harness.trajveil("simulate", "-o", folder / "city", "--people", 3000, "--days", 3)
        attack_rows("simulated city", folder / "city/points.csv", folder / "city/places.csv")
    attack_rows("sf-cabs-3days", harness.unpacked("sf-cabs-3days"), harness.shared("data/sf-places.csv"))
