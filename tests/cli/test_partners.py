"""`partners`: what a provider sees, and what an attacker makes of it."""

import json
import sqlite3
import stat
import subprocess
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from bench.bundle_attacks import ATTACKS, attack

LONER = "user,time,lat,lon\nonly-me,2026-03-02T08:00:00Z,-16.8,179.9999\n"


def replay(trajveil, points, *options, name="seen"):
    trajveil("partners", points, "-o", name, "--answers", f"{name}.csv", *options)
    return trajveil.folder / name, trajveil.folder / f"{name}.csv"


@pytest.fixture
def town(trajveil):
    trajveil("simulate", "-o", "town", "--people", 200, "--days", 2)
    return trajveil.folder / "town/points.csv"


def test_each_set_hides_its_asker_among_k_cells_of_one_size(trajveil, town):
    release, answers = replay(trajveil, town, "-k", 7)
    members, asked = pd.read_csv(release / "partners.csv"), pd.read_csv(answers)
    assert list(members) == ["set", "member", "time", "lat", "lon", "size_m"]
    assert list(asked) == ["set", "member", "user"]
    assert stat.S_IMODE(answers.stat().st_mode) == 0o600
    assert members.drop_duplicates(["set", "lat", "lon"]).groupby("set").size().min() >= 7
    assert (members.groupby("set").size_m.nunique() == 1).all()
    assert members.equals(members.sort_values(["time", "set", "lat", "lon"]))

    own = asked.merge(members).merge(pd.read_csv(town), on=["user", "time"], suffixes=("", "_true"))
    assert len(own) == len(asked) == members.set.nunique()
    north = (own.lat - own.lat_true).abs() * 111_195
    east = (own.lon - own.lon_true).abs() * 111_195 * np.cos(np.radians(own.lat))
    assert (np.maximum(north, east) <= own.size_m / 2 + 1).all()


def test_asking_again_gives_the_same_bundles_and_another_key_gives_others(trajveil, town):
    def seen(name, *options):
        return (replay(trajveil, town, *options, name=name)[0] / "partners.csv").read_bytes()

    first = seen("first")
    assert seen("again", "--threads", 1, "--no-history") == first
    assert seen("other", "--state", "other-state") != first


def test_a_state_folder_never_gets_a_second_set_of_blocks(trajveil, town):
    first = (replay(trajveil, town)[0] / "partners.csv").read_bytes()
    for options in [("-k", 6), ("-k", 4, "--dataset", "other")]:
        assert "Keep -k 5" in trajveil("partners", town, "-o", "second", *options, code=3).stderr
        assert not (trajveil.folder / "second").exists()
    renamed, _ = replay(trajveil, town, "--dataset", "other", name="renamed")
    assert (renamed / "partners.csv").read_bytes() == first


def test_a_folder_that_holds_several_sets_of_blocks_keeps_each(trajveil, town):
    first = (replay(trajveil, town)[0] / "partners.csv").read_bytes()
    replay(trajveil, town, "-k", 6, "--state", "six", "--dataset", "a", name="larger")
    with closing(sqlite3.connect(trajveil.state / "partners.sqlite")) as store, store:
        store.execute("ATTACH ? AS six", [str(trajveil.folder / "six/partners.sqlite")])
        store.execute("INSERT INTO blocks SELECT * FROM six.blocks")
    replay(trajveil, town, "-k", 6, name="larger-again")
    assert (replay(trajveil, town, name="again")[0] / "partners.csv").read_bytes() == first


def test_a_later_survey_does_not_cut_the_blocks_that_were_shown(trajveil):
    rows = [f"me,2026-03-{day:02}T08:00:00Z,{48 + day / 100},16.3\n" for day in range(1, 29)]
    (trajveil.folder / "me.csv").write_text("user,time,lat,lon\n" + "".join(rows))
    first, _ = replay(trajveil, "me.csv", "--ask-one-in", 1)
    again, _ = replay(trajveil, "me.csv", "--ask-one-in", 1, "--area", "16,47.9,16.6,48.4", name="again")
    assert (first / "partners.csv").read_bytes() == (again / "partners.csv").read_bytes()


def test_one_person_alone_is_served_and_is_named_nowhere(trajveil):
    (trajveil.folder / "me.csv").write_text(LONER)
    release, _ = replay(trajveil, "me.csv")
    assert len(pd.read_csv(release / "partners.csv")) >= 5
    assert json.loads((release / "receipt.json").read_text())["personal_data"] is True
    for file in release.iterdir():
        assert not any(secret in file.read_text() for secret in ["only-me", "me.csv", "179.9999"])


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["-k", 1], "from 2 to 32"),
        (["--answers", "seen/answers.csv"], "private"),
        (["--history", "old.csv", "--answers", "old.csv"], "would replace an input"),
        (["--history", "old.csv", "--no-history"], "not both"),
        (["--history", "seen/old.csv"], "lies in the output"),
        (["--area", "1,2,3"], "area"),
    ],
)
def test_bad_usage_writes_nothing(trajveil, options, complaint):
    for name in ["me.csv", "old.csv"]:
        (trajveil.folder / name).write_text(LONER)
    assert complaint in trajveil("partners", "me.csv", "-o", "seen", *options, code=2).stderr
    assert not (trajveil.folder / "seen").exists()


def test_the_report_draws_bundles(trajveil, town, open_page):
    page = open_page(replay(trajveil, town)[0] / "report.html")
    assert page.locator(".map canvas").count() == 2
    assert "Set " in page.locator("output").inner_text()


def advantage(rates):
    return max(rates[name] for name in ATTACKS) - rates["busy"]


@pytest.fixture(params=["city", "cabs"])
def tracks(request, city, shared):
    return city / "points.csv" if request.param == "city" else shared("data/sf-cabs-3days.csv.gz")


@pytest.mark.slow
def test_attackers_do_no_better_than_knowing_the_busy_cells(trajveil, tracks):
    rates = attack(tracks, *replay(trajveil, tracks))
    assert advantage(rates) <= 0.05, rates
    assert rates["busy"] <= 0.33, rates


@pytest.mark.slow
def test_attackers_catch_the_base_method(tmp_path, tool, tracks):
    release, answers = tmp_path / "base", tmp_path / "base.csv"
    subprocess.run([tool("base_partners"), tracks, "-o", release, "--answers", answers], check=True)
    rates = attack(tracks, release, answers)
    assert advantage(rates) > 0.1, rates
