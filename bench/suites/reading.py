"""Reading, beside pyarrow: time and memory for rows in any order and shape, Parquet, and many small files."""

from functools import partial
from pathlib import Path

import pyarrow.csv
import pyarrow.parquet

from bench.harness import Cost, cached, cost_of_call, header, row, side_by_side, trajveil
from bench.inputs import ROWS, large_csv

SMALL_FILES = 20_000
PARTS = 200


def pyarrow_reads(path: Path) -> Cost:
    return cost_of_call(lambda: pyarrow.csv.read_csv(path))


def shapes() -> None:
    header(
        "10M rows", "inspect, s", "pyarrow, s", "ratio", "ratio of CPU", "on one thread, s", "bytes a point"
    )
    for name, path in [
        ("10,000 people, by person", large_csv("person")),
        ("10,000 people, by time", large_csv("time")),
        ("10,000 people, shuffled", large_csv("shuffled")),
        ("200,000 trips, by time", large_csv("time", trips=True)),
        ("ids of 36 characters, by time", large_csv("time", long_ids=True)),
        ("a million people, by person", large_csv("person", people=1_000_000)),
        ("a million people, by time", large_csv("time", people=1_000_000)),
        ("one person, shuffled", large_csv("shuffled", people=1)),
    ]:
        ours, theirs, alone = side_by_side(
            partial(trajveil, "inspect", path),
            partial(pyarrow_reads, path),
            partial(trajveil, "inspect", path, "--threads", 1),
            runs=3,
        )
        ratios = ours.wall / theirs.wall, ours.cpu / theirs.cpu
        row(name, ours.wall, theirs.wall, *ratios, alone.wall, ours.megabytes * 1e6 / ROWS)


def parquet() -> None:
    header("10M rows", "Parquet, s", "CSV, s", "ratio")
    for order in "person", "time":
        text = large_csv(order)
        columns = cached(f"{text.stem}.parquet", partial(write_parquet, text))
        ours, plain = side_by_side(partial(trajveil, "inspect", columns), partial(trajveil, "inspect", text))
        row(f"by {order}", ours.wall, plain.wall, ours.wall / plain.wall)
    text = large_csv()
    parts = cached("parquet-parts", partial(write_parts, text))
    ours, plain = side_by_side(partial(trajveil, "inspect", parts), partial(trajveil, "inspect", text))
    row(f"by person, in {PARTS} files", ours.wall, plain.wall, ours.wall / plain.wall)


def write_parquet(text: Path, path: Path) -> None:
    pyarrow.parquet.write_table(pyarrow.csv.read_csv(text), path)


def write_parts(text: Path, folder: Path) -> None:
    table, size = pyarrow.csv.read_csv(text), ROWS // PARTS
    folder.mkdir()
    for number in range(PARTS):
        pyarrow.parquet.write_table(table.slice(number * size, size), folder / f"{number:03}.parquet")


def write_small_files(folder: Path) -> None:
    with large_csv("person").open("rb") as rows:
        names = rows.readline()
        for number in range(SMALL_FILES):
            path = folder / str(number // 100) / f"{number}.csv"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(names + b"".join(rows.readlines(5000)))


def small_inputs() -> None:
    header("input", "inspect, s", "on one thread, s")
    for name, path in [
        ("1,000 rows", large_csv(rows=1000, people=10)),
        ("20,000 files of 100 rows", cached("small-files", write_small_files)),
    ]:
        ours, alone = side_by_side(
            partial(trajveil, "inspect", path), partial(trajveil, "inspect", path, "--threads", 1)
        )
        row(name, ours.wall, alone.wall)


def run() -> None:
    shapes()
    parquet()
    small_inputs()
