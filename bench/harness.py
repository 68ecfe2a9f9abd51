"""What the suites share: inputs, throwaway state, and timing side by side."""

import gzip
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / os.environ.get("BUILD", "build")
CACHE = Path(os.environ.get("BENCH_CACHE", BUILD / "bench"))
TRAJVEIL = BUILD / "trajveil"


class MissingDataError(Exception):
    pass


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float = 0


def shared(name: str) -> Path:
    path = ROOT.parent / "shared" / name
    if not path.exists():
        raise MissingDataError(f"../shared/{name}")
    return path


def cached(name: str, make: Callable[[Path], object]) -> Path:
    """An input that `make` writes once."""
    path = CACHE / name
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_name(f"{os.getpid()}-{name}")
        make(unfinished)
        unfinished.rename(path)
    return path


def unpacked(name: str) -> Path:
    """A data set of ../shared/data as plain CSV."""
    packed = shared(f"data/{name}.csv.gz")
    return cached(f"{name}.csv", lambda path: path.write_bytes(gzip.decompress(packed.read_bytes())))


def peer_python(name: str, *packages: str) -> Path:
    """The interpreter of an environment that holds one peer, whose pins may suit no other."""
    folder = CACHE / f"venv-{name}"
    if not (folder / "ready").exists():
        shutil.rmtree(folder, ignore_errors=True)
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", *packages], check=True)
        (folder / "ready").touch()
    return folder / "bin/python"


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="trajveil-bench-") as folder:
        yield Path(folder)


def cost_of(*command: object) -> Cost:
    """Runs a program with a throwaway state folder, and discards what it prints."""
    with scratch() as folder:
        # A child of this process would start with our peak memory as its own, so GNU time runs it.
        timed = ["/usr/bin/time", "-f", "%M", "-o", str(folder / "peak"), *map(str, command)]
        environment = {**os.environ, "TRAJVEIL_STATE": str(folder / "state")}
        start = time.perf_counter()
        process = subprocess.Popen(timed, stdout=subprocess.DEVNULL, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, timed)
        return Cost(wall, usage.ru_utime + usage.ru_stime, int((folder / "peak").read_text()) * 1024 / 1e6)


def trajveil(*arguments: object) -> Cost:
    return cost_of(TRAJVEIL, *arguments, "--quiet")


def command_cost(command: str, source: Path, *options: object, through: Path = TRAJVEIL) -> Cost:
    """Of any batch command with its defaults."""
    with scratch() as folder:
        needed: list[object] = [] if command == "inspect" else ["--output", folder / "out"]
        if command == "decoy":
            needed += ["--history", source, "--answers", folder / "answers.csv"]
        return cost_of(through, command, source, *needed, *options, *["--quiet"] * (through == TRAJVEIL))


def output_of(*command: object, **variables: object) -> str:
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.check_output([*map(str, command)], env=environment, text=True)


def cost_of_call(call: Callable[[], object]) -> Cost:
    wall, cpu = time.perf_counter(), time.process_time()
    call()
    return Cost(time.perf_counter() - wall, time.process_time() - cpu)


def side_by_side(*contenders: Callable[[], Cost], runs: int = 5) -> list[Cost]:
    """The median cost of each. They take turns, so that a busy machine slows all alike."""
    rounds = [[contender() for contender in contenders] for _ in range(runs)]
    return [
        Cost(
            statistics.median(cost.wall for cost in costs),
            statistics.median(cost.cpu for cost in costs),
            max(cost.megabytes for cost in costs),
        )
        for costs in zip(*rounds, strict=True)
    ]


def score(tool: str, *files: Path) -> dict[str, float]:
    """The figures of a scorer in ../shared/tools."""
    command = [sys.executable, str(shared(f"tools/{tool}")), *map(str, files), "--json"]
    figures: dict[str, float] = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    return figures


def medians(runs: list[dict[str, float]]) -> dict[str, float]:
    return {name: statistics.median(run[name] for run in runs) for name in runs[0]}


def row(*cells: object) -> None:
    """Prints one row of a Markdown table."""
    print("| " + " | ".join(f"{c:.3g}" if isinstance(c, float) else str(c) for c in cells) + " |", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))
