"""decoy from file to file, on a made-up grid of streets. The attackers are in test_decoy_attacks.py."""

import itertools
import json
import shutil
import sqlite3
import stat
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import KDTree

METRES_PER_DEGREE = 111_195
START = 1_700_000_100  # on a quarter of an hour
BLOCK, BLOCKS, SPEED = 250, 13, 8


def trip_rows(user, trip, way, start, rng):
    """Fixes along corners given in metres. The grid is on the equator, so that degrees are square."""
    way = np.array(way, float)
    along = np.r_[0, np.cumsum(np.hypot(*np.diff(way, axis=0).T))]
    seconds = np.arange(0, along[-1] / SPEED + 8, 8).astype(int)
    x, y = (np.interp(SPEED * seconds, along, axis) + rng.normal(0, 3, len(seconds)) for axis in way.T)
    return [(user, trip, *fix) for fix in zip(start + seconds, x, y, strict=True)]


def table(trips):
    return pd.DataFrame(itertools.chain(*trips), columns=["user", "trip", "time", "x", "y"])


def fares(count, seed, people=300):
    rng, trips = np.random.default_rng(seed), []
    while len(trips) < count:
        x, y, to_x, to_y = BLOCK * rng.integers(BLOCKS, size=4)
        if abs(x - to_x) + abs(y - to_y) >= 1000:
            way, start = [(x, y), (to_x, y), (to_x, to_y)], START + rng.integers(3_000_000)
            trips.append(trip_rows(f"driver-{rng.integers(people)}", f"fare-{len(trips)}", way, start, rng))
    return table(trips)


def write(path, trips):
    degrees = {"lat": trips.y / METRES_PER_DEGREE, "lon": trips.x / METRES_PER_DEGREE}
    trips.assign(**degrees).drop(columns=["x", "y"]).to_csv(path, index=False, float_format="%.6f")
    return path


def hermit():
    """Someone who lives 3 km out of town, and drives in every day."""
    rng = np.random.default_rng(3)
    way = [(-3000, 1000), (2000, 1000), (2000, 2000)]
    return table(trip_rows("hermit", day, way, START + 86_400 * day, rng) for day in range(60))


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    return write(tmp_path_factory.mktemp("decoy") / "history.csv", pd.concat([fares(3000, 1), hermit()]))


@pytest.fixture(scope="module")
def trips():
    return fares(600, 2)


class Release:
    def __init__(self, folder, answers, process):
        self.folder, self.process = folder, process
        self.answers = pd.read_csv(answers)
        self.receipt = json.loads((folder / "receipt.json").read_text())
        sets = pd.read_csv(folder / "sets.csv")
        seconds = (pd.to_datetime(sets.time) - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
        self.sets = sets.assign(
            x=sets.lon * METRES_PER_DEGREE, y=sets.lat * METRES_PER_DEGREE, seconds=seconds
        )

    def files(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir()}

    def by_trip(self):
        """Each trip's real member, and its set: the members' points in their order."""
        shown = {
            number: rows[["member", "lat", "lon"]].to_numpy().tobytes()
            for number, rows in self.sets.groupby("set")
        }
        return {row.trip: (row.member, shown[row.set]) for row in self.answers.itertuples()}


@pytest.fixture
def decoy(trajveil, history):
    def run(trips, *options, past=history):
        name = f"out{len(list(trajveil.folder.glob('out*')))}"
        arguments = [
            write(trajveil.folder / "in.csv", trips),
            "-o",
            name,
            "--answers",
            "answers.csv",
            *options,
        ]
        process = trajveil("decoy", *arguments, *(["--history", past] if past else []))
        return Release(trajveil.folder / name, trajveil.folder / "answers.csv", process)

    return run


@pytest.fixture
def base(trajveil, tool, history):
    def run(trips):
        name = f"base{len(list(trajveil.folder.glob('base*')))}"
        arguments = [
            write(trajveil.folder / "in.csv", trips),
            "--history",
            history,
            "-o",
            name,
            "--answers",
            "a.csv",
        ]
        subprocess.run([tool("base_decoy"), *arguments], cwd=trajveil.folder, env=trajveil.env, check=True)
        return Release(trajveil.folder / name, trajveil.folder / "a.csv", None)

    return run


def test_the_release_and_its_answers(decoy, trajveil, trips):
    release = decoy(trips)
    assert (release.folder / "sets.csv").read_text().startswith("set,member,time,lat,lon\n")
    assert list(release.answers.columns) == ["set", "member", "user", "trip"]
    assert list(release.answers.set) == list(range(1, len(release.answers) + 1))
    assert len(release.answers) >= 0.9 * 600
    assert stat.S_IMODE((trajveil.folder / "answers.csv").stat().st_mode) == 0o600
    assert (release.sets.groupby("set").member.nunique() == 5).all()
    assert release.answers.member.value_counts(normalize=True).between(0.09, 0.31).all()

    starts = release.sets.groupby(["set", "member"]).seconds.first().unstack()
    true_starts = trips.groupby("trip").time.first()[release.answers.trip].to_numpy()
    assert (starts.to_numpy() == (true_starts // 900 * 900)[:, None]).all()
    assert starts[1].is_monotonic_increasing

    promise = release.receipt["guarantee"]
    assert release.receipt["personal_data"] and promise["k"] == 5
    assert 0.25 < promise["typical_chance"] < 0.28 < promise["worst_chance"] < 0.6
    assert "weaker than differential privacy" in promise["text"]
    assert release.receipt["settings"]["meaning_filter"].startswith("off")
    for content in release.files().values():
        assert not any(
            word in content for word in (b"driver-", b"fare-", b"in.csv", b"history.csv", b"ithheld")
        )


def test_the_release_is_the_same_whichever_member_was_real(decoy, base, trips):
    first = decoy(trips)
    by_set = {}
    for trip, (member, shown) in first.by_trip().items():
        by_set.setdefault(shown, {})[member] = trip
    stood_for = max(by_set.values(), key=len).values()
    assert len(stood_for) == 5
    alone = [trips[trips.trip == trip] for trip in stood_for]
    alone = [one.assign(time=one.time - one.time.min() + START + 100 * i) for i, one in enumerate(alone)]
    assert len({str(sorted(decoy(one).files().items())) for one in alone}) == 1
    assert len({base(one).files()["sets.csv"] for one in alone}) == 5


def jittered(trips, metres):
    rng = np.random.default_rng(4)
    return trips.assign(
        x=trips.x + rng.normal(0, metres, len(trips)), y=trips.y + rng.normal(0, metres, len(trips))
    )


def share_alike(first, second):
    both = first.keys() & second.keys()
    return sum(first[trip] == second[trip] for trip in both) / len(both)


def test_asking_again_gives_the_same_set(decoy, base, trajveil, trips):
    first = decoy(trips)
    assert decoy(trips.sample(frac=1, random_state=1), past=None).files() == first.files()
    again = decoy(jittered(trips, 8)).by_trip()
    assert share_alike(first.by_trip(), again) == 1
    assert len(first.by_trip().keys() - again.keys()) == 0
    # Under another name it is a new trip, and stays in its crowd unless it lay on the edge.
    assert share_alike(first.by_trip(), decoy(jittered(trips, 3).assign(user="other")).by_trip()) >= 0.95
    assert share_alike(base(trips).by_trip(), base(jittered(trips, 8)).by_trip()) == 0

    changed = write(trajveil.folder / "changed.csv", fares(1000, 5))
    assert decoy(trips, past=changed).files() == first.files()
    assert "frozen" in decoy(trips, past="no-longer-there.csv").process.stderr
    others = trips.assign(user=trips.user + "-twin")
    assert share_alike(first.by_trip(), decoy(others, "--rebuild", past=changed).by_trip()) == 0


def sets_of_each_trip(releases):
    sets = {}
    for release in releases:
        for trip, shown in release.by_trip().items():
            sets.setdefault(trip, set()).add(shown)
    return sets


def test_a_trip_that_goes_on_gets_no_second_set(decoy, trajveil, trips):
    """Each is sent again and again as it grows."""
    along = trips.groupby("trip").time.rank(pct=True)
    parts = [trips[along <= share] for share in (0.15, 0.5, 1)]
    releases = [decoy(part, "--withheld", "withheld.csv") for part in parts]
    assert {len(sets) for sets in sets_of_each_trip(releases).values()} == {1}
    assert "sent_before" in set(pd.read_csv(trajveil.folder / "withheld.csv").reason)
    assert [decoy(part).files() for part in parts] == [release.files() for release in releases]


def test_a_trip_that_was_withheld_at_first_keeps_the_set_of_a_later_copy(decoy, trips):
    astray = trips.assign(x=trips.x + 40 * (trips.time - trips.groupby("trip").time.transform("min")))
    decoy(pd.concat([astray, fares(20, 7).assign(user="other", trip=lambda rows: "other-" + rows.trip)]))
    sets = sets_of_each_trip([decoy(trips), decoy(jittered(trips, 25))])
    assert len(sets) > 500 and {len(shown) for shown in sets.values()} == {1}


def test_raw_tracks_keep_their_sets_where_the_cut_moves(decoy, trips):
    tracks = trips.assign(user=trips.trip)
    later = jittered(tracks[tracks.groupby("trip").cumcount() >= 4], 8)
    first, again = (decoy(rows.drop(columns="trip")) for rows in (tracks, later))
    for release in (first, again):
        starts = release.sets.groupby("set").seconds.first().to_numpy()
        release.answers = release.answers.assign(trip=release.answers.user, start=starts)
    both = first.answers.merge(again.answers, on="user")
    assert len(both) > 500 and (both.start_x == both.start_y).all()
    assert share_alike(first.by_trip(), again.by_trip()) == 1


def test_a_withheld_copy_does_not_cover_up_one_that_was_sent(decoy, trips):
    """Three copies start 0, 8 and 4 minutes late, so the last matches both of the others."""
    tracks = trips.assign(user=trips.trip)
    first = tracks.groupby("trip").time.transform("min")
    tracks = tracks.drop(columns="trip")
    astray = tracks.assign(x=tracks.x + 30 * (tracks.time - first))
    decoy(pd.concat([astray, tracks.assign(user="twin-" + tracks.user)]))
    sent = set(decoy(tracks.assign(time=tracks.time + 480)).answers.user)
    third = pd.concat([tracks.assign(time=tracks.time + 240), tracks.assign(user="new-" + tracks.user)])
    assert len(sent) > 400 and not sent & set(decoy(third, "--dataset", "other", "-k", 4).answers.user)


@pytest.mark.parametrize("option", [["--rebuild"], ["--dataset", "other"]])
def test_other_sets_withhold_the_trips_that_were_sent(decoy, trips, option):
    sent = decoy(trips[trips.user < "driver-2"]).by_trip()
    later = decoy(trips, "-k", 4, *option).by_trip()
    assert len(sent) > 150 and len(later) > 250 and not sent.keys() & later.keys()


def test_other_trips_are_not_taken_for_one_that_was_sent(decoy, trajveil, trips):
    usual = decoy(trips).by_trip()
    at_once = trips.assign(
        user="fleet", time=trips.time - trips.groupby("trip").time.transform("min") + START
    )
    assert decoy(at_once).by_trip() == usual
    abroad = write(trajveil.folder / "abroad.csv", fares(3000, 1).assign(x=lambda rows: rows.x + 50_000))
    assert len(decoy(trips.assign(x=trips.x + 50_000), "--dataset", "abroad", past=abroad).answers) > 500


def test_sets_come_from_the_history_and_the_key_alone(decoy, trajveil, trips):
    first = decoy(trips, "--threads", 1)
    decoy(fares(5, 6), "--rebuild", "--threads", 3)
    assert decoy(trips).files() == first.files()
    assert share_alike(first.by_trip(), decoy(trips, "--state", "elsewhere").by_trip()) == 0


def test_rules_that_the_frozen_sets_do_not_meet_are_refused(decoy, trajveil, trips):
    first = decoy(trips, "-k", 3)
    for option in [("-k", 5), ("--crowd", 64), ("--separation", "500m")]:
        refusal = trajveil("decoy", "in.csv", "-o", "more", *option, code=3)
        assert "frozen at k = 3" in refusal.stderr and not (trajveil.folder / "more").exists()
    assert decoy(trips, "--separation", "200m").files() == first.files()
    assert decoy(fares(50, 6), "-k", 7, "--dataset", "other").sets.member.max() == 7


def test_first_runs_at_once_agree(trajveil, history, trips):
    write(trajveil.folder / "in.csv", trips)
    runs = [trajveil.start("decoy", "in.csv", "--history", history, "-o", f"out{i}") for i in range(3)]
    notices = [run.communicate()[1] for run in runs]
    assert sum(b"frozen" in notice for notice in notices) == 2
    assert len({(trajveil.folder / f"out{i}/sets.csv").read_bytes() for i in range(3)}) == 1


def off_street(sets):
    """Of the points, and of the middles between them."""
    points = sets[["x", "y"]].to_numpy()
    middles = ((points[1:] + points[:-1]) / 2)[sets.member.diff()[1:] == 0]
    return np.abs((np.r_[points, middles] + BLOCK / 2) % BLOCK - BLOCK / 2).min(axis=1)


def test_routes_follow_the_streets_at_the_usual_pace(decoy, trips):
    sets = decoy(trips).sets
    assert np.quantile(off_street(sets), 0.99) < 18
    assert off_street(sets).max() < 45
    steps = sets.groupby(["set", "member"])[["x", "y", "seconds"]].diff().dropna()
    speed = np.hypot(steps.x, steps.y) / steps.seconds
    assert steps.seconds.min() >= 1 and speed.max() < 2 * SPEED
    assert speed.median() == pytest.approx(SPEED, rel=0.1)


def test_members_lie_apart_and_the_real_one_near(decoy, trips):
    release = decoy(trips)

    def dense(rows):
        along = np.r_[0, np.cumsum(np.hypot(np.diff(rows.x), np.diff(rows.y)))]
        return np.c_[
            tuple(np.interp(np.linspace(0, along[-1], 100), along, axis) for axis in (rows.x, rows.y))
        ]

    def gap(a, b):
        return KDTree(b).query(a)[0].mean()

    near = []
    for answer in release.answers.head(100).itertuples():
        members = [dense(rows) for _, rows in release.sets[release.sets.set == answer.set].groupby("member")]
        assert all(gap(a, b) + gap(b, a) > 2 * 180 for i, a in enumerate(members) for b in members[:i])
        near.append(gap(members[answer.member - 1], dense(trips[trips.trip == answer.trip])))
    assert np.median(near) < BLOCK


def test_no_fix_is_copied_and_a_lone_home_stays_hidden(decoy, base, history, trips):
    asked = pd.concat([trips, hermit().head(1000).assign(user="guest")])
    fixes = pd.MultiIndex.from_frame(pd.read_csv(history)[["lat", "lon"]])
    for release, leaks in [(decoy(asked), False), (base(asked), True)]:
        assert pd.MultiIndex.from_frame(release.sets[["lat", "lon"]]).isin(fixes).any() == leaks
        assert (release.sets.x.min() < -150) == leaks


def test_a_trip_unlike_the_history_is_withheld_and_only_the_operator_is_told(decoy, trajveil, trips):
    odd = trip_rows("sailor", "voyage", [(9000, 9000), (12_000, 9000)], START, np.random.default_rng(1))
    without = decoy(trips)
    release = decoy(pd.concat([trips, table([odd])]), "--withheld", "withheld.csv")
    withheld = pd.read_csv(trajveil.folder / "withheld.csv")
    assert release.files() == without.files()
    assert "voyage" in set(withheld.trip) and set(withheld.reason) <= {"unlike_history", "thin_history"}
    assert len(withheld) + len(release.answers) == 601
    assert f"Withheld {len(withheld)} trip" in release.process.stderr
    assert stat.S_IMODE((trajveil.folder / "withheld.csv").stat().st_mode) == 0o600
    write(trajveil.folder / "odd.csv", table([odd]))
    assert "every trip is withheld" in trajveil("decoy", "odd.csv", "-o", "none", code=3).stderr


@pytest.mark.parametrize(
    "thin",
    [
        lambda: fares(70, 1),
        lambda: fares(400, 1, people=4),
        lambda: fares(400, 1).assign(x=0.0, y=0.0),
        lambda: pd.concat(hermit().head(90).assign(user=user) for user in range(100)),
    ],
    ids=["few trips", "few people", "nobody moves", "all alike"],
)
def test_a_thin_history_is_refused_and_freezes_nothing(decoy, trajveil, trips, thin):
    write(trajveil.folder / "in.csv", trips)
    write(trajveil.folder / "thin.csv", thin())
    assert "too thin" in trajveil("decoy", "in.csv", "--history", "thin.csv", "-o", "no", code=3).stderr
    assert not (trajveil.folder / "no").exists()
    first = decoy(trips)
    trajveil("decoy", "in.csv", "--history", "thin.csv", "-o", "no", "--rebuild", code=3)
    assert decoy(trips, past=None).files() == first.files()


@pytest.mark.parametrize(
    ("option", "value"),
    [("min-overlap", 0.9), ("min-common", 1), ("match", "5m"), ("max-width", "3m"), ("min-meaning", 1),
     ("candidates", 2), ("separation", "500m"), ("crowd", 24)],
)  # fmt: skip
def test_each_threshold_changes_the_sets(decoy, trajveil, trips, option, value):
    rng = np.random.default_rng(1)
    lat, lon = rng.uniform(0, BLOCK * BLOCKS / METRES_PER_DEGREE, (2, 600))
    kinds = rng.choice(["cafe", "amenity=bank", "school", "bench"], 600)
    pd.DataFrame({"category": kinds, "lat": lat, "lon": lon}).to_csv(
        trajveil.folder / "places.csv", index=False
    )
    usual = decoy(trips, "--places", "places.csv")
    assert usual.receipt["settings"]["meaning_filter"] == "on"
    others = trips.assign(user=trips.user + "-twin")
    changed = decoy(others, "--places", "places.csv", "--rebuild", f"--{option}", value)
    assert changed.files()["sets.csv"] != usual.files()["sets.csv"]


def test_raw_tracks_of_few_people_serve_as_input_and_history(trajveil):
    trajveil("simulate", "-o", "town", "--people", 150, "--days", 20)
    points = (trajveil.folder / "town/points.csv").read_bytes()
    trajveil(
        "decoy", "-", "--history", "-", "-o", "out", "--answers", "a.csv", "--withheld", "w.csv", stdin=points
    )
    hidden, withheld = (len(pd.read_csv(trajveil.folder / name)) for name in ("a.csv", "w.csv"))
    assert hidden + withheld > 150 * 20 * 2 and hidden > 2 * withheld
    members = pd.read_csv(trajveil.folder / "out/sets.csv").groupby("set", sort=False).member.nunique()
    assert list(members.index) == list(range(1, hidden + 1)) and (members == 5).all()
    assert "few_people" not in set(pd.read_csv(trajveil.folder / "w.csv").reason)


def test_sets_of_few_people_are_for_their_own_trips_alone(decoy, trajveil, trips):
    def by_few(count, seed):
        """One of seven people makes half of them."""
        rows = fares(count, seed, people=12)
        return rows.assign(
            user=rows.user.where(rows.user.isin([f"driver-{n}" for n in range(6)]), "driver-x")
        )

    past, own = write(trajveil.folder / "few.csv", by_few(3000, 1)), by_few(600, 2)
    others = own.assign(user="stranger-" + own.trip, trip="other-" + own.trip)
    release = decoy(pd.concat([own, others]), "--withheld", "withheld.csv", past=past)
    withheld = pd.read_csv(trajveil.folder / "withheld.csv")
    assert release.receipt["guarantee"]["typical_chance"] > 0.3
    assert release.answers.user.str.startswith("driver").all() and len(release.answers) > 450
    assert (withheld.reason == "few_people").sum() == len(release.answers)
    assert not any(b"driver" in path.read_bytes() for path in trajveil.state.iterdir())

    for unknown in (others, own.drop(columns="user")):
        write(trajveil.folder / "in.csv", unknown)
        assert "not in the history" in trajveil("decoy", "in.csv", "-o", "no", code=3).stderr

    # Sets of an earlier version lack their people. A trip that was sent keeps its set, and no other gets one.
    store = sqlite3.connect(trajveil.state / "decoy.sqlite", isolation_level=None)
    assert store.execute("DELETE FROM records WHERE kind = 4").rowcount == 1
    store.close()
    later = own.assign(time=own.time + 10**7, trip="later-" + own.trip)
    assert decoy(pd.concat([own, later]), past=None).files() == release.files()


def test_crowds_of_commuters_grow_until_their_sets_suit_anyone(decoy, trajveil, trips):
    """Each repeats one trip, so that 16 trips, or the 30 of five people, say little of other people's."""
    habits = fares(1450, 1)
    habits = habits.assign(user=habits.trip)
    days = [
        jittered(habits, 1 + day / 10).assign(trip=day, time=habits.time + day * 86_400) for day in range(6)
    ]
    release = decoy(trips, past=write(trajveil.folder / "habits.csv", pd.concat(days)))
    assert len(release.answers) > 0.7 * 600 and release.receipt["guarantee"]["typical_chance"] <= 0.3


def test_a_long_input_is_remembered_whole(decoy, trajveil, trips):
    """It is judged in chunks, and known trips lie among new ones."""
    ends = trips[trips.groupby("trip").cumcount() % 12 == 0]
    copies = [ends.assign(user=ends.user + f"-{n}", trip=ends.trip + f"-{n}") for n in range(30)]
    rows = pd.concat(copies)
    early = rows.groupby("trip").time.transform("min") % 2 == 0
    decoy(trips.head(2000).assign(user="first"))
    write(trajveil.folder / "in.csv", rows[early])
    trajveil("decoy", "in.csv", "-o", "sent", "--answers", "sent.csv")
    write(trajveil.folder / "in.csv", rows)
    past = trajveil.folder / "past.csv"
    write(past, fares(3000, 1))
    trajveil("decoy", "in.csv", "-o", "next", "--rebuild", "--history", past, "--withheld", "withheld.csv")
    withheld = pd.read_csv(trajveil.folder / "withheld.csv")
    sent = set(pd.read_csv(trajveil.folder / "sent.csv").trip)
    assert len(sent) > 5000 and set(withheld.trip[withheld.reason == "sent_before"]) == sent


def test_mistakes_get_a_clear_error(trajveil, history, trips):
    write(trajveil.folder / "in.csv", trips)
    write(trajveil.folder / "nobody.csv", trips.drop(columns="user"))
    shutil.copy(history, trajveil.folder / "past.csv")

    def error(*options, code):
        return trajveil("decoy", "in.csv", "-o", "out", *options, code=code).stderr

    assert "give --history" in error(code=2)
    assert "private" in error("--history", "past.csv", "--answers", "out/a.csv", code=2)
    assert "replace an input" in error("--history", "past.csv", "--answers", "past.csv", code=2)
    assert "a file each" in error(
        "--history", "past.csv", "--answers", "a.csv", "--withheld", "./a.csv", code=2
    )
    assert "no person column" in error("--history", "nobody.csv", code=1)
    assert "wordnet-base" in error("--history", "past.csv", "--places", "in.csv", "--wordnet", "gone", code=1)
    trajveil.env["WNSEARCHDIR"] = "moved"
    assert "moved/index.noun" in error("--history", "past.csv", "--places", "in.csv", code=1)
    assert not (trajveil.folder / "out").exists()
    trajveil("decoy", "nobody.csv", "--history", "past.csv", "-o", "out", "--answers", "a.csv")


@pytest.mark.parametrize(
    "damage",
    ["UPDATE records SET bytes = substr(bytes, 1, 30) WHERE kind = 3", "DELETE FROM records WHERE kind = 0",
     "DELETE FROM records WHERE kind = 2", "UPDATE asked SET crowd = 99999"],
)  # fmt: skip
def test_damaged_sets_are_never_drawn_anew(decoy, trajveil, history, trips, damage):
    decoy(trips)
    store = sqlite3.connect(trajveil.state / "decoy.sqlite", isolation_level=None)
    store.execute(damage)
    store.close()
    assert "damaged" in trajveil("decoy", "in.csv", "--history", history, "-o", "again", code=1).stderr


def test_the_report_draws_sets(decoy, trips, open_page):
    page = open_page(decoy(trips).folder / "report.html")
    text = page.inner_text("body")
    assert "still personal data" in text and "Member 5" in text and "weakest set" in text
    assert page.locator("canvas").count() == 1
