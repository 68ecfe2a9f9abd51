"""Large inputs that the suites share. Each is written once and then kept in the cache."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from bench.harness import cached

ROWS = 10_000_000
MONDAY = 1_772_409_600  # 2026-03-02
DAY = 86_400
CENTRE = np.array([37.76, -122.43])
CITY_SPREAD = np.array([0.03, 0.035])
GPS_ERROR = 5e-5  # in degrees
FIXES_PER_TRIP = 50
SECONDS_PER_FIX = 30
ZULU, NOTHING, ID_START = pa.scalar("Z"), pa.scalar(""), pa.scalar("3f2b8c1e-9d47-4a6b-b1c0-")

Columns = dict[str, NDArray[Any]]


def commuters(rows: int, people: int) -> Columns:
    """People who cross a grid of streets between home and one of a few centres, in the rush hours."""
    rng = np.random.default_rng(1)
    each = rows // people
    person, nth = np.divmod(np.arange(each * people), each)
    trip, fix = np.divmod(nth, FIXES_PER_TRIP)
    day, homeward = np.divmod(trip, 2)
    trips_each = int(trip.max()) + 1
    trip_number = person * trips_each + trip
    delay = np.clip(rng.normal(0, 3000, people * trips_each), -10_000, 10_000).astype(np.int64)
    time = MONDAY + day * DAY + (8 + 9 * homeward) * 3600 + delay[trip_number] + fix * SECONDS_PER_FIX

    home = (CENTRE + rng.normal(0, CITY_SPREAD, (people, 2))).round(2)
    centres = (CENTRE + rng.normal(0, CITY_SPREAD / 2, (12, 2))).round(2)
    way = centres[rng.integers(len(centres), size=people)] - home
    progress = np.abs(homeward - fix / (FIXES_PER_TRIP - 1))
    columns: Columns = {"user": person + 1, "trip": trip_number + 1, "time": time}
    for axis, name in enumerate(["lat", "lon"]):
        along = np.clip(2 * progress - axis, 0, 1)
        degrees = home[person, axis] + along * way[person, axis] + rng.normal(0, GPS_ERROR, len(person))
        columns[name] = degrees.round(6)
    return columns


def write(path: Path, columns: Columns, order: str, long_ids: bool) -> None:
    table = pa.table(columns)
    if order == "time":
        table = table.take(np.argsort(columns["time"], kind="stable"))
    elif order == "shuffled":
        table = table.take(np.random.default_rng(2).permutation(len(table)))
    with path.open("wb") as file:
        file.write(",".join(columns).encode() + b"\n")
        for batch in table.to_batches(1_000_000):
            texts = dict(zip(columns, batch.columns, strict=True))
            clock = texts["time"].cast(pa.timestamp("s")).cast(pa.string())
            texts["time"] = pc.binary_join_element_wise(pc.replace_substring(clock, " ", "T"), ZULU, NOTHING)
            if long_ids:
                number = pc.utf8_lpad(texts["user"].cast(pa.string()), 12, "0")
                texts["user"] = pc.binary_join_element_wise(ID_START, number, NOTHING)
            options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
            pyarrow.csv.write_csv(pa.table(texts), file, options)


def large_csv(
    order: str = "person",
    *,
    rows: int = ROWS,
    people: int = 10_000,
    trips: bool = False,
    long_ids: bool = False,
) -> Path:
    """Fixes of commuters, in order of "person" or of "time", or "shuffled"."""

    def make(path: Path) -> None:
        columns = commuters(rows, people)
        if people == 1:  # a fix each second, since so many commutes would take centuries
            columns["time"] = MONDAY + np.arange(rows)
        if not trips:
            del columns["trip"]
        write(path, columns, order, long_ids)

    return cached(f"city-{rows}-{people}-{order}{'-trips' * trips}{'-long-ids' * long_ids}.csv", make)
