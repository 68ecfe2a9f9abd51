"""Each batch command on more cores, on more rows, and on inputs of odd shapes."""

import subprocess
from functools import partial
from pathlib import Path

import numpy as np

from bench import harness, inputs
from bench.inputs import large_csv

COMMANDS = ("inspect", "convert", "stays", "publish", "synth", "flows", "mask", "decoy", "partners", "audit")
QUICK_COMMANDS = ("inspect", "convert", "stays", "publish", "flows", "mask")


def worldwide() -> Path:
    def make(path: Path) -> None:
        columns = inputs.commuters(inputs.ROWS, 10_000)
        del columns["trip"]
        city = np.random.default_rng(3).zipf(1.5, 10_001)[columns["user"]] % 200
        columns["lat"] = (columns["lat"] - city * 37 % 90).round(6)
        columns["lon"] = ((columns["lon"] + 180 + city * 71) % 360 - 180).round(6)
        inputs.write(path, columns, "person", long_ids=False)

    return harness.cached("worldwide.csv", make)


def cores_and_rows() -> None:
    harness.header(
        "command", "10M rows, s", "one core ÷ all", "10M ÷ 1M rows", "1,000 rows, s", "bytes a point"
    )
    large, small, tiny = large_csv(), large_csv(rows=10**6), large_csv(rows=1000, people=10)
    for command in COMMANDS:
        cost = partial(harness.command_cost, command)
        every, one, tenth = harness.side_by_side(
            partial(cost, large),
            partial(cost, large, "--threads", 1),
            partial(cost, small),
            runs=9 if command in QUICK_COMMANDS else 3,
        )
        per_point = round(every.megabytes * 1e6 / inputs.ROWS)
        harness.row(
            command,
            every.wall,
            one.wall / every.wall,
            every.wall / tenth.wall,
            seconds(command, tiny),
            per_point,
        )


def cores_on_more_rows() -> None:
    """These end 10M rows so soon that steps of a fixed length, such as syncing the state, hide the gain."""
    harness.header("command", "50M rows, s", "one core ÷ all")
    huge = large_csv(rows=5 * inputs.ROWS, people=50_000)
    for command in ("publish", "mask"):
        cost = partial(harness.command_cost, command, huge)
        # The fastest runs, since a virtual machine is slow to give memory that it had handed back.
        every, one = (min(cost(*options).wall for _ in range(7)) for options in [(), ("--threads", 1)])
        harness.row(command, every, one / every)


def seconds(command: str, path: Path) -> float | str:
    try:
        return harness.command_cost(command, path).wall
    except subprocess.CalledProcessError as error:
        return f"exit {error.returncode}"


def shapes() -> None:
    files = {
        "in time order": large_csv("time"),
        "one person": large_csv(people=1),
        "a million people": large_csv(people=10**6),
        "long ids": large_csv(long_ids=True),
        "worldwide": worldwide(),
    }
    for path in files.values():
        harness.command_cost("inspect", path)  # brings it into the page cache
    harness.header("seconds for 10M rows", *files)
    for command in COMMANDS:
        harness.row(command, *(seconds(command, path) for path in files.values()))


def run() -> None:
    cores_and_rows()
    cores_on_more_rows()
    shapes()
