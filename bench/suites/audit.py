"""The audit beside scikit-mobility and beside inspect, and its verdicts on private releases."""

import io
import json
import subprocess
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow.compute as pc
import pyarrow.csv

from bench import harness, inputs

PEOPLE = 100
RUNS = 20
# Its attacks on home and work and on location and time do not follow their definitions.
SKMOB_ATTACKS = {
    "location": "LocationAttack",
    "location_sequence": "LocationSequenceAttack",
    "unique_location": "UniqueLocationAttack",
    "frequency": "LocationFrequencyAttack",
    "probability": "LocationProbabilityAttack",
    "proportion": "LocationProportionAttack",
}
SKMOB = """
import sys, time
import pandas, skmob
from skmob.privacy import attacks
rows = pandas.read_csv(sys.argv[1], parse_dates=["time"])
points = skmob.TrajDataFrame(rows, latitude="lat", longitude="lon", datetime="time", user_id="user")
start = time.perf_counter()
risks = getattr(attacks, sys.argv[2])(knowledge_length=2).assess_risk(points)
print(risks.assign(seconds=time.perf_counter() - start).to_csv(index=False))
"""


def check_ins(people: int, each: int | None = None, decimals: int = 6) -> Path:
    def make(path: Path) -> None:
        rows = pd.read_csv(harness.unpacked("gowalla-checkins"))[["user", "time", "lat", "lon"]]
        rows = rows[rows["user"].isin(rows["user"].unique()[:people])].drop_duplicates(["user", "time"])
        rows.groupby("user").head(each or len(rows)).round(decimals).to_csv(path, index=False)

    return harness.cached(f"audit-check-ins-{people}-{each}-{decimals}.csv", make)


def their_risks(points: Path, attack: str) -> pd.DataFrame:
    python = harness.peer_python("skmob", "scikit-mobility==1.3.1", "numpy<2", "shapely<2", "setuptools<80")
    run = subprocess.run(
        [python, "-c", SKMOB, points, SKMOB_ATTACKS[attack]], check=True, capture_output=True
    )
    return pd.read_csv(io.BytesIO(run.stdout), index_col="uid")


def our_risks(points: Path) -> tuple[pd.DataFrame, float]:
    """With the seconds of the whole command: start, reading, all eight attacks and the rest of the audit."""
    with harness.scratch() as folder:
        options = ["--cell", "0m", "--per-person", folder / "risks.csv"]
        (cost,) = harness.side_by_side(lambda: harness.trajveil("audit", points, *options))
        return pd.read_csv(folder / "risks.csv", index_col="user"), cost.wall


def count_equal(ours: pd.DataFrame, theirs: pd.DataFrame, attack: str) -> str:
    return f"{((ours[attack] - theirs['risk']).abs() < 1e-6).sum()} of {len(ours)}"


def beside_skmob() -> None:
    points = check_ins(PEOPLE)
    theirs, (ours, seconds) = their_risks(points, "location"), our_risks(points)
    their_seconds = theirs["seconds"].iloc[0]
    harness.header("location attack", "scikit-mobility, s", "whole audit, s", "times as fast", "equal risks")
    equal = count_equal(ours, theirs, "location")
    harness.row(f"{PEOPLE} people", their_seconds, seconds, round(their_seconds / seconds), equal)

    points = check_ins(15, each=5, decimals=0)
    ours, _ = our_risks(points)
    harness.header("attack", "equal risks", "risks below 1")
    for attack in SKMOB_ATTACKS:
        harness.row(attack, count_equal(ours, their_risks(points, attack), attack), (ours[attack] < 1).sum())


def audit(points: Path, *options: object) -> harness.Cost:
    """Exit 3 is a verdict, and no failure."""
    return harness.cost_of(
        "sh", "-c", '"$@" 2>/dev/null || [ $? = 3 ]', "sh", harness.TRAJVEIL, "audit", points, *options
    )


def rounded_copy(points: Path) -> Path:
    def make(path: Path) -> None:
        table = pyarrow.csv.read_csv(points)
        for name in ("lat", "lon"):
            table = table.set_column(table.column_names.index(name), name, pc.round(table[name], 3))
        pyarrow.csv.write_csv(table, path)

    return harness.cached(f"rounded-{points.name}", make)


def beside_inspect() -> None:
    points = inputs.large_csv()
    with harness.scratch() as folder:
        harness.trajveil("publish", points, "-o", folder / "routes")
        cases: dict[str, list[object]] = {
            "the input alone": [],
            "with a release of publish": ["--release", folder / "routes"],
            "with a rounded copy of all 10M points": ["--release", rounded_copy(points)],
            "with --per-person": ["--per-person", folder / "people.csv"],
        }
        harness.header("audit of 10M points", "s", "inspect, s", "times as long", "MB")
        rows = [(name, points, options) for name, options in cases.items()]
        for name, source, options in [*rows, ("of a million people", inputs.large_csv(people=10**6), [])]:
            ours, reading = harness.side_by_side(
                partial(audit, source, "-o", folder / "audit.html", *options),
                partial(harness.trajveil, "inspect", source),
                runs=3,
            )
            harness.row(name, ours.wall, reading.wall, ours.wall / reading.wall, round(ours.megabytes))


def verdict_on_new_release(points: Path, mechanism: str) -> str:
    with harness.scratch() as folder:
        harness.trajveil(mechanism, points, "-o", folder / "release")
        command = [harness.TRAJVEIL, "audit", points, "--release", folder / "release", "--json"]
        run = subprocess.run(list(map(str, command)), capture_output=True, check=False)
        return str(json.loads(run.stdout)["release"]["verdict"])


def false_alarms() -> None:
    points = harness.unpacked("sf-trips-20k")
    harness.header("release of sf-trips-20k", "verdict ok")
    for mechanism in ("publish", "synth", "flows"):
        verdicts = [verdict_on_new_release(points, mechanism) for _ in range(RUNS)]
        harness.row(mechanism, f"{verdicts.count('ok')} of {RUNS}")


def run() -> None:
    beside_inspect()
    beside_skmob()
    false_alarms()
