"""Writing GPX, GeoJSON and Moving Features JSON."""

import csv
import json
from datetime import datetime
from xml.etree import ElementTree

import pytest
from test_formats import put, rows_of, run

POINTS = """user,trip,time,lat,lon
"a ""b"" <&> \\ é",1,2024-01-01T00:00:00.250Z,52.5,13.4
"a ""b"" <&> \\ é",1,2024-01-01T00:00:01Z,-52.000001,-179.999999
"a ""b"" <&> \\ é",2,2024-01-01T00:00:02Z,0,0
007,1,2024-01-01T00:00:00.250Z,1,2
007,1,2024-01-01T00:00:03Z,1,3
"""
NAMES = ["out.gpx", "out.geojson", "out.mfjson", "out.mf.json"]


def fix(time, lat, lon):
    return datetime.fromisoformat(time.replace("/", "-")), round(float(lat), 6), round(float(lon), 6)


def seen_by_gdal(path, layer="track_points"):
    if path.suffix == ".gpx":
        table = run("ogr2ogr", "-f", "CSV", "/vsistdout/", path, layer, "-lco", "GEOMETRY=AS_XY")
        return sorted(fix(row["time"], row["Y"], row["X"]) for row in csv.DictReader(table.splitlines()))
    fixes = []
    for feature in json.loads(run("ogr2ogr", "-f", "GeoJSON", "/vsistdout/", path))["features"]:
        values, shape = feature["properties"], feature["geometry"]
        times = values.get("datetimes") or values.get("times") or [values["time"]]
        places = [shape["coordinates"]] if shape["type"] == "Point" else shape["coordinates"]
        fixes += [fix(time, lat, lon) for time, (lon, lat) in zip(times, places, strict=True)]
    return sorted(fixes)


def seen_in(rows):
    return sorted(fix(row["time"], row["lat"], row["lon"]) for row in rows)


@pytest.mark.parametrize("name", NAMES)
def test_we_and_gdal_read_back_the_same_points(trajveil, tmp_path, name):
    rows = rows_of(trajveil, put(tmp_path, "in.csv", POINTS))
    trajveil("convert", "in.csv", "-o", name)
    assert rows_of(trajveil, name) == rows
    assert seen_by_gdal(tmp_path / name) == seen_in(rows)


@pytest.mark.parametrize("name", NAMES[:3])
def test_a_long_track_and_trips_of_nobody_come_back(trajveil, tmp_path, name):
    rows = "".join(f"{i // 100_001},{1_700_000_000 + i},1.5,{i / 1e4}\n" for i in range(100_004))
    trajveil("convert", put(tmp_path, "in.csv", "trip,time,lat,lon\n" + rows), "-o", name)
    same = trajveil("convert", name, "-o", "-").stdout == trajveil("convert", "in.csv", "-o", "-").stdout
    assert same


@pytest.mark.parametrize("name", NAMES[:3])
def test_ids_that_are_not_text_stay_apart(trajveil, tmp_path, name):
    rows = b"".join(
        b"%s,1700000000,1,2\n" % user for user in (b"M\xfcller", b"M\xf6ller", b"a\x01b", b"a\x02b")
    )
    trajveil("convert", put(tmp_path, "in.csv", b"user,time,lat,lon\n" + rows), "-o", name)
    (ElementTree.fromstring if name.endswith(".gpx") else json.loads)((tmp_path / name).read_bytes())
    assert trajveil.json("inspect", name)["people"] == 4


def test_moving_features_have_one_of_the_two_standard_forms(trajveil, tmp_path):
    trajveil("convert", put(tmp_path, "in.csv", POINTS), "-o", "out.mfjson")
    line, _, lone = json.loads((tmp_path / "out.mfjson").read_text())["features"]
    assert line["geometry"] == {"type": "LineString", "coordinates": [[2, 1], [3, 1]]}
    assert line["properties"]["datetimes"] == ["2024-01-01T00:00:00.250Z", "2024-01-01T00:00:03Z"]
    assert lone["temporalGeometry"] == {
        "type": "MovingPoint",
        "interpolation": "Discrete",
        "datetimes": ["2024-01-01T00:00:02Z"],
        "coordinates": [[0, 0]],
    }


@pytest.fixture
def town(trajveil, tmp_path):
    trajveil("simulate", "-o", "town", "--people", 200, "--days", 2, "--seed", 1)
    return tmp_path / "town/points.csv"


@pytest.mark.parametrize(
    ("command", "stem", "layer"),
    [
        (["mask"], "visits", "waypoints"),
        (["synth", "--epsilon", 10, "--unit", "trip"], "trips", "track_points"),
    ],
)
def test_a_release_in_further_formats(trajveil, tmp_path, town, command, stem, layer):
    trajveil(*command, town, "-o", "out", "--write", "geojson,gpx,mfjson,gpx")
    listed = json.loads((tmp_path / "out/receipt.json").read_text())["files"]
    assert sorted(listed) == sorted(path.name for path in (tmp_path / "out").iterdir())
    rows = list(csv.DictReader((tmp_path / f"out/{stem}.csv").read_text().splitlines()))
    assert rows
    for ending in ("geojson", "gpx", "mf.json"):
        assert seen_by_gdal(tmp_path / f"out/{stem}.{ending}", layer) == seen_in(rows)


TRIPS = ["--epsilon", 10, "--unit", "trip"]


@pytest.mark.parametrize(
    ("command", "stem", "expected"),
    [
        (["publish", *TRIPS], "routes", lambda row: (row["route"], f"2001-01-01T{row['time']}:00Z")),
        (
            ["decoy", "--history", "town/points.csv"],
            "sets",
            lambda row: ("{set}-{member}".format(**row), row["time"]),
        ),
        (["mask"], "visits", lambda row: (row["user"], row["time"])),
    ],
    ids=["publish", "decoy", "mask"],
)
def test_a_release_is_read_back_alike_from_each_format(trajveil, tmp_path, town, command, stem, expected):
    trajveil(*command, town, "-o", "out", "--write", "geojson,gpx,mfjson,parquet")
    written = csv.DictReader((tmp_path / f"out/{stem}.csv").read_text().splitlines())
    rows = {(*expected(row), row["lat"], row["lon"]) for row in written if row["lat"]}
    assert len({row[0] for row in rows}) > 3
    for ending in ("csv", "geojson", "gpx", "mf.json", "parquet"):
        found = rows_of(trajveil, f"out/{stem}.{ending}", "--strict")
        assert ("user" in found[0]) == (stem == "visits")
        read = {tuple(row.values()) for row in found}
        assert not read - rows, ending
        # Two visits may begin in one hour, and are then repeats.
        assert not {row[:2] for row in rows} - {row[:2] for row in read}, ending


@pytest.mark.parametrize(("command", "formats"), [("synth", "gpx,shp"), ("flows", "gpx")])
def test_a_format_that_cannot_be_written_spends_nothing(trajveil, tmp_path, town, command, formats):
    assert "--write" in trajveil(command, town, "-o", "out", "--write", formats, code=2).stderr
    assert not trajveil.state.exists()
    assert not (tmp_path / "out").exists()
