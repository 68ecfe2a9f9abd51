"""Parquet and GeoParquet, against what pyarrow and GeoPandas write and read."""

import gzip
import json
import zipfile

import geopandas
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import shapely
from test_zones import as_read

CLEAN = """\
user,time,lat,lon
7,2024-02-13T13:05:00Z,52.520000,13.405000
007,2024-02-01T00:05:30.250Z,-33.868800,151.209300
007,2024-02-14T12:00:00Z,40.712800,-74.006000
"""
ROWS = [line.split(",") for line in CLEAN.splitlines()[1:]]


@pytest.fixture
def frame():
    users, times, lats, lons = zip(*ROWS, strict=True)
    columns = {"user": users, "time": pd.to_datetime(times, format="ISO8601")}
    return pd.DataFrame({**columns, "lat": map(float, lats), "lon": map(float, lons)})


def with_geometry(frame):
    points = geopandas.points_from_xy(frame.lon, frame.lat)
    return geopandas.GeoDataFrame(frame[["user", "time"]], geometry=points, crs=4326)


def as_csv(trajveil, name, *options, **more):
    return trajveil("convert", name, "-o", "-", *options, **more).stdout


WRITERS = {
    "plain": lambda frame, path: frame.to_parquet(path),
    "zstd, a group for each row": lambda frame, path: frame.to_parquet(
        path, compression="zstd", row_group_size=1
    ),
    "categories": lambda frame, path: frame.astype({"user": "category"}).to_parquet(path),
    "times as text": lambda frame, path: frame.astype({"time": str}).to_parquet(path),
    "spark's times": lambda frame, path: frame.to_parquet(path, use_deprecated_int96_timestamps=True),
    "nested columns first": lambda frame, path: pd.concat(
        [pd.DataFrame({"tags": [{"a": 1, "b": [2]}] * 3}), frame], axis=1
    ).to_parquet(path),
    "wkb": lambda frame, path: with_geometry(frame).to_parquet(path),
    "geometry by another name": lambda frame, path: (
        with_geometry(frame).rename_geometry("spot").to_parquet(path)
    ),
    "geoarrow": lambda frame, path: with_geometry(frame).to_parquet(path, geometry_encoding="geoarrow"),
    "projected": lambda frame, path: with_geometry(frame).to_crs(3857).to_parquet(path),
}


@pytest.mark.parametrize("how", WRITERS)
def test_parquet_gives_the_same_points_as_csv(trajveil, frame, how):
    WRITERS[how](frame, trajveil.folder / "in.parquet")
    assert as_csv(trajveil, "in.parquet", "--strict") == CLEAN


def test_parquet_may_be_piped_packed_or_one_of_many(trajveil, frame):
    content = frame.to_parquet()
    assert (
        as_csv(trajveil, "-", stdin=content) == as_csv(trajveil, "-", stdin=gzip.compress(content)) == CLEAN
    )
    with zipfile.ZipFile(trajveil.folder / "in.zip", "w") as archive:
        archive.writestr("day=1/part.parquet", frame[:2].to_parquet())
        archive.writestr("day=2/part.parquet", frame[2:].to_parquet())
        archive.writestr("people.parquet", frame[["user"]].to_parquet())
        archive.writestr("_SUCCESS", "")
    assert as_csv(trajveil, "in.zip") == CLEAN


@pytest.mark.parametrize("threads", [1, 4])
def test_no_part_of_a_folder_is_read_as_the_one_before(trajveil, frame, threads):
    (trajveil.folder / "parts").mkdir()
    for number, how in enumerate(WRITERS):
        WRITERS[how](frame.assign(user=frame.user + how), trajveil.folder / f"parts/{number}.parquet")
    rows = as_csv(trajveil, "parts", "--strict", "--threads", threads).splitlines()[1:]
    assert sorted(row.rsplit(",", 3)[1:] for row in rows) == sorted([row[1:] for row in ROWS] * len(WRITERS))


def test_a_path_inside_a_file_is_not_followed(trajveil, frame):
    frame.to_parquet(trajveil.folder / "other.parquet")
    index = pq.read_metadata(trajveil.folder / "other.parquet")
    index.set_file_path(str(trajveil.folder / "other.parquet"))
    index.write_metadata_file(str(trajveil.folder / "in.parquet"))
    assert "in.parquet" in trajveil("inspect", "in.parquet", code=1).stderr


@pytest.mark.parametrize("group_size", [7_000, 1_000_000])
def test_threads_lose_no_row_and_name_a_bad_one(trajveil, group_size):
    row = np.arange(100_000)
    lat = np.where(row == 77_776, 400.0, row / 1e4)
    table = pa.table(
        {
            "user": row % 11,
            "time": pa.array(1_700_000_000 + row, pa.timestamp("s")),
            "lat": lat,
            "lon": lat / 4,
        }
    )
    pq.write_table(table, trajveil.folder / "in.parquet", row_group_size=group_size)
    done = trajveil("inspect", "in.parquet", "--json", "--threads", 4)
    assert "line 77777: the latitude 400" in done.stderr
    assert [json.loads(done.stdout)[name] for name in ("people", "points", "repeats")] == [11, 99_999, 0]


def test_a_damaged_file_is_an_error(trajveil, frame):
    content = frame.to_parquet()
    for damaged in content[:-1], content[: len(content) // 2], content[:4] + bytes(200) + content[204:]:
        (trajveil.folder / "in.parquet").write_bytes(damaged)
        assert "in.parquet" in trajveil("inspect", "in.parquet", code=1).stderr


def test_a_small_file_of_endless_rows_is_refused(trajveil):
    same = pa.table({name: np.ones(1_000_000, np.int8) for name in ("time", "lat", "lon")})
    pq.write_table(pa.concat_tables([same] * 20), trajveil.folder / "in.parquet", compression="zstd")
    assert "past the limit" in trajveil("inspect", "in.parquet", code=1).stderr


def test_real_producers(trajveil, shared):
    figures = trajveil.json("inspect", shared("formats/geoparquet/patrol-wkb.parquet"))
    assert figures["points"] + figures["repeats"] == 110
    assert (figures["first_time"], figures["last_time"]) == ("2015-01-10T21:50:00Z", "2015-01-11T06:50:00Z")
    untimed = trajveil("inspect", shared("formats/geoparquet/native-no-time.parquet"), code=1)
    assert "no column for the time" in untimed.stderr


def test_geopandas_reads_what_is_written(trajveil, city):
    for name in "out.parquet", "out.csv":
        trajveil("convert", city / "points.csv", "-o", name)
    written = geopandas.read_parquet(trajveil.folder / "out.parquet")
    expected = pd.read_csv(trajveil.folder / "out.csv", dtype={"user": str})
    assert pq.ParquetFile(trajveil.folder / "out.parquet").num_row_groups > 1
    assert written.crs == "OGC:CRS84"
    assert np.abs(written.get_coordinates().to_numpy() - expected[["lon", "lat"]].to_numpy()).max() < 1e-12
    assert (written.user == expected.user).all() and (written.time == pd.to_datetime(expected.time)).all()
    assert as_csv(trajveil, "out.parquet", "--columns", "geometry=geometry") == as_csv(trajveil, "out.csv")


def test_ids_that_are_not_utf8_ask_for_their_encoding(trajveil):
    (trajveil.folder / "in.csv").write_bytes(CLEAN.replace("007", "Zoë").encode("cp1252"))
    assert "--encoding" in trajveil("convert", "in.csv", "-o", "out.parquet", code=1).stderr
    assert not (trajveil.folder / "out.parquet").exists()
    trajveil("convert", "in.csv", "-o", "out.parquet", "--encoding", "windows-1252")
    assert set(pd.read_parquet(trajveil.folder / "out.parquet").user) == {"7", "Zoë"}


def test_a_result_with_no_rows_is_a_valid_file(trajveil):
    trajveil("stays", "-", "-o", "out.parquet", stdin=CLEAN.encode())
    assert geopandas.read_parquet(trajveil.folder / "out.parquet").empty


def test_zones_follow_the_main_column_and_its_system(trajveil, tmp_path):
    square = shapely.box(13.4, 52.5, 13.5, 52.6)
    zones = geopandas.GeoDataFrame({"id": [7]}, geometry=[square], crs=4326).rename_geometry("area")
    zones = zones.to_crs(25833).assign(geometry=geopandas.GeoSeries([shapely.box(0, 0, 1, 1)], crs=4326))
    zones.to_parquet(tmp_path / "z.parquet")
    assert as_read(trajveil, "z.parquet")[7].equals_exact(square, 1e-7)
