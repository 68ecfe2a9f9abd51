"""Python on a data frame, and the C library, beside the command on the same rows as CSV."""

import json
import sys
from functools import partial
from pathlib import Path

from bench import harness
from bench.harness import Cost
from bench.inputs import ROWS, large_csv

# Times the call alone, and gives the memory that it adds to a process that holds the frame.
MEASURE = """
import json, sys, time, tempfile, pandas, polars, pyarrow.csv, trajveil
_, path, kind, command = sys.argv
def megabytes(field):
    return next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith(field)) / 976.6
table = pyarrow.csv.read_csv(path).combine_chunks()
frame = table.to_pandas() if kind == "pandas" else polars.from_arrow(table)
size = table.nbytes / 1e6
del table
pyarrow.default_memory_pool().release_unused()
open("/proc/self/clear_refs", "w").write("5")
before, start, cpu = megabytes("VmRSS"), time.perf_counter(), time.process_time()
with tempfile.TemporaryDirectory() as folder:
    result = getattr(trajveil, command)(frame, state=folder + "/state", quiet=True)
    if command != "inspect":
        result.save(folder + "/out")
    wall, cpu = time.perf_counter() - start, time.process_time() - cpu
print(json.dumps([wall, cpu, megabytes("VmHWM") - before, size]))
"""


def frame_cost(sizes: list[float], path: Path, kind: str, command: str) -> Cost:
    output = harness.output_of(
        sys.executable, "-c", MEASURE, path, kind, command, PYTHONPATH=harness.BUILD / "python"
    )
    wall, cpu, added, size = json.loads(output)
    sizes.append(size)
    return Cost(wall, cpu, added)


def compare(label: str, path: Path, command: str) -> None:
    sizes: list[float] = []
    cli, library, pandas, polars = harness.side_by_side(
        partial(harness.command_cost, command, path),
        partial(harness.command_cost, command, path, through=harness.BUILD / "tests/run_job"),
        partial(frame_cost, sizes, path, "pandas", command),
        partial(frame_cost, sizes, path, "polars", command),
        runs=3,
    )
    ratios = [cost.wall / cli.wall for cost in (library, pandas, polars)]
    harness.row(label, command, cli.wall, *ratios, round(pandas.megabytes), round(sizes[0]))


def run() -> None:
    harness.header(
        "rows", "job", "command, s", "C ÷ command", "pandas ÷", "Polars ÷", "pandas adds, MB", "frame, MB"
    )
    for command in ("inspect", "stays"):
        compare("1,000", large_csv(rows=1000, people=10), command)
    compare("10M by time", large_csv("time"), "publish")
    compare("10M, long ids", large_csv(long_ids=True), "publish")
    for command in ("inspect", "stays", "publish", "synth", "flows", "mask", "partners", "audit"):
        compare(f"{ROWS // 10**6}M by person", large_csv(), command)
