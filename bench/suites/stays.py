"""Stays beside trackintel's: how far they agree, why they differ, and how long they take."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from bench import harness

ROWS = 5_000_000
MIN_STAY = pd.Timedelta(minutes=10)
USUAL_GAP = pd.Timedelta(minutes=2)
TRACKINTEL = """
import sys, warnings
import trackintel
warnings.simplefilter("ignore")
names = {"user": "user_id", "time": "tracked_at", "lat": "latitude", "lon": "longitude"}
fixes = trackintel.read_positionfixes_csv(sys.argv[1], columns=names, index_col=None, crs="EPSG:4326")
_, stays = fixes.generate_staypoints(
    dist_threshold=100, time_threshold=10, gap_threshold=1440, include_last=True
)
stays = stays.assign(lat=stays.geometry.y, lon=stays.geometry.x)
stays = stays.rename(columns={"user_id": "user", "started_at": "start", "finished_at": "end"})
stays[["user", "start", "end", "lat", "lon"]].to_csv(sys.argv[2], index=False)
"""


def trackintel(points: Path, stays: Path) -> harness.Cost:
    return harness.cost_of(
        harness.peer_python("trackintel", "trackintel==1.4.2"), "-c", TRACKINTEL, points, stays
    )


def read(path: Path, *times: str) -> pd.DataFrame:
    table = pd.read_csv(path)
    for name in times:
        table[name] = pd.to_datetime(table[name], utc=True).dt.as_unit("ms")
    return table


def last_fixes_inside(theirs: pd.DataFrame, fixes: pd.DataFrame) -> "pd.Series[pd.Timestamp]":
    """trackintel ends a stay at the first fix outside it, or at the end of the track."""
    before = pd.merge_asof(
        theirs.reset_index().sort_values("end"),
        fixes[["user", "time"]].sort_values("time"),
        left_on="end",
        right_on="time",
        by="user",
        allow_exact_matches=False,
    ).set_index("index")["time"]
    is_last = theirs["end"] == theirs["user"].map(fixes.groupby("user")["time"].max())
    return theirs["end"].where(is_last, before.sort_index())


def overlapping(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
    pairs = ours.reset_index().merge(theirs.reset_index(), on="user", suffixes=("", "_theirs"))
    pairs = pairs[(pairs["start"] < pairs["inside"]) & (pairs["start_theirs"] < pairs["end"])]
    east = (pairs["lon"] - pairs["lon_theirs"]) * np.cos(np.radians(pairs["lat"]))
    return pairs.assign(metres=111_195 * np.hypot(pairs["lat"] - pairs["lat_theirs"], east))


def kinds_of_theirs(theirs: pd.DataFrame, pairs: pd.DataFrame) -> Counter[str]:
    joined = set(pairs["index_theirs"][pairs.duplicated("index", keep=False)])
    equal = (pairs["start"] == pairs["start_theirs"]) & (pairs["end"] == pairs["inside"])
    same, found = set(pairs["index_theirs"][equal]), set(pairs["index_theirs"])

    def kind(index: object, seen: pd.Timedelta, silence: pd.Timedelta) -> str:
        if seen < MIN_STAY:
            return (
                f"seen for under 10 minutes, then {'over' if silence > USUAL_GAP else 'up to'} 2 of silence"
            )
        if index in same:
            return "the same first and last fix"
        if index in joined:
            return "joined with a neighbour"
        return "another first or last fix" if index in found else "not among ours"

    seen, silence = theirs["inside"] - theirs["start"], theirs["end"] - theirs["inside"]
    return Counter(map(kind, theirs.index, seen, silence))


def compare(points: Path, folder: Path) -> None:
    harness.trajveil("stays", points, "-o", folder / "ours.csv")
    theirs = read(
        harness.cached("trackintel-stays.csv", lambda path: trackintel(points, path)), "start", "end"
    )
    ours = read(folder / "ours.csv", "start", "end")
    theirs["inside"] = last_fixes_inside(theirs, read(points, "time"))
    pairs = overlapping(ours, theirs)
    harness.header("sf-cabs-3days", "stays")
    harness.row("trackintel", len(theirs))
    for kind, count in kinds_of_theirs(theirs, pairs).most_common():
        harness.row(f"of those: {kind}", count)
    harness.row("trajveil", len(ours))
    harness.row("of those: not among trackintel's", len(ours) - pairs["index"].nunique())
    harness.row("metres between overlapping stays, median", pairs["metres"].median())


def many_cabs(points: Path) -> Path:
    """The cabs again and again under new ids."""

    def make(path: Path) -> None:
        header, *rows = points.read_bytes().splitlines(keepends=True)
        with path.open("wb") as file:
            file.write(header)
            for copy, first in enumerate(range(0, ROWS, len(rows)), 1):
                file.writelines(b"%d0000%s" % (copy, row) for row in rows[: ROWS - first])

    return harness.cached(f"cabs-{ROWS}.csv", make)


def run() -> None:
    points = harness.unpacked("sf-cabs-3days")
    with harness.scratch() as folder:
        compare(points, folder)
        large, stays = many_cabs(points), folder / "stays.csv"
        (ours,) = harness.side_by_side(lambda: harness.trajveil("stays", large, "-o", stays), runs=3)
        theirs = trackintel(large, stays)
    harness.header("5M points", "wall s", "CPU s", "MB")
    harness.row("trajveil", ours.wall, ours.cpu, round(ours.megabytes))
    harness.row("trackintel", theirs.wall, theirs.cpu, round(theirs.megabytes))
    harness.row("ratio", theirs.wall / ours.wall, theirs.cpu / ours.cpu, theirs.megabytes / ours.megabytes)
