"""How far mask moves places, what averaging gains, and its speed beside privkit and on awkward inputs."""

import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bench import harness, inputs

ROWS = 1_000_000
METRES_PER_DEGREE = 111_195
# Importing privkit loads TensorFlow and writes to the home folder, so the clock starts after that.
PRIVKIT = """
import os, sys, time
os.environ["HOME"] = os.getcwd()
import privkit
wall, cpu = time.perf_counter(), time.process_time()
data = privkit.LocationData()
data.load_data(sys.argv[1], user_id="user", datetime="time", latitude="lat", longitude="lon")
privkit.PlanarLaplace(epsilon=1 / 200).execute(data).data.to_csv("masked.csv", index=False)
print(time.perf_counter() - wall, time.process_time() - cpu)
"""


def check_ins(name: str, user: NDArray[Any], seconds: NDArray[Any], metres: NDArray[Any]) -> Path:
    lat, lon = (inputs.CENTRE + metres / METRES_PER_DEGREE).round(6).T
    columns = {"user": user, "time": inputs.MONDAY + seconds, "lat": lat, "lon": lon}
    return harness.cached(f"mask-{name}.csv", lambda path: inputs.write(path, columns, "person", False))


def many_gowallas() -> Path:
    """The check-ins again and again, under new ids and a degree further east each time."""

    def make(path: Path) -> None:
        one = pd.read_csv(harness.unpacked("gowalla-checkins"))
        copies = [
            one.assign(user=one["user"] + 1000 * copy, lon=((one["lon"] + copy + 180) % 360 - 180).round(7))
            for copy in range(ROWS // len(one) + 1)
        ]
        pd.concat(copies).head(ROWS).to_csv(path, index=False)

    return harness.cached(f"gowalla-{ROWS}.csv", make)


def ours(points: Path, *options: object) -> harness.Cost:
    with harness.scratch() as folder:
        return harness.trajveil("mask", points, "-o", folder / "masked", *options)


def shifts(points: Path, *options: object) -> pd.DataFrame:
    """The answers, with each row's shift in metres."""
    with harness.scratch() as folder:
        harness.trajveil("mask", points, "-o", folder / "masked", "--answers", folder / "true.csv", *options)
        true, masked = pd.read_csv(folder / "true.csv"), pd.read_csv(folder / "masked/visits.csv")
    north = (masked["lat"] - true["lat"]) * METRES_PER_DEGREE
    degrees_east = (masked["lon"] - true["lon"] + 180) % 360 - 180
    east = degrees_east * METRES_PER_DEGREE * np.cos(np.radians(true["lat"]))
    return true.assign(north=north, east=east, metres=np.hypot(north, east), place=masked["place"])


def strangers_row(name: str, lat: float, lon: float) -> None:
    with harness.scratch() as folder:
        crowd = pd.DataFrame({"user": range(20_000), "time": inputs.MONDAY, "lat": lat, "lon": lon})
        crowd.to_csv(folder / "crowd.csv", index=False)
        (folder / "friends.csv").write_text("user_a,user_b\n0,1\n")
        rows = shifts(folder / "crowd.csv", "--friends", folder / "friends.csv")
    harness.row(name, round(rows["metres"].mean()), rows["north"].abs().mean() / rows["east"].abs().mean())


def gowalla_row(name: str, *options: object) -> None:
    points = harness.unpacked("gowalla-checkins")
    rows = shifts(points, *options)
    shift = rows.drop_duplicates(["user", "place"]).groupby("shared")["metres"].mean()
    guests = rows.merge(pd.read_csv(points)[["user", "time", "venue"]]).drop_duplicates(["user", "venue"])
    venues = guests[guests.groupby("venue")["user"].transform("size") >= 50].groupby("venue")
    miss = np.hypot(venues["north"].mean(), venues["east"].mean())
    harness.row(name, round(shift[0]), round(shift[1]), round(np.median(miss)), len(miss))


def privkit(points: Path) -> harness.Cost:
    python = harness.peer_python("privkit", "privkit==0.5.1", "open3d==0.19.0")
    with harness.scratch() as folder:
        done = subprocess.run([python, "-c", PRIVKIT, points], cwd=folder, check=True, capture_output=True)
    wall, cpu = done.stdout.split()[-2:]
    return harness.Cost(float(wall), float(cpu))


def speed_rows(name: str, points: Path) -> None:
    (mine,) = harness.side_by_side(lambda: ours(points), runs=3)
    theirs = privkit(points)
    harness.row(
        name, mine.wall, mine.cpu, theirs.wall, theirs.cpu, theirs.wall / mine.wall, theirs.cpu / mine.cpu
    )


def awkward_rows() -> None:
    rng, row = np.random.default_rng(1), np.arange(ROWS)
    jitter = rng.normal(0, 10, (ROWS, 2))
    star = "".join(f"0,{friend}\n" for friend in range(1, 5001))
    friends = harness.cached("mask-star.csv", lambda path: path.write_text(f"user_a,user_b\n{star}"))
    crowd = check_ins("crowd", row[:100_000], row[:100_000], jitter[:100_000])
    spread = np.tile(rng.uniform(-3e4, 3e4, (5000, 2)), (2, 1))
    popular = check_ins("popular", np.maximum(row[:10_000] - 4999, 0), 3600 * row[:10_000], spread)
    cases: dict[str, list[Any]] = {
        "100,000 people at one place": [crowd],
        "the same, one of them with 5,000 friends": [crowd, "--friends", friends],
        "one person who meets 5,000 friends at 5,000 places": [popular, "--friends", friends],
        "a device parked for a million fixes": [check_ins("parked", 0 * row, row, jitter)],
    }
    for name, arguments in cases.items():
        harness.row(name, ours(*arguments).cpu)


def run() -> None:
    harness.header("20,000 strangers", "mean shift m", "north-south over east-west")
    strangers_row("on the equator", 0, 30)
    strangers_row("at 80° north", 80, 30)
    strangers_row("on the antimeridian", -17, 180)

    harness.header("input", "CPU s")
    awkward_rows()

    harness.header(
        "1M check-ins", "wall s", "CPU s", "privkit wall s", "privkit CPU s", "wall ratio", "CPU ratio"
    )
    row, scattered = np.arange(ROWS), np.random.default_rng(1).normal(0, 20_000, (ROWS, 2))
    speed_rows("each at a new place", check_ins("scattered", row // 100, 7200 * (row % 100), scattered))
    speed_rows("Gowalla, repeated", many_gowallas())

    harness.header("Gowalla", "shift m, alone", "shift m, shared", "miss m of a venue's mean", "venues")
    gowalla_row("with friends", "--friends", harness.shared("data/gowalla-friends.csv"))
    gowalla_row("everyone a friend")
