"""More points than the memory holds, piped in so that no file of that size is needed."""

import os
import threading
from pathlib import Path

from bench import harness
from bench.inputs import ROWS, large_csv

COPIES = 20


def feed(pipe: Path, order: str) -> None:
    """Copies of one file, each with other people."""
    header, rows = large_csv(order).read_bytes().split(b"\n", 1)
    lines = (b"\n" + rows).replace(b"\n", b"\n@")[:-2]
    with pipe.open("wb") as out:
        out.write(header)
        for copy in range(COPIES):
            out.write(lines.translate(bytes.maketrans(b"@", bytes([ord("a") + copy]))))


def run() -> None:
    harness.header("command", "order", "--memory", "points", "seconds", "peak, MB")
    for command, order, memory in [
        ("publish", "person", "2GB"),
        ("publish", "time", "2GB"),
        ("stays", "time", "500MB"),
    ]:
        with harness.scratch() as folder:
            pipe = folder / "points.csv"
            os.mkfifo(pipe)
            threading.Thread(target=feed, args=(pipe, order), daemon=True).start()
            cost = harness.command_cost(command, pipe, "--memory", memory)
        harness.row(
            command, f"by {order}", memory, f"{COPIES * ROWS // 10**6}M", cost.wall, round(cost.megabytes)
        )
