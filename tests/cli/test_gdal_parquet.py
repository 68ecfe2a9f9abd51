"""GeoParquet to and from GDAL. Debian's lacks the driver; conda-forge's libgdal-arrow-parquet has it."""

import csv
import json

import pytest
import shapely
from test_formats import FIXES, features, fixes_of, put, rows_of, run
from test_writing import POINTS, fix, seen_in
from test_zones import ZONES, as_read, assert_are_the_zones


@pytest.fixture(autouse=True)
def driver():
    if "Parquet" not in run("ogr2ogr", "--formats"):
        pytest.skip("this ogr2ogr has no Parquet driver")


def write_by_gdal(folder, fixes, *options):
    points = [("Point", [float(lon), float(lat)], {"user": "007", "time": time}) for time, lat, lon in fixes]
    run("ogr2ogr", folder / "a.parquet", put(folder, "in.json", features(*points)), *options)


def test_gdal_reads_what_we_write(trajveil, tmp_path):
    rows = rows_of(trajveil, put(tmp_path, "in.csv", POINTS))
    trajveil("convert", "in.csv", "-o", "out.parquet")
    # Reprojecting fails unless GDAL knows the system, and swaps the axes if it mistakes them.
    options = ["-t_srs", "OGC:CRS84", "-lco", "GEOMETRY=AS_XY"]
    table = run("ogr2ogr", "-f", "CSV", "/vsistdout/", tmp_path / "out.parquet", *options)
    seen = list(csv.DictReader(table.splitlines()))
    assert sorted(fix(row["time"], row["Y"], row["X"]) for row in seen) == seen_in(rows)
    assert [(row["user"], row["trip"]) for row in seen] == [(row["user"], row["trip"]) for row in rows]


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-t_srs EPSG:32719",
        "-dim XYZ -lco COMPRESSION=ZSTD -lco FID=fid -lco SORT_BY_BBOX=YES",
        "-lco GEOMETRY_ENCODING=WKT -lco GEOMETRY_NAME=where",
        "-lco GEOMETRY_ENCODING=GEOARROW -t_srs EPSG:3857",
        "-lco GEOMETRY_ENCODING=GEOARROW_INTERLEAVED",
        "-lco USE_PARQUET_GEO_TYPES=YES -t_srs EPSG:32719",
        "-lco USE_PARQUET_GEO_TYPES=ONLY",
    ],
)
def test_we_read_what_gdal_writes(trajveil, tmp_path, options):
    write_by_gdal(tmp_path, FIXES, *options.split())
    assert fixes_of(trajveil, "a.parquet") == FIXES
    assert {row["user"] for row in rows_of(trajveil, "a.parquet")} == {"007"}


def test_times_with_several_offsets(trajveil, tmp_path):
    write_by_gdal(tmp_path, [("2024-02-29T20:59:50-03:00", *FIXES[0][1:]), *FIXES[1:]])
    assert fixes_of(trajveil, "a.parquet", "--tz", "Asia/Tokyo") == FIXES


def test_a_system_outside_geoparquets_metadata_must_be_named(trajveil, tmp_path):
    write_by_gdal(tmp_path, FIXES, "-lco", "USE_PARQUET_GEO_TYPES=ONLY", "-t_srs", "EPSG:32719")
    assert "--crs" in trajveil("inspect", "a.parquet", code=1).stderr
    assert fixes_of(trajveil, "a.parquet", "--crs", "EPSG:32719") == FIXES


@pytest.mark.parametrize("options", ["", "-t_srs EPSG:25833", "-lco USE_PARQUET_GEO_TYPES=ONLY"])
def test_zones_that_gdal_writes(trajveil, tmp_path, options):
    shapes = [(json.loads(shapely.to_geojson(shape)), name) for name, shape in ZONES.items()]
    text = features(*[(shape["type"], shape["coordinates"], {"id": name}) for shape, name in shapes])
    run("ogr2ogr", tmp_path / "z.parquet", put(tmp_path, "in.json", text), *options.split())
    assert_are_the_zones(as_read(trajveil, "z.parquet"))
