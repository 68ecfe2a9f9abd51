"""The error of `flows` beside PipelineDP's, how its intervals hold, and its time beside `inspect`."""

import itertools
import json
import statistics
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from bench import harness
from bench.flow_errors import judge, read_flows, trips_between
from bench.inputs import CENTRE, DAY, MONDAY, write

RUNS = 3
PEER = harness.ROOT / "bench/peers/pipeline_dp_flows.py"
PEER_NOISES, PEER_PAIRS, PEER_REPEATS = ["laplace", "gaussian"], [2, 8, 32, 96, 128], [1, 3, 8]
TRIPS, PEOPLE = 10_000_000, 200_000
ZONE_ROWS, ZONE_COLUMNS, ZONE_DEGREES, STEPS_IN_A_SIDE = 40, 50, 0.006, 8


def accuracy_row(data: str, unit: str, *options: object) -> None:
    points, runs = harness.unpacked(data), []
    for _ in range(RUNS):
        with harness.scratch() as folder:
            harness.trajveil("flows", points, "-o", folder / "out", "--unit", unit, *options)
            runs.append(
                judge(read_flows(folder / "out"), trips_between(points, folder / "out/zones.geojson"))
            )
    figures = harness.medians(runs)
    shown = " ".join(option.name if isinstance(option, Path) else str(option) for option in options)
    harness.row(
        data, unit, shown, figures["error"], figures["rows"], figures["covered"], round(figures["width"])
    )


def tuned_afterwards(flows: pd.DataFrame, trips: pd.DataFrame) -> float:
    """The error after dropping small counts and scaling the rest, both as the true table makes best."""
    true = flows.merge(
        trips.groupby(["origin", "destination"]).size().rename("true").reset_index(), how="left"
    )
    ranked = true.fillna(0).sort_values("count", ascending=False)
    noisy, exact = ranked["count"].to_numpy(), ranked.true.to_numpy()
    gains = [
        np.cumsum(exact - np.abs(scale * noisy - exact)).max(initial=0) for scale in np.geomspace(1, 64, 61)
    ]
    return float(1 - max(gains) / len(trips))


def peer_error(folder: Path, trips: pd.DataFrame, zones: list[str], bounds: tuple[str, int, int]) -> float:
    command = [harness.peer_python("pipeline-dp", "pipeline-dp==0.3.1"), PEER, folder / "trips.csv"]
    subprocess.run([*command, folder / "flows.csv", *map(str, bounds), *zones], check=True)
    flows = read_flows(folder)
    return tuned_afterwards(flows, trips) if zones else judge(flows, trips)["error"]


def peer_rows(points: Path, zones: Path) -> None:
    trips = trips_between(points, zones)
    ids = [str(feature["properties"]["id"]) for feature in json.loads(zones.read_text())["features"]]
    harness.header("PipelineDP, by person", "best noise, pairs and repeats", "error")
    with harness.scratch() as folder:
        trips.to_csv(folder / "trips.csv", index=False)
        for name, public in [("its own choice of rows", []), ("all rows, then cut and scaled", ids)]:
            error = partial(peer_error, folder, trips, public)
            best = min(itertools.product(PEER_NOISES, PEER_PAIRS, PEER_REPEATS), key=error)
            harness.row(name, ", ".join(map(str, best)), statistics.median(error(best) for _ in range(RUNS)))


def write_zones(path: Path) -> None:
    """A bent grid, so that no border is straight."""

    def corner(x: float, y: float) -> list[float]:
        east, north = x - ZONE_COLUMNS / 2 + 0.3 * np.sin(y), y - ZONE_ROWS / 2 + 0.3 * np.sin(1.3 * x)
        return [round(CENTRE[1] + east * ZONE_DEGREES, 6), round(CENTRE[0] + north * ZONE_DEGREES, 6)]

    steps = np.arange(STEPS_IN_A_SIDE) / STEPS_IN_A_SIDE
    square = [(s, 0) for s in steps] + [(1, s) for s in steps] + [(1 - s, 1) for s in steps]
    square += [(0, 1 - s) for s in steps] + [(0, 0)]
    features = [
        {
            "type": "Feature",
            "id": f"{x}-{y}",
            "geometry": {"type": "Polygon", "coordinates": [[corner(x + dx, y + dy) for dx, dy in square]]},
        }
        for y, x in itertools.product(range(ZONE_ROWS), range(ZONE_COLUMNS))
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))


def write_trips(path: Path) -> None:
    """The two ends of each trip: from near home to somewhere a few zones away, over a month."""
    rng = np.random.default_rng(1)
    user = np.repeat(np.arange(PEOPLE), TRIPS // PEOPLE)
    start = (CENTRE + rng.normal(0, 0.045, (PEOPLE, 2)))[user] + rng.normal(0, 0.01, (TRIPS, 2))
    end = start + rng.laplace(0, 0.015, (TRIPS, 2))
    time = MONDAY + rng.integers(30, size=TRIPS) * DAY + rng.normal(DAY / 2, DAY / 6, TRIPS).astype(np.int64)
    lat, lon = np.hstack([start, end]).round(6).reshape(-1, 2).T
    ids = {"user": np.repeat(user, 2), "trip": np.repeat(np.arange(TRIPS), 2)}
    times = np.column_stack([time, time + 600]).ravel()
    write(path, {**ids, "time": times, "lat": lat, "lon": lon}, "person", long_ids=False)


def speed_rows() -> None:
    trips = harness.cached("trip-ends-10m.csv", write_trips)
    zones = harness.cached("od-zones-2000.geojson", write_zones)
    with harness.scratch() as folder:
        flows = partial(harness.trajveil, "flows", trips, "-o", folder / "out", "--force", "--zones", zones)
        contenders = {
            "inspect": partial(harness.trajveil, "inspect", trips),
            "flows by hour, unit person": partial(flows, "--by", "hour"),
            "flows by hour, unit trip": partial(flows, "--by", "hour", "--unit", "trip"),
            "flows by hour, weekday and month, unit trip": partial(
                flows, "--by", "hour,weekday,month", "--unit", "trip"
            ),
        }
        costs = harness.side_by_side(*contenders.values(), runs=RUNS)
    harness.header("10M trips, 2,000 zones", "seconds", "times inspect", "MB")
    for name, cost in zip(contenders, costs, strict=True):
        harness.row(name, cost.wall, cost.wall / costs[0].wall, round(cost.megabytes))


def run() -> None:
    speed_rows()
    zones = harness.shared("data/sf-zones.geojson")
    harness.header("input", "unit", "options", "error", "rows", "intervals that hold", "median width")
    for unit in ["person", "trip"]:
        accuracy_row("sf-trips-100k", unit, "--zones", zones)
        accuracy_row("sf-trips-100k", unit, "--zones", zones, "--by", "hour")
    accuracy_row("porto-trips", "trip", "--cell", "1km")
    peer_rows(harness.unpacked("sf-trips-100k"), zones)
