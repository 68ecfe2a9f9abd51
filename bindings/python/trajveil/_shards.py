"""What Spark's workers run."""

from __future__ import annotations

import ctypes
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pyarrow as pa

from ._job import Job
from ._native import Bytes, RowCounts, library

# The JVM copies a value several times, in a heap that all its tasks share and that is 1 GB by default. So it
# only ever sees small pieces of a shard.
PIECE_SIZE = 256 * 1024
PIECE_SCHEMA = "piece binary, good long, without_position long, bad long, people_unknown boolean"
COUNTS = ("good", "without_position", "bad", "people_unknown")


def view(data: Any) -> Bytes:
    """Of an object with the buffer protocol, which must outlive it."""
    buffer = pa.py_buffer(data)
    return Bytes(buffer.address, buffer.size)


def _worker_job(command: str, options: Mapping[str, object]) -> Job:
    job = Job(command)
    # Spark gives each task one core. Notices would put values of rows into the workers' logs.
    job.set_options({**options, "threads": 1, "quiet": True})
    return job


def pack(
    command: str, options: Mapping[str, object], as_trips: bool, batches: Iterable[Any]
) -> Iterator[Any]:
    """One shard from rows that hold whole persons, as Arrow batches. Its first piece carries the counts."""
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
    for start in range(0, shard.size, PIECE_SIZE):
        piece = Bytes(shard.bytes + start, min(PIECE_SIZE, shard.size - start)).copy()
        yield pa.record_batch({"piece": [piece]} | {name: [getattr(counts, name)] for name in COUNTS})
        counts = RowCounts()


def answer(command: str, question: bytes, shard: bytes | bytearray, *earlier: bytes) -> bytes:
    """The true sums of a shard, which may be empty, and of earlier answers."""
    job = _worker_job(command, {})
    views, total = (Bytes * len(earlier))(*map(view, earlier)), Bytes()
    job.check(library.tv_job_answer(job.handle, view(question), view(shard), views, len(earlier), total))
    return total.copy()


def tally(command: str, question: bytes, pieces: Iterable[Any]) -> Iterator[bytes]:
    """Of one partition's rows, which are the pieces of one shard in order."""
    shard = bytearray()
    for (piece,) in pieces:
        shard += piece
    yield answer(command, question, shard)
