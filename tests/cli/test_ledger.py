import os
import random
import resource
import shlex
import signal
import sqlite3
import stat
import time

import pytest

RELEASE_FILES = {"routes.csv", "routes.geojson", "receipt.json", "report.html"}


def spent(trajveil, *options):
    return trajveil.json("budget", *options)["epsilon_spent"]


def test_of_twelve_releases_at_once_ten_appear(trajveil, city):
    runs = [trajveil.start("publish", city / "points.csv", "-o", f"release{i}") for i in range(12)]
    errors = [run.communicate()[1].decode() for run in runs]
    assert sorted(run.returncode for run in runs) == [0] * 10 + [3] * 2
    assert len(list(trajveil.folder.glob("release*"))) == 10
    assert (
        sum("spent epsilon 10 of its limit of 10" in error and "--limit 11" in error for error in errors) == 2
    )
    assert spent(trajveil) == 10
    assert stat.S_IMODE(trajveil.state.stat().st_mode) == 0o700


def test_the_limit_can_be_raised_for_one_data_set(trajveil, city):
    publish = ("publish", city / "points.csv", "--epsilon", 11)
    trajveil(*publish, "-o", "a", code=3)
    assert trajveil.json("budget", "--limit", 11.5)["epsilon_limit"] == 11.5
    trajveil(*publish, "-o", "a")
    refusal = trajveil(*publish, "-o", "b", "--dataset", "it's; other", code=3).stderr
    advice = shlex.split(refusal.splitlines()[-1])
    assert advice == ["trajveil", "budget", "--dataset", "it's; other", "--limit", "11"]
    assert (spent(trajveil), spent(trajveil, "--dataset", "it's; other")) == (11, 0)


def test_units_add_up_apart(trajveil, city):
    trajveil("publish", city / "points.csv", "-o", "a", "--epsilon", 8)
    assert trajveil.json("budget")["persons_bounded"]
    trajveil("publish", city / "points.csv", "-o", "b", "--epsilon", 7, "--unit", "trip", "--delta", 0)
    units = trajveil.json("budget")["units"]
    assert units["person"] == {"epsilon": 8, "delta": 1e-8, "releases": 1}
    assert units["trip"] == {"epsilon": 7, "delta": 0, "releases": 1}
    assert "Persons are no longer bounded" in trajveil("budget").stdout


def test_a_failure_before_noise_is_free_and_a_refusal_after_it_is_not(trajveil, city):
    few = b"user,time,lat,lon\na,1700000000,52.5,13.4\n"
    (trajveil.folder / "file").touch()
    trajveil("publish", "absent.csv", "-o", "release", code=1)
    trajveil("publish", city / "points.csv", "-o", "file/release", code=1)
    trajveil("publish", city / "points.csv", "-o", "release", "--region", "1,2,3", code=2)
    anonymous = trajveil(
        "publish", "-", "-o", "release", stdin=few.replace(b"user,", b"").replace(b"a,", b""), code=1
    )
    assert "--columns user=" in anonymous.stderr
    assert "--unit trip" in anonymous.stderr
    assert spent(trajveil) == 0
    trajveil("publish", "-", "-o", "release", stdin=few, code=3)
    assert spent(trajveil) == 1
    assert not (trajveil.folder / "release").exists()


def test_a_failure_after_noise_says_that_it_is_charged(trajveil, city):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    run = trajveil.start("publish", city / "points.csv", "-o", "release", preexec_fn=limit)
    assert b"is charged" in run.communicate()[1]
    assert (run.returncode, spent(trajveil)) == (1, 1)


@pytest.mark.slow
def test_a_killed_run_leaves_a_whole_charged_release_or_none(trajveil, city):
    publish = ("publish", city / "points.csv", "-o")
    start = time.monotonic()
    trajveil(*publish, "timed", "--dataset", "timed")
    duration, chance = time.monotonic() - start, random.Random(1)
    for i in range(int(os.environ.get("KILLS", 40))):
        run = trajveil.start(*publish, f"release{i}", "--dataset", i)
        time.sleep(chance.uniform(0, 1.2 * duration))
        run.send_signal(signal.SIGKILL)
        run.communicate()
        release = trajveil.folder / f"release{i}"
        charged = spent(trajveil, "--dataset", i)
        if release.exists():
            assert {file.name for file in release.iterdir()} == RELEASE_FILES
            assert (release / "receipt.json").read_text().endswith("}\n")
        if release.exists() or list(trajveil.folder.glob(".trajveil-unfinished-*/*")):
            assert charged == 1
        for leftover in trajveil.folder.glob(".trajveil-unfinished-*/*"):
            leftover.unlink()


def remove(path):
    path.unlink()


def empty(path):
    path.write_bytes(b"")


def overwrite(path):
    path.write_bytes(b"x" * path.stat().st_size)


def truncate(path):
    os.truncate(path, 5000)


@pytest.mark.parametrize("damage", [remove, empty, overwrite, truncate])
def test_a_damaged_ledger_is_never_made_anew(trajveil, city, damage):
    trajveil("budget", "--limit", 5)
    damage(trajveil.state / "ledger.sqlite")
    for _ in range(2):
        assert "backup" in trajveil("publish", city / "points.csv", "-o", "release", code=1).stderr
    assert not (trajveil.folder / "release").exists()


def test_a_newer_format_is_refused(trajveil):
    trajveil("budget")
    database = sqlite3.connect(trajveil.state / "ledger.sqlite")
    database.execute("PRAGMA user_version = 2")
    database.close()
    assert "Upgrade trajveil" in trajveil("budget", code=1).stderr


def test_the_state_folder_follows_xdg(trajveil):
    del trajveil.env["TRAJVEIL_STATE"]
    trajveil.env["XDG_STATE_HOME"] = str(trajveil.folder / "xdg")
    trajveil("budget")
    assert (trajveil.folder / "xdg/trajveil/ledger.sqlite").exists()
