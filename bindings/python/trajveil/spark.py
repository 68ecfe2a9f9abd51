"""`publish`, `synth` and `flows` on a Spark DataFrame.

Workers tally whole persons. The driver sees only sums: it charges the ledger once and adds noise once.
"""

from __future__ import annotations

import math
import uuid
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

try:
    from pyspark import StorageLevel
    from pyspark.sql import DataFrame, functions
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("trajveil.spark needs PySpark: pip install pyspark") from error

from . import _native, _shards
from ._job import Job
from ._native import library
from .commands import Option, Source
from .results import Release

__all__ = ["flows", "publish", "synth"]

# A shard takes 16 bytes a point, and its worker about twice that while making it.
ROWS_PER_SHARD = 2_000_000
# More answers than this are added up on the workers first.
MOST_ANSWERS = 64
_READING_OPTIONS = ("columns", "tz", "time_format", "crs", "step")


def _column(name: str) -> Any:
    return functions.col("`" + name.replace("`", "``") + "`")


class _Cluster:
    """The callbacks of the driver's job."""

    def __init__(self, job: Job, frame: DataFrame, options: Mapping[str, object], shards: int | None) -> None:
        self._command = job.command
        self._roles = {
            role: name for name, role in zip(frame.columns, job.roles(frame.columns), strict=True) if role
        }
        self._frame = frame.select(*map(_column, self._roles.values()))
        # Workers find the roles anew, so they must see every column in its place: `columns` may give numbers.
        self._layout = [
            _column(name) if name in self._roles.values() else functions.lit(None).cast("int").alias(name)
            for name in frame.columns
        ]
        self._reading = {name: options.get(name) for name in _READING_OPTIONS}
        self._shard_count = shards
        self._shards: DataFrame | None = None
        self._sums = b""
        self._context = frame.sparkSession.sparkContext
        self._tag = f"trajveil-{uuid.uuid4()}"
        self.error: BaseException | None = None
        self.callbacks = _native.Cluster(
            _native.Load(self._guarded(self._load)), _native.Ask(self._guarded(self._ask))
        )

    def _guarded(self, callback: Callable[..., None]) -> Callable[..., int]:
        """An exception cannot pass through C, so it is kept for the caller."""

        def guarded(_: object, *arguments: object) -> int:
            try:
                self._context.addJobTag(self._tag)
                callback(*arguments)
            except BaseException as error:
                self.error = error
                return _native.FAILED
            return _native.OK

        return guarded

    def _by_person(self) -> DataFrame:
        cores = self._context.defaultParallelism
        count = self._shard_count or cores * max(1, math.ceil(self._frame.count() / ROWS_PER_SHARD / cores))
        owner = self._roles.get("user", self._roles.get("trip"))
        return self._frame.repartition(count, _column(owner)) if owner else self._frame.repartition(1)

    def _load(self, as_trips: bool, counts: Any) -> None:
        pack = partial(_shards.pack, self._command, self._reading, as_trips)
        rows = self._by_person().select(*self._layout)
        self._shards = rows.mapInArrow(pack, _shards.PIECE_SCHEMA).persist(StorageLevel.DISK_ONLY)
        totals = self._shards.select(*(functions.sum(_column(name).cast("long")) for name in _shards.COUNTS))
        counts[0] = _native.RowCounts(*(total or 0 for total in totals.collect()[0]))

    def sums(self, question: bytes) -> bytes:
        assert self._shards is not None
        # Not through mapInArrow(), which would gather the pieces into one batch again.
        answers = self._shards.select("piece").rdd.mapPartitions(
            partial(_shards.tally, self._command, question)
        )
        depth = max(1, math.ceil(math.log(answers.getNumPartitions(), MOST_ANSWERS)))
        return answers.treeReduce(partial(_shards.answer, self._command, question, b""), depth)

    def _ask(self, question: _native.Bytes, sums: Any) -> None:
        self._sums = self.sums(question.copy())
        sums[0] = _shards.view(self._sums)

    def cancel(self) -> None:
        self._context.cancelJobsWithTag(self._tag)

    def close(self) -> None:
        if self._shards is not None:
            self._shards.unpersist()


def _release(command: str, frame: DataFrame, shards: int | None, options: Mapping[str, object]) -> Release:
    job = Job(command)
    job.set_options(options)
    cluster = _Cluster(job, frame, options, shards)
    job.check(library.tv_job_use_cluster(job.handle, cluster.callbacks))
    job.on_interrupt = cluster.cancel
    try:
        job.call(library.tv_job_run)
    except Exception:
        if cluster.error:
            raise cluster.error from None
        raise
    finally:
        cluster.close()
    return Release(job)


def publish(frame: DataFrame, *, shards: int | None = None, **options: Option) -> Release:
    """As trajveil.publish(). `shards` is the number of parts in which the workers keep the points."""
    return _release("publish", frame, shards, options)


def synth(frame: DataFrame, *, shards: int | None = None, **options: Option) -> Release:
    """As trajveil.synth()."""
    return _release("synth", frame, shards, options)


def flows(
    frame: DataFrame, *, zones: Source | None = None, shards: int | None = None, **options: Option
) -> Release:
    """As trajveil.flows()."""
    return _release("flows", frame, shards, {"zones": zones, **options})
