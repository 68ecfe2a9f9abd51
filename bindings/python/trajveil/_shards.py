"""What Spark's workers run. Each takes and gives Arrow batches, as mapInArrow() wants."""

from __future__ import annotations

import ctypes
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pyarrow as pa

from ._job import Job
from ._native import Bytes, RowCounts, library

SHARD_SCHEMA = "shard binary, good long, without_position long, bad long, people_unknown boolean"
SUMS_SCHEMA = "sums binary"
COUNTS = ("good", "without_position", "bad", "people_unknown")


def view(data: Any) -> Bytes:
    """Of an object with the buffer protocol, which must outlive it."""
    buffer = pa.py_buffer(data)
    return Bytes(buffer.address, buffer.size)


def _binary_column(data: Bytes) -> Any:
    return pa.array([data.copy()], pa.binary())


def _worker_job(command: str, options: Mapping[str, object]) -> Job:
    job = Job(command)
    # Spark gives each task one core. Notices would put values of rows into the workers' logs.
    job.set_options({**options, "threads": 1, "quiet": True})
    return job


def pack(
    command: str, options: Mapping[str, object], as_trips: bool, batches: Iterable[Any]
) -> Iterator[Any]:
    """One shard from rows that hold whole persons."""
    batches = iter(batches)
    first = next(batches, None)
    if first is None:
        return

    def all_batches() -> Iterator[Any]:
        yield first
        yield from batches

    job = _worker_job(command, options)
    job.add(pa.RecordBatchReader.from_batches(first.schema, all_batches()))
    shard, counts = Bytes(), RowCounts()
    job.check(library.tv_job_pack(job.handle, as_trips, ctypes.byref(shard), ctypes.byref(counts)))
    yield pa.record_batch(
        {"shard": _binary_column(shard)} | {name: [getattr(counts, name)] for name in COUNTS}
    )


def answer(command: str, question: bytes, shards: Iterable[Any] = (), sums: Iterable[Any] = ()) -> bytes:
    """The true sums of some shards and earlier answers."""
    job = _worker_job(command, {})
    total = Bytes()

    def add(shard: Bytes, *more: Bytes) -> None:
        earlier = [*more, total] if total.size else more
        array = (Bytes * len(earlier))(*earlier)
        job.check(library.tv_job_answer(job.handle, view(question), shard, array, len(earlier), total))

    for shard in shards:
        add(view(shard))
    sums = list(sums)
    if sums or not total.size:
        add(Bytes(), *map(view, sums))
    return total.copy()


def _values(batches: Iterable[Any]) -> Iterator[Any]:
    return (value.as_buffer() for batch in batches for value in batch.column(0))


def tally(command: str, question: bytes, batches: Iterable[Any]) -> Iterator[Any]:
    yield pa.record_batch({"sums": [answer(command, question, shards=_values(batches))]})


def merge(command: str, question: bytes, batches: Iterable[Any]) -> Iterator[Any]:
    yield pa.record_batch({"sums": [answer(command, question, sums=_values(batches))]})
