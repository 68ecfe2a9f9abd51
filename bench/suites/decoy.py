"""How decoy and its base method fare against two attackers, and its speed beside gzip."""

import json
import subprocess
from pathlib import Path

import pandas as pd

from bench import harness
from bench.decoy_attacks import replay_hit_rate, sightings, split_trips

OURS: list[Path | str] = [harness.TRAJVEIL, "decoy"]
BASE: list[Path | str] = [harness.BUILD / "tests/base_decoy"]
FIGURES = ["chance", "best_rule", "classifier", "covered", "fidelity_m", "separation_m", "copied"]


def hide(
    program: list[Path | str], trips: Path, history: Path, out: Path, *options: object
) -> tuple[Path, Path]:
    """The release and its answers. Releases in one folder share their frozen sets."""
    out.mkdir(exist_ok=True)
    release, answers = out / trips.stem, out / f"{trips.stem}.csv"
    command = [*program, trips, "--history", history, "-o", release, "--answers", answers, *options]
    subprocess.run([*map(str, command), "--state", out / "state", "-q"], check=True, capture_output=True)
    return release, answers


def attack_row(name: str, program: list[Path | str], trips: Path, history: Path, *options: object) -> None:
    with harness.scratch() as folder:
        release, answers = hide(program, trips, history, folder, *options)
        figures = harness.score("attack_decoys.py", trips, history, release / "sets.csv", answers)
        harness.row(name, len(pd.read_csv(answers)), *(figures[figure] for figure in FIGURES))


def commuters(folder: Path) -> Path:
    """The trips of a small simulated city, cut at its stays."""
    if (folder / "commuters.csv").exists():
        return folder / "commuters.csv"
    harness.trajveil("simulate", "-o", folder / "town", "--people", 150, "--days", 20)
    harness.trajveil("stays", folder / "town/points.csv", "-o", folder / "stays.csv")
    points = pd.read_csv(folder / "town/points.csv", parse_dates=["time"]).sort_values("time")
    stays = pd.read_csv(folder / "stays.csv", parse_dates=["start", "end"])
    ways = stays[["user", "end"]].assign(trip=stays.index, arrival=stays.groupby("user")["start"].shift(-1))
    points = pd.merge_asof(points, ways.sort_values("end"), left_on="time", right_on="end", by="user")
    points = points[points["time"] <= points["arrival"]].astype({"trip": int})
    points[["user", "trip", "time", "lat", "lon"]].to_csv(folder / "commuters.csv", index=False)
    return folder / "commuters.csv"


def attack_rows(folder: Path) -> None:
    trips, history = harness.unpacked("sf-trips-2k"), harness.unpacked("sf-trips-100k")
    places = ["--places", harness.shared("data/sf-places.csv")]
    harness.header("trips", "sets", *FIGURES)
    attack_row("San Francisco", OURS, trips, history, *places)
    attack_row("the same, base method", BASE, trips, history)
    # The attacker's work grows with the square of k.
    for k, share in [(2, 1.0), (10, 0.5), (20, 0.25)]:
        (some,) = split_trips(trips, folder, [share])
        attack_row(f"San Francisco, k = {k}", OURS, some, history, "-k", k, *places)
    for name, source in [
        ("Porto", harness.unpacked("porto-trips")),
        ("New York ships", harness.unpacked("ny-harbor-ships")),
        ("150 simulated people", commuters(folder)),
    ]:
        later, earlier = split_trips(source, folder, [0.25, 0.75])
        attack_row(name, OURS, later, earlier)


def replay_rows(folder: Path) -> None:
    harness.header("method", "replay", "by time of day", "receipt: typical", "receipt: worst", "sets")
    fares, few = harness.unpacked("sf-trips-100k"), commuters(folder)
    for name, program, source, shares in [
        ("decoy", OURS, fares, [0.2, 0.7, 0.1]),
        ("base", BASE, fares, [0.2, 0.7, 0.1]),
        ("150 people, their own trips", OURS, few, [0.5, 0.35, 0.15]),
    ]:
        history, replayed, target = split_trips(source, folder, shares)
        learnt = sightings(*hide(program, replayed, history, folder / name))
        release, answers = hide(program, target, history, folder / name)
        promise = json.loads((release / "receipt.json").read_text())["guarantee"]
        asked = sightings(release, answers)
        rates = replay_hit_rate(learnt, asked), replay_hit_rate(learnt, asked, by_hour=True)
        chances = promise["typical_chance"], promise.get("worst_chance", "")
        harness.row(name, *rates, *chances, asked["set"].nunique())


def speed_rows(folder: Path) -> None:
    trips, history = harness.unpacked("sf-trips-2k"), harness.unpacked("sf-trips-100k")
    (one,) = split_trips(trips, folder, [0.0004])
    places = harness.shared("data/sf-places.csv")

    def decoy(some: Path, *options: object) -> harness.Cost:
        return harness.trajveil("decoy", some, "-o", folder / "timed", "--force", *options)

    frozen = ["--state", folder / "frozen"]
    decoy(trips, "--history", history, "--places", places, *frozen)
    gzip, first, alone, many, single = harness.side_by_side(
        lambda: harness.cost_of("gzip", "-6", "-c", history),
        lambda: decoy(trips, "--history", history, "--places", places),
        lambda: decoy(trips, "--history", history, "--places", places, "--threads", 1),
        lambda: decoy(trips, *frozen),
        lambda: decoy(one, *frozen),
        runs=3,
    )
    harness.header("run", "wall s", "CPU s", "CPU over gzip's")
    for name, cost in [
        ("gzip -6 of the history", gzip),
        ("first run", first),
        ("first run, one thread", alone),
        ("frozen, 2,000 trips", many),
        ("frozen, one trip", single),
    ]:
        harness.row(name, cost.wall, cost.cpu, cost.cpu / gzip.cpu)
    print(f"\nEach further trip: {(many.wall - single.wall) / 1999 * 1000:.3f} ms")


def run() -> None:
    with harness.scratch() as folder:
        speed_rows(folder)
        attack_rows(folder)
        replay_rows(folder)
