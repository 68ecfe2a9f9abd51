"""Reading GPX beside gpxpy and GDAL, a large Google export, and a folder of small tracks."""

import json
import time
from functools import partial
from pathlib import Path

from bench import harness

START = 1_400_000_000
GPX_POINTS = 200_000
SMALL_FILES, SMALL_POINTS = 20_000, 100

GPXPY = "import sys, gpxpy; assert gpxpy.parse(open(sys.argv[1])).get_track_points_no() == int(sys.argv[2])"


def iso(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def gpx(start: int, count: int) -> str:
    points = "".join(
        f'   <trkpt lat="{52 + i * 37 % 9973 / 1e5:.7f}" lon="{13 + i * 53 % 9967 / 1e5:.7f}">\n'
        f"    <ele>{30 + i % 70}.5</ele>\n    <time>{iso(start + i)}</time>\n   </trkpt>\n"
        for i in range(count)
    )
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<gpx version="1.1" creator="bench" xmlns="http://www.topografix.com/GPX/1/1">\n'
        f" <trk>\n  <trkseg>\n{points}  </trkseg>\n </trk>\n</gpx>\n"
    )


def write_records(path: Path) -> None:
    """1 GB in Google's layout, with few fields and so more fixes than a real export of that size."""
    fields = {"latitudeE7": 525121303, "longitudeE7": 134309551, "accuracy": 25, "source": "WIFI"}
    record = json.dumps({**fields, "deviceTag": 335552189, "timestamp": "DAY CLOCK"}, indent=4)
    day = ", ".join(record.replace(" CLOCK", iso(second)[10:]) for second in range(0, 86400, 30))
    with path.open("w") as file:
        for number in range(10**9 // len(day) + 1):
            file.write(", " if number else '{"locations": [')
            file.write(day.replace("DAY", iso(START + number * 86400)[:10]))
        file.write("]}\n")


def write_small_files(folder: Path) -> None:
    track = gpx(0, SMALL_POINTS)
    for number in range(SMALL_FILES):
        person, day = divmod(number, 100)
        (folder / str(person)).mkdir(parents=True, exist_ok=True)
        text = track.replace("1970-01-01", iso(START + day * 86400)[:10])
        (folder / f"{person}/{day}.gpx").write_text(text)


def compare_gpx() -> None:
    track = harness.cached("track.gpx", lambda path: path.write_text(gpx(START, GPX_POINTS)))
    contenders = {
        "trajveil": partial(harness.trajveil, "inspect", track),
        "GDAL": partial(harness.cost_of, "ogrinfo", "-ro", "-so", track, "track_points"),
        "gpxpy": partial(
            harness.cost_of, harness.peer_python("gpxpy", "gpxpy"), "-c", GPXPY, track, GPX_POINTS
        ),
    }
    costs = harness.side_by_side(*contenders.values(), runs=3)
    harness.header(f"GPX, {GPX_POINTS:,} points", "wall s", "CPU s", "MB", "times as long as ours")
    for name, cost in zip(contenders, costs, strict=True):
        harness.row(name, cost.wall, cost.cpu, round(cost.megabytes), cost.wall / costs[0].wall)


def measure_large_inputs() -> None:
    records = harness.cached("Records.json", write_records)
    folder = harness.cached("small-tracks", write_small_files)
    small = f"{SMALL_FILES:,} GPX files"
    contenders = {
        "Records.json of 1 GB": partial(harness.trajveil, "inspect", records),
        f"{small}, one thread": partial(harness.trajveil, "inspect", folder, "--threads", 1),
        f"{small}, all cores": partial(harness.trajveil, "inspect", folder),
    }
    harness.header("input", "wall s", "CPU s", "MB")
    for name, cost in zip(contenders, harness.side_by_side(*contenders.values(), runs=3), strict=True):
        harness.row(name, cost.wall, cost.cpu, round(cost.megabytes))


def run() -> None:
    compare_gpx()
    measure_large_inputs()
