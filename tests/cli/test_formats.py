"""Reading GPX, KML, FIT, JSON and the other formats of tracks."""

import csv
import gzip
import json
import resource
import shutil
import subprocess
import zipfile
from datetime import datetime
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SEEDS = ROOT / "tests/fuzz/seeds"
EXPECTED = ROOT.parent / "shared/formats/expected.tsv"
KINDS = ["gpx", "tcx", "kml", "fit", "nmea", "plt", "geojson", "google", "owntracks", "mds"]
SAMPLES = sorted(f"{kind}/{path.name}" for kind in KINDS for path in (SEEDS / kind).iterdir())
# Each sample holds these three fixes, among things that are none.
FIXES = [
    ("2024-02-29T23:59:50Z", "-33.500000", "-70.250000"),
    ("2024-03-01T00:00:05Z", "-33.625000", "-70.375000"),
    ("2024-03-01T00:00:50Z", "-33.750000", "-70.500000"),
]


def rows_of(trajveil, *arguments, **options):
    return list(csv.DictReader(trajveil("convert", *arguments, "-o", "-", **options).stdout.splitlines()))


def fixes_of(trajveil, *arguments, **options):
    return [(row["time"], row["lat"], row["lon"]) for row in rows_of(trajveil, *arguments, **options)]


def put(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def features(*pairs):
    shapes = [
        {"type": "Feature", "properties": values, "geometry": {"type": kind, "coordinates": coordinates}}
        for kind, coordinates, values in pairs
    ]
    return json.dumps({"type": "FeatureCollection", "features": shapes})


def run(*command):
    if not shutil.which(str(command[0])):
        pytest.skip(f"{command[0]} is not installed")
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True).stdout


def expected_rows():
    rows = (
        list(csv.DictReader(EXPECTED.read_text().splitlines(), delimiter="\t")) if EXPECTED.exists() else []
    )
    return [pytest.param(row, id=row["file"]) for row in rows]


@pytest.mark.parametrize("row", expected_rows())
def test_files_of_other_producers(trajveil, shared, row):
    arguments = [shared(f"formats/{row['file']}"), *row["options"].split()]
    if row["points"] == "0":
        assert any(word in trajveil("inspect", *arguments, code=1).stderr for word in ("no ", "none "))
        return
    found = trajveil.json("inspect", *arguments)
    assert int(row["points"]) <= found["points"] + found["repeats"] <= int(row["most"])
    if row["points"] != row["most"]:
        return
    for end in ("first_time", "last_time"):
        assert datetime.fromisoformat(found[end]) == datetime.fromisoformat(row[end])
    firsts = [
        (float(lat), float(lon))
        for time, lat, lon in fixes_of(trajveil, *arguments)
        if time == found["first_time"]
    ]
    assert pytest.approx((float(row["first_lat"]), float(row["first_lon"])), abs=1.5e-6) in firsts


@pytest.mark.parametrize("sample", SAMPLES)
def test_samples_by_extension_and_by_content(trajveil, sample):
    assert fixes_of(trajveil, SEEDS / sample) == FIXES
    assert fixes_of(trajveil, "-", stdin=gzip.compress((SEEDS / sample).read_bytes())) == FIXES


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_file_that_is_cut_short_is_an_error_even_in_a_folder(trajveil, tmp_path, sample):
    whole = (SEEDS / sample).read_bytes().rstrip(b"\r\n")
    put(tmp_path, "in/good.tcx", (SEEDS / "tcx/laps.tcx").read_bytes())
    for cut in (8, 20):
        put(tmp_path, f"in/{Path(sample).name}", whole[:-cut])
        assert "cut short" in trajveil("inspect", "in", code=1).stderr


def test_a_changed_byte_in_fit_is_an_error(trajveil, tmp_path):
    damaged = bytearray((SEEDS / "fit/chained.fit").read_bytes())
    damaged[-4] ^= 1
    assert "checksum" in trajveil("inspect", put(tmp_path, "a.fit", bytes(damaged)), code=1).stderr


def test_a_bad_fix_is_named_by_its_line(trajveil, tmp_path):
    point = '<trkpt lat="{}" lon="1"><time>2024-01-01T00:{:02}:{:02}Z</time></trkpt>\n'
    points = "".join(point.format(400.17 if i == 2500 else 1, i // 60, i % 60) for i in range(3000))
    rows = ",\n".join(
        json.dumps({"time": i, "lat": 400.17 if i == 2500 else 1, "lon": 1}) for i in range(3000)
    )
    for name, text in ("a.gpx", f"<gpx><trk>\n{points}</trk></gpx>"), ("a.json", f"[\n{rows}]"):
        assert (
            f"{name}, line 2502: the latitude 400.17" in trajveil("inspect", put(tmp_path, name, text)).stderr
        )
        trajveil("inspect", name, "--strict", code=1)


def test_lines_go_on_across_chunks(trajveil, tmp_path):
    head = (SEEDS / "plt/geolife.plt").read_text().splitlines()[:6]
    rows = [f"40,116,0,0,0,2009-01-01,{i // 3600:02}:{i // 60 % 60:02}:{i % 60:02}" for i in range(9000)]
    rows[8000] = "400.17" + rows[8000][2:]
    for end in ("\r\n", "\n", "\r"):
        result = trajveil("inspect", put(tmp_path, "a.plt", end.join(head + rows)), "--json")
        assert json.loads(result.stdout)["points"] == 8999
        assert "line 8007" in result.stderr


@pytest.mark.parametrize("sample", ["gpx/latin1.gpx", "plt/geolife.plt", "nmea/midnight.nmea"])
def test_formats_that_are_in_utc_ignore_options_meant_for_csv(trajveil, sample):
    assert fixes_of(trajveil, SEEDS / sample, "--tz", "Asia/Tokyo", "--time-format", "%d.%m.%Y") == FIXES


def test_encodings_of_xml(trajveil, tmp_path):
    text = (SEEDS / "gpx/latin1.gpx").read_text("cp1252")
    put(tmp_path, "wide.gpx", text.replace("windows-1252", "UTF-16").encode("utf-16"))
    for arguments in (
        [SEEDS / "gpx/latin1.gpx"],
        [SEEDS / "gpx/latin1.gpx", "--encoding", "cp1252"],
        ["wide.gpx"],
    ):
        assert {row["user"] for row in rows_of(trajveil, *arguments)} == {"Zoë"}


# ---- Who is one person ----


def test_geolife_needs_no_option(trajveil, tmp_path):
    for person in ("000", "001"):
        put(tmp_path, f"Geolife/Data/{person}/Trajectory/1.plt", (SEEDS / "plt/geolife.plt").read_bytes())
    put(tmp_path, "Geolife/Data/001/labels.txt", "Start Time\tEnd Time\tTransportation Mode\n")
    for folder in ("Geolife", "Geolife/Data"):
        assert [row["user"] for row in rows_of(trajveil, folder)] == ["000"] * 3 + ["001"] * 3
    assert "labels.txt" in trajveil("inspect", "Geolife").stderr


def test_a_takeout_zip_needs_no_option(trajveil, tmp_path):
    saved = features(("Point", [1, 2], {"date": "2020-01-01T00:00:00Z", "google_maps_url": "maps"}))
    with zipfile.ZipFile(tmp_path / "takeout.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        history = "Takeout/Location History (Timeline)"
        archive.write(SEEDS / "google/records.json", f"{history}/Records.json")
        archive.write(
            SEEDS / "google/semantic.json", f"{history}/Semantic Location History/2024/2024_MARCH.json"
        )
        archive.write(SEEDS / "tcx/laps.tcx", "Takeout/Fit/Activities/walk.tcx")
        archive.writestr(f"{history}/Settings.json", '{"deviceSettings": [{"deviceTag": 1}]}')
        archive.writestr("Takeout/Maps (your places)/Saved Places.json", saved)
        archive.writestr("Takeout/archive_browser.html", "<!DOCTYPE html><html></html>")
    assert fixes_of(trajveil, "takeout.zip") == FIXES
    assert trajveil.json("inspect", "takeout.zip")["people"] == 1
    assert "Settings.json" in trajveil("inspect", "takeout.zip").stderr


def test_the_devices_of_an_owntracks_user_are_one_person(trajveil, tmp_path):
    for name in ("ann/phone", "ann/tablet", "bob/phone"):
        put(tmp_path, f"store/rec/{name}/2024-03.rec", (SEEDS / "owntracks/month.rec").read_bytes())
    assert {row["user"] for row in rows_of(trajveil, "store")} == {"ann", "bob"}
    for path in ("store/rec/ann", SEEDS / "owntracks/export.json", SEEDS / "owntracks/api.json"):
        assert {row["user"] for row in rows_of(trajveil, path)} == {"ann"}


def test_vehicles_and_the_ids_of_lines_do_not_pass_for_people(trajveil):
    for sample, column, person in ("mds/routes.json", "device_id", "d"), ("geojson/prisms.json", "id", "a"):
        found = trajveil.json("inspect", SEEDS / sample)
        assert (found["people_known"], found["trips"]) == (False, 1)
        assert {row["user"] for row in rows_of(trajveil, SEEDS / sample, "--columns", f"user={column}")} == {
            person
        }


def test_features_must_name_their_person_alike(trajveil, tmp_path):
    named, unnamed = ("Point", [1, 2], {"time": 1, "user": "ann"}), ("Point", [1, 2], {"time": 2})
    for order, cause in ((named, unnamed), "id is empty"), ((unnamed, named), "--columns user="):
        assert cause in trajveil("inspect", put(tmp_path, "a.geojson", features(*order)), code=1).stderr


# ---- Lines ----


def test_lines_whose_times_do_not_fit(trajveil, tmp_path):
    line = [[1, 2], [1, 3], [1, 4]]
    put(tmp_path, "few.geojson", features(("LineString", line, {"times": [1, 2]})))
    assert "not as many times" in trajveil("inspect", "few.geojson", code=1).stderr
    put(tmp_path, "one.geojson", features(("LineString", line, {"time": "2024-01-01T00:00:00Z"})))
    assert "--step" in trajveil("inspect", "one.geojson", code=1).stderr
    assert trajveil.json("inspect", "one.geojson", "--step", "1m")["last_time"] == "2024-01-01T00:02:00Z"
    put(tmp_path, "named.geojson", features(("LineString", line, {"seen": [1, 2, 3]})))
    assert trajveil.json("inspect", "named.geojson", "--columns", "time=seen")["points"] == 3


# ---- What other programs write ----


@pytest.mark.parametrize(
    ("driver", "name", "options"),
    [
        ("GeoJSON", "a.geojson", []),
        ("GeoJSON", "a.geojson", ["-t_srs", "EPSG:32719"]),
        ("GeoJSONSeq", "a.geojsons", []),
        ("GeoJSONSeq", "a.geojsonl", []),
        ("GPX", "a.gpx", ["-nln", "track_points", "-dsco", "GPX_USE_EXTENSIONS=YES"]),
        ("KML", "a.kml", []),
        ("LIBKML", "a.kmz", []),
    ],
)
def test_we_read_what_gdal_writes(trajveil, tmp_path, driver, name, options):
    values = {"user": "ann", "track_fid": 0, "track_seg_id": 0}
    points = [("Point", [float(lon), float(lat)], {**values, "time": time}) for time, lat, lon in FIXES]
    run("ogr2ogr", "-f", driver, tmp_path / name, put(tmp_path, "in.json", features(*points)), *options)
    assert fixes_of(trajveil, name) == FIXES
    assert {row["user"] for row in rows_of(trajveil, name)} == {"ann"}


@pytest.mark.parametrize(
    ("form", "name"),
    [
        ("gpx,gpxver=1.0", "a.gpx"),
        ("gpx,gpxver=1.1", "a.gpx"),
        ("kml", "a.kml"),
        ("kml,track=1,points=0", "a.kml"),
        ("gtrnctr", "a.tcx"),
        ("garmin_fit", "a.fit"),
        ("nmea", "a.nmea"),
        ("ozi", "a.plt"),
    ],
)
def test_we_read_what_gpsbabel_writes(trajveil, tmp_path, form, name):
    points = "".join(
        f'<trkpt lat="{lat}" lon="{lon}"><time>{time}</time></trkpt>' for time, lat, lon in FIXES
    )
    source = put(tmp_path, "in.gpx", f'<gpx version="1.1"><trk><trkseg>{points}</trkseg></trk></gpx>')
    run("gpsbabel", "-t", "-i", "gpx", "-f", source, "-o", form, "-F", tmp_path / name)
    assert fixes_of(trajveil, name) == FIXES


# ---- Places ----


@pytest.mark.parametrize("sample", ["waypoints.gpx", "placemarks.kml", "places.geojson", "packed.kmz"])
def test_places(tool, tmp_path, sample):
    shutil.copytree(SEEDS / "features", tmp_path, dirs_exist_ok=True)
    with zipfile.ZipFile(tmp_path / "packed.kmz", "w") as archive:
        archive.write(tmp_path / "placemarks.kml", "doc.kml")
    assert run(tool("list_places"), tmp_path / sample).splitlines() == [
        "1|A & B|cafe|525000000|134000000",
        "2|C|park|526000000|135000000",
    ]


@pytest.mark.parametrize(
    ("others", "last", "count"),
    [
        ("5.6,-0.2 5.7,-0.1", "11.3,-0.3", 2),
        ("52.5,13.4 52.6,13.5 52.7,", "157.8,26.9", 2),
        ("5.6,-0.2 5.7,-0.1", "5.65,-0.15", 3),
    ],
)
def test_a_row_of_sums_is_no_place_but_a_place_may_be_called_total(tool, tmp_path, others, last, count):
    rows = "".join(f"Shop,{position}\n" for position in others.split())
    (tmp_path / "places.csv").write_text(f"name,lat,lon\n{rows}Total,{last}\n")
    assert len(run(tool("list_places"), tmp_path / "places.csv").splitlines()) == count


# ---- Limits ----

LAUGHS = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(12))
MEGABYTE = 1 << 20


@pytest.mark.parametrize(
    ("name", "start", "filler", "megabytes", "cause"),
    [
        ("a.gpx", f'<!DOCTYPE gpx [<!ENTITY e0 "ha">{LAUGHS}]><gpx>&e12;</gpx>', " ", 0, "entities"),
        ("a.kml", '<!DOCTYPE kml [<!ENTITY e SYSTEM "secret.txt">]><kml>&e;</kml>', " ", 0, "entities"),
        ("a.gpx", "<gpx>", "<ab>", 1, "nesting"),
        ("a.json", "", "[", 1, "nesting"),
        ("a.geojson", "", '{"abcd":', 1, "nesting"),
        ("a.tcx", '<TrainingCenterDatabase a="', "a", 40, "limit"),
        ("a.gpx", "<gpx><time>", "1", 70, "limit"),
        ("a.json", '{"a": "', "a", 40, "limit"),
        ("a.json", "[", "0,", 40, "limit"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_input_past_a_limit_is_refused(trajveil, tmp_path, name, start, filler, megabytes, cause):
    put(tmp_path, "secret.txt", "hidden words")
    put(tmp_path, name, start + filler * (megabytes * MEGABYTE // len(filler)))
    # Sanitizers reserve terabytes of addresses.
    capped = b"san_init" not in trajveil.program.read_bytes()
    cap = (lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))) if capped else None
    process = trajveil.start("inspect", name, preexec_fn=cap)
    message = process.communicate()[1].decode()
    (tmp_path / name).unlink()
    assert process.returncode == 1
    assert cause in message
    assert "hidden words" not in message


def test_links_are_not_followed(trajveil, tmp_path):
    shutil.copy(SEEDS / "kml/track.kml", tmp_path)
    link = "<kml><NetworkLink><Link><href>track.kml</href></Link></NetworkLink></kml>"
    assert "no KML track" in trajveil("inspect", put(tmp_path, "link.kml", link), code=1).stderr
    put(tmp_path, "rules.dtd", "not a DTD")
    put(tmp_path, "a.kml", '<!DOCTYPE kml SYSTEM "rules.dtd">' + (tmp_path / "track.kml").read_text())
    assert fixes_of(trajveil, "a.kml") == FIXES
