"""Every kind of table gives the points that its CSV file gives."""

import datetime
import decimal

import geopandas
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import shapely


@pytest.fixture
def points(frame):
    return frame[frame.user.isin(frame.user.unique()[:20])].sample(frac=1, random_state=1)


def geo(points, crs=4326):
    geometry = geopandas.points_from_xy(points.lon, points.lat, crs=4326).to_crs(crs)
    return geopandas.GeoDataFrame(points[["user", "time"]], geometry=geometry)


def trackintel(points):
    import trackintel

    named = geo(points).rename(columns={"user": "user_id", "time": "tracked_at"}).rename_geometry("geom")
    return trackintel.Positionfixes(named.rename_axis("id"))


def movingpandas(points):
    import movingpandas

    return movingpandas.TrajectoryCollection(geo(points).set_index("time"), "user")


def arrow(points, **types):
    table = pa.Table.from_pandas(points, preserve_index=False)
    return pa.table(
        {name: table[name].cast(types.get(name, table[name].type)) for name in table.column_names}
    )


def epoch(points):
    return (points.time - pd.Timestamp(0, tz="UTC")) / pd.Timedelta("1s")


def geoarrow(points, column):
    return arrow(points[["user", "time"]]).append_column("geometry", column)


KINDS = {
    "pandas": lambda p: p,
    "object columns": lambda p: p.astype(object),
    "text": lambda p: p.astype(str),
    "categories": lambda p: p.astype({"user": "category"}),
    "nullable types": lambda p: p.convert_dtypes(),
    "arrow types": lambda p: p.convert_dtypes(dtype_backend="pyarrow"),
    "another zone": lambda p: p.assign(time=p.time.dt.tz_convert("Asia/Kolkata")),
    "naive times": lambda p: p.assign(time=p.time.dt.tz_localize(None)),
    "epoch seconds": lambda p: p.assign(time=epoch(p).astype("int64")),
    "epoch floats": lambda p: p.assign(time=epoch(p)),
    "epoch milliseconds": lambda p: p.assign(time=(epoch(p) * 1000).astype("int64")),
    "date and clock": lambda p: arrow(p.assign(date=p.time.dt.date, time=p.time.dt.time)),
    "indexed": lambda p: p.set_index(["user", "time"]),
    "unnamed time index": lambda p: p.set_index("time").rename_axis(None),
    "unconvertible extras": lambda p: p.assign(extra=[object()] * len(p), more=1j),
    "scikit-mobility": lambda p: p.rename(columns={"user": "uid", "time": "datetime", "lon": "lng"}),
    "geopandas": geo,
    "projected": lambda p: geo(p, 3857),
    "trackintel": trackintel,
    "movingpandas": movingpandas,
    "polars": pl.from_pandas,
    "polars categories": lambda p: pl.from_pandas(p).with_columns(
        pl.col("user").cast(str).cast(pl.Categorical)
    ),
    "polars lazy": lambda p: pl.from_pandas(p).lazy(),
    "pyarrow": arrow,
    "pyarrow slices": lambda p: pa.concat_tables([arrow(p)[:7], arrow(p)[7:1000], arrow(p)[1000:]]),
    "pyarrow seconds": lambda p: arrow(p, time=pa.timestamp("s", "UTC"), user=pa.string()),
    "pyarrow decimals": lambda p: arrow(p, lat=pa.decimal128(12, 7), lon=pa.decimal128(12, 7)),
    "wkb": lambda p: geoarrow(p, pa.array(shapely.to_wkb(shapely.points(p.lon, p.lat)))),
    "interleaved": lambda p: geoarrow(
        p, pa.FixedSizeListArray.from_arrays(p[["lon", "lat"]].values.ravel(), 2)
    ),
    "several": lambda p: [p[:100], pl.from_pandas(p[100:])],
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", KINDS)
def test_table_equals_its_csv(tv, trajveil, points, kind):
    points.to_csv("points.csv", index=False)
    expected = trajveil("convert", "points.csv", "-o", "-").stdout
    assert tv.convert(KINDS[kind](points)).save("out.csv").read_text() == expected


def rows(**columns):
    count = len(next(iter(columns.values())))
    times = pd.date_range("2024-01-01", periods=count, freq="min")
    return pd.DataFrame({"user": "a", "time": times, "lat": 48.0, "lon": 2.0} | columns)


def test_ids_are_text(tv):
    assert set(tv.convert(rows(user=["007", "7", "é" * 20])).to_pandas().user) == {"007", "7", "é" * 20}
    assert set(tv.convert(rows(user=[7.0, -3.0])).to_pandas().user) == {"7", "-3"}
    huge = [2**64 - 1, 2**64 - 2]
    assert set(tv.convert(rows(user=np.array(huge, "uint64"))).to_pandas().user) == set(map(str, huge))
    wide = [decimal.Decimal(10**30 + 1), decimal.Decimal(-(10**30) - 2)]
    assert set(tv.convert(pa.table(rows(user=wide))).to_pandas().user) == set(map(str, wide))


def test_ids_that_are_not_utf8_come_back_as_bytes(tv, tmp_path):
    (tmp_path / "old.csv").write_bytes(b"user,time,lat,lon\nRen\xe9,1700000000,1,2\n")
    assert list(tv.convert("old.csv").to_pandas().user) == [b"Ren\xe9"]


def test_naive_times_are_in_the_given_zone(tv):
    first = tv.convert(rows(lat=[48.0]), tz="Europe/Paris").to_pandas().time[0]
    assert first == datetime.datetime(2023, 12, 31, 23, tzinfo=datetime.timezone.utc)


def test_rows_without_a_position_are_skipped_and_bad_ones_named(tv):
    latitudes = np.full(1000, 48.0)
    latitudes[[3, 500]] = np.nan, 400.17
    result = tv.convert(rows(lat=latitudes))
    assert len(result.to_pandas()) == 998
    assert any("501" in notice and "400.17" in notice for notice in result.notices)
    with pytest.raises(tv.InputError, match="501"):
        tv.convert(rows(lat=latitudes), strict=True)


@pytest.mark.parametrize("missing", [{"user": ["a", None]}, {"time": [pd.Timestamp(2024, 1, 1), pd.NaT]}])
def test_a_missing_person_or_time_is_a_bad_row(tv, missing):
    with pytest.raises(tv.InputError):
        tv.inspect(rows(**missing))


def test_columns_can_be_named(tv):
    odd = rows(lat=[1.0, 2.0]).set_axis(["who", "when", "a", "b"], axis=1)
    with pytest.raises(tv.InputError, match="columns"):
        tv.inspect(odd)
    assert tv.inspect(odd, columns={"user": "who", "time": "when", "lat": "a", "lon": "b"})["points"] == 2


def test_clear_errors_for_what_is_no_table_of_points(tv):
    with pytest.raises(TypeError, match="path or a table"):
        tv.inspect(5)
    with pytest.raises(tv.InputError):
        tv.inspect(rows(lat=[1.0])[:0])
    with pytest.raises(tv.InputError, match="single column"):
        tv.inspect(pa.chunked_array([[1, 2]]))
    with pytest.raises(tv.InputError, match="'lat'"):
        tv.inspect(rows(lat=[True]))


def test_a_stream_that_breaks_is_an_error_and_not_a_shorter_table(tv):
    batch = pa.record_batch(rows(lat=[1.0]))

    def breaking():
        yield batch
        raise OSError("the disk went away")

    with pytest.raises(tv.InputError, match="the disk went away"):
        tv.inspect(pa.RecordBatchReader.from_batches(batch.schema, breaking()))
