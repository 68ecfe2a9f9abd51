"""The sums that a real cluster gives the driver, replayed on one machine."""

import threading

import pyarrow as pa
import pytest
from pyspark.sql import functions
from spark_cluster import running_cluster, wait_until


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, python_path):
    with running_cluster(tmp_path_factory.mktemp("spark"), python_path) as running:
        yield running


@pytest.fixture(scope="module")
def rows(cluster, city):
    """In random order, so that every partition holds a part of every person."""
    schema = "user string, time timestamp, lat double, lon double"
    read = cluster.spark.read.csv(str(city / "points.csv"), schema, header=True)
    return read.repartition(3).sortWithinPartitions(functions.rand(1)).cache()


@pytest.fixture
def asked(tv, monkeypatch):
    """Records whether trips were cut, and each question with the cluster's sums."""
    record = {"rounds": []}
    load, sums = tv.spark._Cluster._load, tv.spark._Cluster.sums

    def recording_load(self, as_trips, counts):
        record["as_trips"] = as_trips
        load(self, as_trips, counts)

    def recording_sums(self, question):
        record.pop("before_round", lambda: None)()
        record["rounds"].append((question, sums(self, question)))
        return record["rounds"][-1][1]

    monkeypatch.setattr(tv.spark._Cluster, "_load", recording_load)
    monkeypatch.setattr(tv.spark._Cluster, "sums", recording_sums)
    return record


def replayed(tv, command, asked, frame):
    pieces = tv._shards.pack(command, {}, asked["as_trips"], pa.table(frame).to_batches())
    shard = b"".join(batch["piece"][0].as_py() for batch in pieces)
    return [(question, tv._shards.answer(command, question, shard)) for question, _ in asked["rounds"]]


@pytest.mark.parametrize(
    ("command", "shards", "options"),
    [("publish", None, {}), ("synth", 3, {"delta": 0}), ("flows", 7, {"unit": "trip", "by": "hour"})],
)
def test_sums_equal_one_machines(tv, rows, frame, asked, monkeypatch, command, shards, options):
    monkeypatch.setattr(tv.spark, "MOST_ANSWERS", 4)
    release = getattr(tv.spark, command)(rows, shards=shards, epsilon=2, **options)
    assert len(release.to_pandas()) > 0
    assert len(asked["rounds"]) > 1
    assert asked["rounds"] == replayed(tv, command, asked, frame)
    assert asked["rounds"] != replayed(tv, command, asked, frame[frame.user != frame.user[0]])


def test_columns_by_number_are_the_same_columns_on_the_workers(tv, rows, frame, asked):
    """Were 2 counted among the columns in use, it would be the time, and each instant a person."""
    wider = rows.select(functions.lit("x").alias("note"), "*")
    tv.spark.publish(wider, columns="user=2", shards=2, epsilon=2)
    assert asked["rounds"] == replayed(tv, "publish", asked, frame)


def test_a_shard_need_not_fit_into_the_heap(tv, cluster):
    """Spark copies a value several times, and one of 130 MB would exhaust the workers' heap."""
    many = cluster.spark.range(8_000_000).selectExpr(
        "id div 1000 as user",
        "timestamp_seconds(1772409600 + id % 1000 * 60) as time",
        "37.7 + id % 1000 * 0.0001 as lat",
        "-122.4d as lon",
    )
    assert len(tv.spark.publish(many, shards=1).to_pandas()) > 0


def test_what_is_refused_before_any_noise_costs_nothing(tv, rows):
    with pytest.raises(tv.InputError, match="columns"):
        tv.spark.publish(rows.drop("lat"))
    with pytest.raises(tv.InputError, match="--unit trip"):
        tv.spark.publish(rows.withColumnRenamed("user", "trip"))
    with pytest.raises(tv.InputError, match="bad"):
        tv.spark.publish(rows.withColumn("lat", functions.col("lat") + 1000))
    with pytest.raises(Exception, match="no such row"):
        tv.spark.publish(
            rows.withColumn("lat", functions.raise_error(functions.lit("no such row")).cast("double"))
        )
    assert tv.budget()["epsilon_spent"] == 0


def test_no_rows_are_refused(tv, rows):
    with pytest.raises(tv.InputError):
        tv.spark.publish(rows.where("false"))
    assert tv.budget()["epsilon_spent"] == 0


def test_a_worker_is_killed_mid_job(tv, cluster, rows, frame, asked):
    tracker = cluster.spark.sparkContext.statusTracker()

    def kill_during_a_stage():
        wait_until(tracker.getActiveStageIds, pause=0.001)
        cluster.kill(cluster.workers[0])

    killer = threading.Thread(target=kill_during_a_stage)
    asked["before_round"] = killer.start
    tv.spark.publish(rows, shards=4)
    killer.join()
    wait_until(lambda: cluster.executor_count() == 1)
    assert asked["rounds"] == replayed(tv, "publish", asked, frame)
    assert tv.budget()["epsilon_spent"] == 1
