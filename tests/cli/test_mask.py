"""mask from file to file. The statistical test of its guarantee is tests/unit/test_mask.c."""

import itertools
import json
import os
import shutil
import signal
import sqlite3
import stat
import subprocess
import time

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import KDTree

METRES_PER_DEGREE = 111_195
START = 1_700_000_000
HOME = (48.2, 16.4)


def moved(origin, east, north):
    lon = origin[1] + east / METRES_PER_DEGREE / np.cos(np.radians(origin[0]))
    return origin[0] + north / METRES_PER_DEGREE, (lon + 180) % 360 - 180


class Masker:
    """Runs mask on check-ins given as (user, (lat, lon)), and joins the release with its answers."""

    def __init__(self, trajveil):
        self.trajveil, self.folder = trajveil, trajveil.folder

    def write(self, visits, name="in.csv"):
        rows = (f"{user},{START + 5000 * i},{at[0]:.7f},{at[1]:.7f}\n" for i, (user, at) in enumerate(visits))
        (self.folder / name).write_text("user,time,lat,lon\n" + "".join(rows))
        return name

    def __call__(self, visits, *options, friends=None):
        if friends is not None:
            (self.folder / "friends.csv").write_text(
                "user_a,user_b\n" + "".join(f"{a},{b}\n" for a, b in friends)
            )
            options += ("--friends", "friends.csv")
        return self.file(self.write(visits), *options)

    def file(self, path, *options):
        self.said = self.trajveil(
            "mask", path, "-o", "out", "--force", "--answers", "true.csv", *options
        ).stderr
        return self.joined()

    def joined(self):
        self.receipt = json.loads((self.folder / "out/receipt.json").read_text())
        true = pd.read_csv(self.folder / "true.csv", dtype={"user": str})
        rows = true.join(pd.read_csv(self.folder / "out/visits.csv").add_prefix("out_"), how="outer")
        north = (rows.out_lat - rows.lat) * METRES_PER_DEGREE
        east = (
            ((rows.out_lon - rows.lon + 180) % 360 - 180) * METRES_PER_DEGREE * np.cos(np.radians(rows.lat))
        )
        output = list(zip(rows.out_lat, rows.out_lon, strict=True))
        return rows.assign(north=north, east=east, metres=np.hypot(north, east), output=output)


@pytest.fixture
def mask(trajveil):
    return Masker(trajveil)


def shared_users(rows):
    return set(rows.user[rows.shared == 1])


@pytest.mark.parametrize("origin", [(0, 30), (80, 30), (-17, 180), (0, -180)])
def test_the_promised_noise_everywhere(mask, origin):
    rows = mask([(i, origin) for i in range(12_000)], friends=[(0, "nobody")])
    assert not rows.shared.any()
    assert 450 < rows.metres.mean() < 495
    assert 0.92 < rows.north.abs().mean() / rows.east.abs().mean() < 1.08
    assert np.hypot(rows.north.mean(), rows.east.mean()) < 25


def test_a_pole_is_an_ordinary_place(mask):
    rows = mask([(i, (90, i % 360 - 180)) for i in range(12_000)], friends=[(0, 1)])
    assert shared_users(rows) == {"0", "1"}
    assert 450 < -rows.north.mean() < 495
    assert np.histogram(rows.out_lon, 4, (-180, 180))[0].min() > 2700


@pytest.mark.parametrize("kind", ["tracks", "check-ins"])
def test_one_home_in_30_runs_gives_one_output(mask, kind):
    rng, outputs = np.random.default_rng(1), set()
    for _ in range(30):
        rows = mask([("a", moved(HOME, *rng.normal(0, 20, 2))) for _ in range(4)], "--kind", kind)
        outputs |= set(zip(rows.out_user, rows.output, strict=True))
    assert len(outputs) == 1


@pytest.mark.parametrize("listed", [True, False], ids=["friends file", "no file"])
@pytest.mark.parametrize("runs", [1, 50])
def test_the_mean_of_50_friends_does_not_close_in(mask, listed, runs):
    """240 places, not 60, so that their median cannot fall short by chance."""
    rng = np.random.default_rng(2)
    sites = [(40 + i // 20 / 10, i % 20 / 10) for i in range(240)]
    friends = list(itertools.combinations(range(50), 2)) if listed else None
    rows = pd.concat(
        mask([(who, moved(site, *rng.normal(0, 12, 2))) for who in group for site in sites], friends=friends)
        for group in np.array_split(range(50), runs)
    )
    by_site = rows.groupby([rows.lat.round(1), rows.lon.round(1)])
    assert list(by_site.size()) == [50] * 240
    assert np.hypot(by_site.north.mean(), by_site.east.mean()).median() > 280
    assert rows.output.duplicated(keep=False).mean() < 0.01


def test_a_first_draw_becomes_the_centre_and_keeps_its_output(mask):
    first = mask([("a", HOME)]).iloc[0]
    rows = mask([("a", moved(HOME, 20, 0))] + [(i, HOME) for i in range(3000)])
    assert (first.shared, rows.shared.min()) == (0, 1)
    assert rows.output[rows.user == "a"].item() == first.output
    assert np.hypot(rows.north.mean() - first.north, rows.east.mean() - first.east) < 45


def test_friends_who_drew_apart_keep_their_draws_and_the_receipt_admits_it(mask):
    visits = [(who, HOME) for who in "ab"]
    apart, together = mask(visits, friends=["ax"]), mask(visits, friends=["ab"])
    assert (apart.shared.max(), together.shared.min()) == (0, 1)
    assert together.output.equals(apart.output)
    assert any("friends whose place was not yet shared" in limit for limit in mask.receipt["not_protected"])


def test_the_same_input_gives_the_same_release(mask):
    """In so small a square, many visits are in reach of several places."""
    rng = np.random.default_rng(3)
    visits = [(i % 7, moved(HOME, *rng.uniform(0, 900, 2))) for i in range(2000)]
    assert mask(visits).equals(mask(visits, "--threads", 1, "--dataset", "next-month"))


def test_places_match_within_50_m_and_never_beyond_175(mask):
    rng = np.random.default_rng(4)
    sites = [(lat, lon) for lat in range(-88, 89, 4) for lon in (-180, -90, 0, 45, 133)]
    for metres, shared in [(49, 1), (176, 0)]:
        turns = rng.uniform(0, 2 * np.pi, len(sites))
        beside = [
            moved(site, metres * np.cos(t), metres * np.sin(t)) for site, t in zip(sites, turns, strict=True)
        ]
        rows = mask(enumerate(sites + beside), "--state", f"state-{metres}")
        assert set(rows.shared) == {shared}


def test_a_street_of_neighbours_does_not_chain(mask):
    street = [(i, moved(HOME, 40 * i, 0)) for i in range(500)]
    assert not mask(street, "--state", "other", friends=[(0, 20)]).shared.any()
    rows = mask(street, "--epsilon", 1000)
    assert rows.shared.all()
    assert rows.metres.max() < 260


def test_any_visit_to_a_place_can_make_it_shared(mask):
    cafes = [(40, lon) for lon in range(40)]
    visits = [("a", moved(cafe, 135, 0)) for cafe in cafes] + [(who, cafe) for who in "ab" for cafe in cafes]
    assert mask(visits).shared.all()


@pytest.mark.parametrize(
    ("shared_by", "expected"), [("1", "abcd"), ("2", "abd"), ("3", "a"), ("4", ""), ("all", "acd")]
)
def test_shared_by_counts_distinct_friends_who_came(mask, shared_by, expected):
    visits = [(who, HOME) for who in "abcddes"] + [("f", moved(HOME, 5000, 0))]
    friends = ["ab", "ba", "ac", "ad", "bd", "bf", "ax", "ef"]
    assert shared_users(mask(visits, "--shared-by", shared_by, friends=friends)) == set(expected)


def test_without_a_friends_file_everyone_counts(mask):
    visits = [(who, HOME) for who in "abcc"] + [(who, (10, 10)) for who in "ab"] + [("a", (20, 20))]
    for shared_by, latitudes in [(1, {48.2, 10}), (2, {48.2}), (3, set()), ("all", {48.2})]:
        rows = mask(visits, "--shared-by", shared_by)
        assert set(rows.lat[rows.shared == 1]) == latitudes


def test_an_untidy_friends_file_is_ordinary(mask):
    rows = mask([(who, HOME) for who in "abc"], friends=["ab", "ba", "ab", "cc", "cx"])
    assert shared_users(rows) == {"a", "b"}
    assert "1 used. Ignored: 2 repeated, 1 with an unknown person, 1 with one person twice" in mask.said


@pytest.mark.parametrize(
    ("ids", "listed"), [("7 80", "7.0 80.00"), ("007 0.0", "7 0"), ("Ann bob", "ann BOB")]
)
def test_friends_match_however_their_ids_are_spelled(mask, ids, listed):
    rows = mask([(who, HOME) for who in [*ids.split(), "8", "70", "7.5"]], friends=[listed.split()])
    assert shared_users(rows) == set(ids.split())
    assert "2 ids in the pairs" in mask.said


@pytest.mark.parametrize(
    ("ids", "listed"),
    [
        ("7 8", "7.0 8.0"),
        ("7.0 8.0", "7 8"),
        ("007 080", "7 80"),
        ("AB1 CD2", "ab1 cd2"),
        ("Ann Bo", "ANN BO"),
    ],
)
def test_a_respelled_friend_of_an_earlier_run_counts(mask, ids, listed):
    earlier, later = ids.split()
    mask([(earlier, HOME)])
    assert mask([(later, HOME)], friends=[listed.split()]).shared.all()


@pytest.mark.parametrize(
    "spellings", [("7", "7.0", "007", " 7"), ("7.0", "7"), ("7".zfill(18), "7", "7.0"), ("AB1", "ab1", "Ab1")]
)
def test_a_respelled_person_gets_no_second_look(mask, spellings):
    runs = [mask([(who, HOME), ("far", moved(HOME, 9000, 0))]).sort_values("lon") for who in spellings]
    assert len({rows.output.iloc[0] for rows in runs}) == 1
    assert "under new pseudonyms" in mask.said


@pytest.mark.parametrize(
    "runs",
    [
        "7@0; 007@1; 7@0 007@1",
        "7.0@0; 007@1; 7.0@0 7@2; 007@1",
        "7@0 007@1; 7.0@1",
        "7@0; 7.0@1; 7@1",
        "7@0; 7.0@0; 7@1 7.0@0",
    ],
)
def test_like_ids_never_cost_each_other_a_place(mask, runs):
    """Each run is a list of id@place."""
    outputs = set()
    for run in runs.split(";"):
        visits = [visit.split("@") for visit in run.split()]
        rows = mask([(who, moved(HOME, 9000 * int(place), 0)) for who, place in visits])
        assert rows.out_user.nunique() == len(visits)
        outputs |= set(zip(rows.lon, rows.output, strict=True))
    assert len(outputs) == len(dict(outputs))


def test_an_inherited_place_is_shared_with_later_friends(mask):
    mask([("7", HOME)])
    mask([("7.0", HOME), ("7.0", moved(HOME, 9000, 0))])
    assert mask([("bob", HOME), ("cy", HOME)], friends=[("bob", "7.0"), ("cy", "7.0")]).shared.all()


def test_an_inherited_place_does_not_wander(mask):
    steps = [
        mask([(who, moved(HOME, east, 0))]).output[0] for who, east in [("7", 0), ("7.0", 130), ("7", 260)]
    ]
    assert steps[0] == steps[1] != steps[2]


def test_an_inherited_place_does_not_part_others_from_their_centre(mask):
    """A new look would have the second run's noise."""
    origin = (0.0002, 0)
    mask([(who, moved(origin, east, 0)) for who, east in [("7", 25), ("a", 145), ("b", 145)]])
    mask([("7.0", moved(origin, 140, 0)), ("c", moved(origin, 155, 0))], "--radius", "1m", "--epsilon", 100)
    assert "2 places were masked before with more noise" in mask.said


def test_a_place_of_ones_own_goes_before_an_inherited_one(mask):
    mask([("Ann", moved(HOME, 100, 0))])
    both = mask([("Ann", moved(HOME, 100, 0)), ("ann", HOME)], "--shared-by", 2).set_index("user").output
    assert mask([("ann", HOME)]).output[0] == both["ann"] != both["Ann"]


def test_friends_may_keep_the_spelling_of_an_earlier_run(mask):
    mask([("7", moved(HOME, 9000, 0))])
    assert mask([("7.0", HOME), ("8.0", HOME)], friends=[("7", "8")]).shared.all()


@pytest.mark.parametrize(("pair", "cause"), [("u07,u8", "names nobody"), ("7,8", "several people")])
def test_friends_who_cannot_be_matched_are_refused_before_any_draw(mask, trajveil, pair, cause):
    visits = [(who, HOME) for who in ["07", "007", "8"]]
    (mask.folder / "pairs.csv").write_text(f"user_a,user_b\n{pair}\n")
    assert cause in trajveil("mask", mask.write(visits), "-o", "out", "--friends", "pairs.csv", code=1).stderr
    assert not json.loads(trajveil("budget", "--json").stdout)["masks"]
    mask(visits)
    assert "0 were remembered" in mask.said


def test_public_places_are_chosen_by_the_noisy_point_alone(mask):
    listed = [moved(HOME, east, north) for east in range(-900, 901, 450) for north in range(-900, 901, 450)]
    text = "".join(f"{i},shop,shop,{lat:.6f},{lon:.6f}\n" for i, (lat, lon) in enumerate(listed))
    (mask.folder / "places.csv").write_text("id,name,category,lat,lon\n" + text)
    visits = [(i, HOME) for i in range(2000)]
    plain, snapped = mask(visits, friends=[(0, 1)]), mask(visits, "--places", "places.csv")
    to_grid = np.hypot(
        *(plain[axis] - 450 * (plain[axis] / 450).round().clip(-2, 2) for axis in ("east", "north"))
    )
    on_list = snapped.output.isin([(float(f"{lat:.6f}"), float(f"{lon:.6f}")) for lat, lon in listed])
    assert on_list[to_grid < 199].all()
    assert (snapped.output == plain.output)[to_grid > 201].all()
    assert np.hypot(snapped.east - plain.east, snapped.north - plain.north).max() < 201
    assert 0.3 < on_list.mean() < 0.9


def test_other_settings_build_on_the_remembered_draw(mask):
    visits = [("a", (40, i / 20)) for i in range(3000)]
    first = mask(visits)
    assert mask(visits, "--radius", "50m").output.equals(first.output)
    assert "keep it" in mask.said
    wider = mask(visits, "--radius", "400m")
    assert mask.receipt["guarantee"]["epsilon_with_other_releases"] == 2
    assert 850 < np.hypot(wider.east - first.east, wider.north - first.north).mean() < 1030
    assert abs(np.corrcoef(wider.east - first.east, first.east)[0, 1]) < 0.1
    assert mask(visits, "--epsilon", 0.5).output.equals(wider.output)
    assert mask(visits).output.equals(first.output)


def test_concurrent_runs_agree(mask, trajveil):
    rng = np.random.default_rng(5)
    for run in range(6):
        mask.write(
            [(i % 50, moved((40, i / 100), *rng.normal(0, 5, 2))) for i in range(3000)], f"in{run}.csv"
        )
    runs = [trajveil.start("mask", f"in{run}.csv", "-o", f"out{run}") for run in range(6)]
    for run in runs:
        run.communicate()
    assert [run.returncode for run in runs] == [0] * 6
    assert len({(mask.folder / f"out{run}/visits.csv").read_bytes() for run in range(6)}) == 1


def test_no_output_exists_before_its_draws_are_remembered(mask, trajveil):
    """Kills runs at growing delays, and at the first sight of output, whole or not."""
    mask.write((i % 500, (i // 1000 / 100, i % 1000 / 100)) for i in range(60_000))

    def written():
        return [path.read_bytes() for path in mask.folder.glob("killed/*/visits.csv")]

    def has_output():
        # Unlike glob(), this passes over a folder that vanishes meanwhile.
        return any(files for _, _, files in os.walk(mask.folder / "killed"))

    for delay in [0.01, 0.02, 0.04, 0.08, 0.16, 60]:
        state = ("--state", f"state-{delay}")
        run = trajveil.start("mask", "in.csv", "-o", "killed/out", *state)
        deadline = time.monotonic() + delay
        while run.poll() is None and time.monotonic() < deadline and not has_output():
            time.sleep(0.001)
        run.send_signal(signal.SIGKILL)
        run.communicate()
        seen = written()
        trajveil("mask", "in.csv", "-o", "again", "--force", *state)
        assert all((mask.folder / "again/visits.csv").read_bytes().startswith(part) for part in seen)
        shutil.rmtree(mask.folder / "killed", ignore_errors=True)
    assert seen


@pytest.mark.parametrize("damage", ["UPDATE batches SET places = zeroblob(48)", "DELETE FROM batches"])
def test_damaged_memory_is_refused_rather_than_drawn_again(mask, trajveil, damage):
    mask([("a", HOME)])
    store = sqlite3.connect(trajveil.state / "mask.sqlite", isolation_level=None)
    store.execute(damage)
    store.close()
    assert "damaged" in trajveil("mask", "in.csv", "-o", "second", code=1).stderr
    assert not (mask.folder / "second").exists()


def test_the_release_holds_pseudonyms_hours_and_nothing_else(mask, trajveil):
    rows = [f"alice{i},2024-05-06T07:59:59Z,48.2,{i},secret-venue\n" for i in range(20)]
    (mask.folder / "diary.csv").write_text("user,time,lat,lon,venue\n" + "".join(rows))
    rows = mask.file("diary.csv")
    assert (mask.folder / "out/visits.csv").read_text().startswith("user,place,time,end,lat,lon\n")
    assert (mask.folder / "true.csv").read_text().startswith("user,time,lat,lon,shared\n")
    assert set(rows.out_time) == set(rows.out_end) == {"2024-05-06T07:00:00Z"}
    assert set(rows.time) == {"2024-05-06T07:59:59Z"}
    assert rows.out_user.is_monotonic_increasing
    for path in (mask.folder / "out").iterdir():
        assert not any(word in path.read_text() for word in ("alice1", "secret-venue", "diary.csv"))
    assert stat.S_IMODE((mask.folder / "true.csv").stat().st_mode) == 0o600
    assert "still personal data" in next(iter(mask.receipt.values()))
    assert not set(rows.out_user) & set(mask.file("diary.csv", "--state", "other").out_user)
    budget = trajveil.json("budget")
    assert (budget["epsilon_spent"], len(budget["masks"])) == (0, 1)


def test_tracks_release_their_stays_and_no_travel(mask, trajveil):
    east = [0] * 30 + list(range(500, 10_000, 500)) + [10_000] * 90
    rows = "".join(f"a,{START + 60 * i},0,{metres / METRES_PER_DEGREE}\n" for i, metres in enumerate(east))
    (mask.folder / "track.csv").write_text("user,time,lat,lon\n" + rows)
    stays = mask.file("track.csv")
    assert "Taken as tracks" in mask.said
    assert list(stays.out_place) == [1, 2]
    assert list(stays.out_end) == ["2023-11-14T22:00:00Z", "2023-11-15T00:00:00Z"]
    assert len(mask.file("track.csv", "--kind", "check-ins")) == len(east)


@pytest.mark.parametrize(
    ("options", "code", "cause"),
    [
        ("--shared-by 0", 2, "--shared-by"),
        ("--shared-by most", 2, "--shared-by"),
        ("--radius 100km --epsilon 0.1", 2, "the most is"),
        ("--answers out/true.csv", 2, "private"),
        ("--friends pairs.csv --answers pairs.csv", 2, "replace an input"),
        ("--friends absent.csv", 1, "absent.csv"),
        ("--kind tracks", 1, "--kind check-ins"),
    ],
)
def test_a_refusal_leaves_no_release_and_no_draws(mask, trajveil, options, code, cause):
    (mask.folder / "pairs.csv").write_text("user_a,user_b\na,b\n")
    assert (
        cause in trajveil("mask", mask.write([("a", HOME)]), "-o", "out", *options.split(), code=code).stderr
    )
    assert not (mask.folder / "out").exists()
    assert not (trajveil.state / "mask.sqlite").exists()


def test_a_crowd_of_100000_with_one_popular_person(mask):
    rows = mask(((i, HOME) for i in range(100_000)), friends=[(0, i) for i in range(1, 5001)])
    assert rows.shared.sum() == 5001


def test_the_base_method_averages_away(mask, trajveil, tool):
    mask.write([("a", HOME)] * 2000)
    command = [tool("base_mask"), "in.csv", "-o", "out", "--answers", "true.csv"]
    subprocess.run(command, cwd=mask.folder, env=trajveil.env, check=True, capture_output=True)
    rows = mask.joined()
    assert rows.metres.mean() > 100
    assert np.hypot(rows.north.mean(), rows.east.mean()) < 50


def test_real_check_ins_with_friends(mask, shared):
    rows = mask.file(shared("data/gowalla-checkins.csv.gz"), "--friends", shared("data/gowalla-friends.csv"))
    assert "Taken as check-ins" in mask.said
    assert len(rows) > 157_000
    assert rows.groupby(["user", "out_place"]).output.nunique().max() == 1
    places = rows.drop_duplicates(["user", "out_place"])
    assert 455 < places.metres[places.shared == 0].mean() < 490
    assert 0.3 < places.shared.mean() < 0.6


def test_real_tracks_with_public_places(mask, shared):
    rows = mask.file(shared("data/sf-cabs-3days.csv.gz"), "--places", shared("data/sf-places.csv"))
    listed = pd.read_csv(shared("data/sf-places.csv"))
    assert "Taken as tracks" in mask.said
    assert rows.user.nunique() > 490
    places = rows.drop_duplicates(["user", "out_place"])
    off_list, _ = KDTree(listed[["lat", "lon"]]).query(places[["out_lat", "out_lon"]])
    assert (off_list < 2e-6).mean() > 0.3


def test_the_report_maps_the_masked_places(mask, city, open_page):
    mask.file(city / "points.csv", "--friends", city / "friends.csv", "--places", city / "places.csv")
    page = open_page(mask.folder / "out/report.html")
    assert "still personal data" in page.inner_text("#notice")
    assert f"{mask.receipt['results']['places']:,}" in page.inner_text(".figures")
    picture = "document.querySelector('.map canvas').toDataURL()"
    before = page.evaluate(picture)
    page.click("tbody tr")
    assert page.evaluate(picture) != before
