"""Inputs beyond --memory, and memory that runs out."""

import os
import resource
import subprocess
import time
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

# This holds 1.6 million rows, and the inputs are repeated until they have over 2 million.
TIGHT = ("--memory", "128MB", "--threads", 3)
COPIES = 6


@pytest.fixture(scope="module")
def fixes():
    rng = np.random.default_rng(1)
    count = 400_000
    ids = np.array([f"{i}" if i % 3 else f"é-{i:0{i % 20}d}" for i in range(3000)])
    return pd.DataFrame(
        {
            "user": rng.choice(ids, count),
            "trip": rng.integers(3, size=count),
            "time": 1_700_000_000 + 600 * rng.integers(4000, size=count),
            "lat": rng.normal(48, 0.0005, count).round(6),
            "lon": rng.normal(2, 0.0005, count).round(6),
        }
    )


@pytest.fixture
def spool(trajveil, tmp_path):
    trajveil.env["TMPDIR"] = str(tmp_path / "spool")
    (tmp_path / "spool").mkdir()
    return tmp_path / "spool"


def dated(fixes):
    days, seconds = np.divmod(fixes.time.to_numpy(), 86400)
    names = np.array([f"{day:%d/%m/%Y}" for day in pd.to_datetime(np.arange(20000), unit="D")])
    clocks = np.array([f"{minute // 60:02}:{minute % 60:02}" for minute in range(1440)])
    return fixes.assign(date=names[days], time=clocks[seconds // 60])


SHAPES = {
    "tracks": lambda fixes: [fixes.drop(columns="trip")],
    "trips": lambda fixes: [fixes],
    "trips of nobody": lambda fixes: [fixes.drop(columns="trip").rename(columns={"user": "trip"})],
    "trips in one file only": lambda fixes: [fixes[:5].assign(user="1"), fixes.drop(columns="trip")],
    "dates that other rows settle": lambda fixes: [dated(fixes)],
}


def write(trajveil, frames):
    for number, frame in enumerate(frames):
        frame.to_csv(trajveil.folder / f"{number}.csv", index=False)
    return [f"{number}.csv" for number in range(len(frames))] * COPIES


@pytest.mark.parametrize("shape", SHAPES)
def test_converting_from_disk_gives_the_same(trajveil, fixes, spool, shape):
    inputs = write(trajveil, SHAPES[shape](fixes))
    in_memory = trajveil("convert", *inputs, "-o", "-").stdout
    assert (trajveil("convert", *inputs, "-o", "-", *TIGHT).stdout == in_memory) is True
    spool.rmdir()
    assert "TMPDIR" in trajveil("convert", *inputs, "-o", "-", *TIGHT, code=1).stderr


@pytest.mark.parametrize(("command", "output"), [("stays", "out.csv"), ("convert", "out.geojson")])
def test_files_from_disk_are_the_same(trajveil, fixes, tmp_path, command, output):
    inputs = write(trajveil, SHAPES["tracks"](fixes))
    trajveil(command, *inputs, "-o", output)
    trajveil(command, *inputs, "-o", f"spilled-{output}", *TIGHT)
    assert (tmp_path / output).stat().st_size > 100_000
    assert ((tmp_path / output).read_bytes() == (tmp_path / f"spilled-{output}").read_bytes()) is True


@pytest.mark.parametrize("command", ["publish", "synth", "flows"])
def test_releases_from_disk(trajveil, city, spool, command):
    trajveil(command, *[city / "points.csv"] * COPIES, "-o", "release", *TIGHT)
    assert not list(spool.iterdir())
    spool.rmdir()
    trajveil(command, *[city / "points.csv"] * COPIES, "-o", "other", *TIGHT, code=1)
    assert trajveil.json("budget")["epsilon_spent"] == 1


def test_a_person_beyond_the_memory_is_refused(trajveil, fixes):
    alone = fixes.drop(columns="trip").assign(user="a", time=1_700_000_000 + np.arange(len(fixes)))
    inputs = write(trajveil, [alone.assign(time=alone.time + i * len(alone)) for i in range(2)])
    assert "Raise --memory" in trajveil("convert", *inputs, "-o", "out.csv", *TIGHT, code=1).stderr


def open_files(process):
    for descriptor in os.listdir(f"/proc/{process.pid}/fd"):
        with suppress(FileNotFoundError):  # closed meanwhile
            yield os.readlink(f"/proc/{process.pid}/fd/{descriptor}")


def test_a_crash_leaves_no_points_on_disk(trajveil, city, spool):
    process = trajveil.start("convert", "-", "-o", "out.csv", *TIGHT, stdin=subprocess.PIPE)
    deadline = time.monotonic() + 60
    while not any(str(spool) in path for path in open_files(process)):
        assert time.monotonic() < deadline
        process.stdin.write((city / "points.csv").read_bytes())
    process.kill()
    process.communicate()
    assert not list(spool.iterdir())


def test_a_full_disk_while_spilling(trajveil, city, spool):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 18, 1 << 18))

    process = trajveil.start(
        "publish", *[city / "points.csv"] * COPIES, "-o", "release", *TIGHT, preexec_fn=limit
    )
    assert b"TMPDIR" in process.communicate()[1]
    assert process.returncode == 1
    assert trajveil.json("budget")["epsilon_spent"] == 0


@pytest.fixture(scope="module")
def village(tmp_path_factory, program):
    folder = tmp_path_factory.mktemp("village") / "village"
    subprocess.run(
        [program, "simulate", "-o", folder, "--people", "60", "--days", "1", "--seed", "1"], check=True
    )
    return folder


@pytest.mark.parametrize(
    "job",
    [
        "simulate out people=5 days=1",
        "convert out.geojson points.csv",
        "stays out.csv points.csv",
        "publish out points.csv epsilon=10 unit=trip",
        pytest.param("synth out points.csv epsilon=10 unit=trip count=20", marks=pytest.mark.slow),
        "flows out points.csv epsilon=10 unit=trip zones=zones.geojson by=hour",
        "mask out points.csv friends=friends.csv places=places.csv answers=answers.csv",
        "decoy out points.csv history=points.csv k=2 answers=answers.csv",
        "partners out points.csv answers=answers.csv",
        "audit out.html points.csv",
    ],
    ids=lambda job: job.split()[0],
)
def test_each_allocation_fails_in_turn(trajveil, tool, village, tmp_path, job):
    subprocess.run(["cp", "-r", f"{village}/.", tmp_path], check=True)
    done = subprocess.run(
        [tool("fail_allocations"), *job.split()], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert int(done.stdout) > 20
    assert not list(tmp_path.glob(".*"))
