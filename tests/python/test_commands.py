import datetime
import gc
import json
import os
import signal
import threading
import time

import geopandas
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest


@pytest.mark.parametrize(
    ("command", "table"), [("publish", "routes"), ("synth", "trips"), ("flows", "flows")]
)
def test_a_release_in_memory_equals_the_saved_one(tv, trajveil, frame, command, table):
    release = getattr(tv, command)(frame, epsilon=2)
    assert trajveil.json("budget")["epsilon_spent"] == 2
    folder = release.save("release")
    assert json.loads((folder / "receipt.json").read_text()) == release.receipt
    saved, in_memory = pd.read_csv(folder / f"{table}.csv"), release.to_pandas()
    assert list(saved.columns) == list(in_memory.columns)
    assert len(saved) == len(in_memory) == len(pl.DataFrame(release)) > 0
    last = saved.columns[-1]
    assert (saved[last] - in_memory[last]).abs().max() < 1e-6
    with pytest.raises(tv.InputError, match="force"):
        release.save("release")
    release.save("release", force=True)
    assert tv.budget()["epsilon_spent"] == 2
    assert tv.audit(frame, release=release).verdict == "ok"


def test_personal_releases_take_frames_for_every_input(tv, city, frame):
    friends, places = pd.read_csv(city / "friends.csv"), pd.read_csv(city / "places.csv")
    from_files = tv.mask(city / "points.csv", friends=city / "friends.csv", places=city / "places.csv")
    from_frames = tv.mask(frame, friends=friends, places=places)
    columns = ["time", "lat", "lon"]
    assert from_frames.to_pandas()[columns].equals(from_files.to_pandas()[columns])

    some = frame[frame.user.isin(frame.user.unique()[:50])]
    sets = tv.decoy(some, history=frame, places=places, k=3, answers="answers.csv").to_pandas()
    assert set(sets.groupby("set").member.nunique()) == {3}
    assert len(pd.read_csv("answers.csv")) == sets.set.nunique()
    assert tv.partners(some, k=3).receipt["personal_data"]


def test_zones_may_be_a_frame_in_any_crs(tv, city, frame):
    zones = geopandas.read_file(city / "zones.geojson").to_crs(3857)
    flows = tv.flows(frame, zones=zones, by=["weekday"], epsilon=5).to_pandas()
    assert len(flows) and set(flows.origin) <= set(zones.id.astype(str))


@pytest.mark.parametrize("form", ["by index", "as text"])
def test_zones_may_be_named_by_their_index_or_spelled_as_text(tv, city, frame, form):
    zones = geopandas.read_file(city / "zones.geojson")[["geometry"]]
    zones.index += 100
    given = zones if form == "by index" else zones.to_wkt().rename_axis("id")
    release = tv.flows(frame, zones=given, epsilon=5)
    flows = release.to_pandas()
    assert len(flows) and set(flows.origin) <= set(zones.index.astype(str))
    assert list(geopandas.read_file(release.save("out") / "zones.geojson").id) == list(zones.index)


def test_python_values_as_options(tv, trajveil, city):
    stays = tv.stays(city / "points.csv", radius=150, min_stay=datetime.timedelta(minutes=45), threads=1)
    expected = trajveil("stays", city / "points.csv", "--radius", "150m", "--min-stay", "45m", "-o", "-")
    assert stays.save("stays.csv").read_text() == expected.stdout


def test_exceptions(tv, frame):
    with pytest.raises(tv.UsageError, match="epsilom"):
        tv.publish(frame, epsilom=1)
    with pytest.raises(ValueError, match="epsilon"):
        tv.publish(frame, epsilon=-1)
    with pytest.raises(tv.InputError, match="absent"):
        tv.publish("absent.csv")
    assert tv.budget()["epsilon_spent"] == 0
    with pytest.raises(tv.RefusedError, match="limit"):
        tv.publish(frame, epsilon=11)
    with pytest.raises(tv.RefusedError):
        tv.publish(frame[frame.user.isin(frame.user.unique()[:3])])


def test_a_leak_is_a_verdict(tv, frame):
    assert tv.audit(frame, release=frame.round({"lat": 3, "lon": 3})).verdict == "leaks"


def test_a_table_outlives_its_result(tv, frame):
    table = tv.convert(frame).to_arrow()
    column = table["lat"]
    del table
    gc.collect()
    assert np.allclose(np.sort(column), np.sort(frame.lat), rtol=0, atol=1e-7)


def test_other_threads_run_meanwhile(tv, tmp_path):
    # The library waits on the pipe, which only Python code can fill.
    os.mkfifo("pipe.csv")
    writer = threading.Timer(
        0.2, (tmp_path / "pipe.csv").write_text, ["user,time,lat,lon\na,1700000000,1,2\n"]
    )
    writer.start()
    assert tv.inspect("pipe.csv")["points"] == 1


def test_ctrl_c_stops_a_job_that_would_never_end(tv, frame):
    batch = pa.record_batch(frame[:1000])

    patience = time.monotonic() + 30

    def endless():
        yield batch
        os.kill(os.getpid(), signal.SIGINT)
        while time.monotonic() < patience:
            yield batch
        raise AssertionError("the job read on")

    with pytest.raises(KeyboardInterrupt):
        tv.publish(pa.RecordBatchReader.from_batches(batch.schema, endless()))
    assert time.monotonic() < patience
    assert tv.budget()["epsilon_spent"] == 0


def test_the_report_shows_in_a_notebook(tv, frame, tmp_path, open_page):
    (tmp_path / "cell.html").write_text(tv.publish(frame)._repr_html_())
    open_page(tmp_path / "cell.html").frame_locator("iframe").locator(".leaflet-container").first.wait_for()
