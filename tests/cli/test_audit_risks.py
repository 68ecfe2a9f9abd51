"""The audit's figures on the input, against their definitions."""

from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

START = 1_700_002_800  # on the hour
HOUR = 3600


def random_lives(rng, people, places, most_fixes):
    """For each person, (place, second) in order of time."""
    popularity = rng.dirichlet(np.ones(places))
    counts = rng.integers(1, most_fixes + 1, people)
    return [
        list(
            zip(
                rng.choice(places, n, p=popularity),
                np.sort(rng.choice(3 * HOUR, n, replace=False)),
                strict=True,
            )
        )
        for n in counts
    ]


def write(path, lives):
    rows = [(f"u{who}", START + t, 40 + p / 100, -3.5) for who, life in enumerate(lives) for p, t in life]
    pd.DataFrame(rows, columns=["user", "time", "lat", "lon"]).sample(frac=1, random_state=0).to_csv(
        path, index=False
    )


def is_subsequence(part, whole):
    rest = iter(whole)
    return all(item in rest for item in part)


def brute_force(lives, known, tolerance):
    """Every choice of facts against every person."""
    places = [[p for p, _ in life] for life in lives]
    hours = [[(p, t // HOUR) for p, t in life] for life in lives]
    counts = [Counter(sequence) for sequence in places]
    distinct = [list(count) for count in counts]
    favourites = [sorted(count, key=lambda p, count=count: (-count[p], p))[:2] for count in counts]

    def risk(facts, size, fits):
        everyone = range(len(lives))
        choices = [set(combinations(own, min(size, len(own)))) for own in facts]
        return [1 / min(sum(fits(c, a, b) for b in everyone) for c in choices[a]) for a in everyone]

    def weighed(whole):
        def fits(choice, a, b):
            if not set(choice) <= set(counts[b]):
                return False
            pairs = [[counts[who][p] / whole(who, choice) for who in (a, b)] for p in choice]
            return all(y - y * tolerance <= x <= y + y * tolerance for x, y in pairs)

        return risk(distinct, known, fits)

    return {
        "location": risk(places, known, lambda choice, _, b: not Counter(choice) - counts[b]),
        "location_sequence": risk(places, known, lambda choice, _, b: is_subsequence(choice, places[b])),
        "location_time": risk(hours, known, lambda choice, _, b: not Counter(choice) - Counter(hours[b])),
        "unique_location": risk(distinct, known, lambda choice, _, b: set(choice) <= set(counts[b])),
        "frequency": weighed(lambda who, choice: 1),
        "probability": weighed(lambda who, choice: len(places[who])),
        "proportion": weighed(lambda who, choice: max(counts[who][p] for p in choice)),
        "home_work": risk(favourites, 2, lambda choice, _, b: set(choice) <= set(favourites[b])),
    }


def per_person(trajveil, points, *options):
    figures = trajveil.json("audit", points, "--per-person", "people.csv", *options)
    return pd.read_csv(trajveil.folder / "people.csv", index_col="user"), figures["input"]


@pytest.mark.parametrize("tolerance", [0, 0.4])
@pytest.mark.parametrize("known", [1, 2, 3, 5])
@pytest.mark.parametrize(("people", "places", "most_fixes"), [(30, 4, 9), (40, 15, 6)])
def test_risks_equal_brute_force(trajveil, people, places, most_fixes, known, tolerance):
    lives = random_lives(np.random.default_rng([places, known]), people, places, most_fixes)
    lives += lives[:2]
    write(trajveil.folder / "in.csv", lives)
    found, figures = per_person(trajveil, "in.csv", "--known", known, "--tolerance", tolerance)
    found = found.loc[[f"u{who}" for who in range(len(lives))]]
    assert found["exact"].all()
    for attack, risks in brute_force(lives, known, tolerance).items():
        assert found[attack].tolist() == pytest.approx(risks, abs=1e-6), attack
        summary = figures["risks"]["attacks"][attack]
        assert summary["mean_risk"] == pytest.approx(np.mean(risks))
        assert summary["singled_out"]["hits"] == risks.count(1) and not summary["singled_out"]["sampled"]


def test_risks_in_a_dense_crowd_equal_brute_force(trajveil):
    """Few are singled out at a glance, so pairs are counted, and threads share the people."""
    rng = np.random.default_rng(3)
    lives = random_lives(rng, 150, 3, 6) + random_lives(rng, 50, 6, 3)
    write(trajveil.folder / "in.csv", lives)
    found, _ = per_person(trajveil, "in.csv", "--threads", 3)
    found = found.loc[[f"u{who}" for who in range(len(lives))]]
    for attack, risks in brute_force(lives, 2, 0).items():
        assert found[attack].tolist() == pytest.approx(risks, abs=1e-6), attack
        assert min(risks) < 0.5


def test_a_crowd_with_both_rare_and_popular_places(trajveil):
    """Places are indexed in two ways, by their popularity."""
    rng = np.random.default_rng(1)
    lives = [
        [(rng.integers(3), 0), (rng.integers(3, 500), 1), (rng.integers(3, 500), 2)] for _ in range(1500)
    ]
    write(trajveil.folder / "in.csv", lives)
    pairs = [set(combinations(sorted({p for p, _ in life}), 2)) for life in lives]
    holders = Counter(pair for own in pairs for pair in own)
    found, _ = per_person(trajveil, "in.csv")
    for who, own in enumerate(pairs):
        assert found["unique_location"][f"u{who}"] == pytest.approx(
            1 / min(holders[p] for p in own), abs=1e-6
        )


def test_the_cell_says_what_one_place_is(trajveil):
    (trajveil.folder / "in.csv").write_text(
        f"user,time,lat,lon\na,{START},40.0005,3.0005\nb,{START},40.000501,3.0005\n"
    )
    assert per_person(trajveil, "in.csv")[0]["location"].tolist() == [0.5, 0.5]
    assert per_person(trajveil, "in.csv", "--cell", "0m")[0]["location"].tolist() == [1, 1]


def test_a_search_that_is_cut_short_says_so(trajveil):
    """Nobody fits all of a person's places, but several fit any five."""
    everywhere = [(place, place) for place in range(200)]
    others = [
        [(300 + place, t) if place == own else (place, t) for place, t in everywhere] for own in range(8)
    ]
    write(trajveil.folder / "in.csv", [everywhere, *others])
    found, figures = per_person(trajveil, "in.csv", "--known", 5)
    assert figures["risks"]["cut_short"] == 1 and found.index[found["exact"] == 0].tolist() == ["u0"]


def test_known_points_single_out_the_share_that_counting_gives(trajveil):
    lives = random_lives(np.random.default_rng(2), 60, 12, 7)
    write(trajveil.folder / "in.csv", lives)
    row = trajveil.json("audit", "in.csv")["input"]["singled_out"][1]
    assert (row["cell_m"], row["slot_s"]) == (500, HOUR)
    points = [[(p, t // HOUR) for p, t in life] for life in lives]
    for known, share in enumerate(row["by_known_points"], 1):
        choices = [list(combinations(own, min(known, len(own)))) for own in points]
        truth = np.mean(
            [np.mean([sum(set(c) <= set(b) for b in points) == 1 for c in own]) for own in choices]
        )
        assert share["sampled"] and share["low"] < share["share"] < share["high"] < share["low"] + 0.04
        assert share["share"] == pytest.approx(truth, abs=0.04)


def test_a_large_crowd_is_sampled_unless_everyone_is_asked_for(trajveil):
    write(trajveil.folder / "in.csv", random_lives(np.random.default_rng(3), 8000, 150, 3))
    sample = trajveil.json("audit", "in.csv")["input"]["risks"]
    found, whole = per_person(trajveil, "in.csv")
    assert sample["sampled"] and not whole["risks"]["sampled"] and len(found) == 8000
    attack = sample["attacks"]["location"]
    assert attack["mean_low"] < attack["mean_high"]
    assert attack["mean_risk"] == pytest.approx(
        found["location"].mean(), abs=attack["mean_high"] - attack["mean_low"]
    )


@pytest.mark.parametrize("centre", ["50.25,0", "39.9,116.4", "-16.8,180", "37.8,-122.4"])
def test_homes_and_workplaces_are_found_wherever_night_falls(trajveil, centre):
    trajveil("simulate", "-o", "city", "--people", 400, f"--centre={centre}")
    truth = pd.read_csv(trajveil.folder / "city/homes.csv", index_col="user")
    off = (per_person(trajveil, "city/points.csv")[0][truth.columns] - truth + 180) % 360 - 180
    for place in ("home", "work"):
        assert (np.hypot(off[f"{place}_lat"], off[f"{place}_lon"]) * 111_195 < 100).mean() > 0.98
    assert (trajveil.folder / "people.csv").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("every", ["1h", "29h"])
def test_night_is_by_longitude_unless_a_zone_is_given(trajveil, every):
    """Someone in Beijing, as a track and as check-ins too sparse for any stay."""
    time = pd.date_range("2024-03-04", periods=200, freq=every, tz="Asia/Shanghai")
    lat = np.where((time.hour >= 8) & (time.hour < 19), 39.95, 39.9)
    pd.DataFrame({"user": "a", "time": time.tz_convert("UTC"), "lat": lat, "lon": 116.4}).to_csv(
        trajveil.folder / "in.csv", index=False
    )
    assert per_person(trajveil, "in.csv")[0].loc["a", ["home_lat", "work_lat"]].tolist() == [39.9, 39.95]
    assert per_person(trajveil, "in.csv", "--tz", "America/New_York")[0].loc["a", "home_lat"] == 39.95


def test_one_point_by_day_has_no_home(trajveil):
    (trajveil.folder / "in.csv").write_text("user,time,lat,lon\na,2024-03-04T12:00Z,90,0\n")
    found, figures = per_person(trajveil, "in.csv")
    assert np.isnan(found.loc["a", "home_lat"]) and found.loc["a", "location"] == 1 and figures["homes"] == 0


def test_help_with_epsilon_spends_nothing_and_is_about_right(trajveil, city):
    outlook = trajveil.json("audit", city / "points.csv")["epsilon"]
    assert "not private" in outlook["warning"] and not trajveil.state.exists()
    errors = [row["by_person"]["flows"] for row in outlook["rows"]]
    assert errors == sorted(errors, reverse=True) and errors[0] > 5 * errors[-1]
    assert all(row["by_trip"]["flows"] < row["by_person"]["flows"] for row in outlook["rows"])
    trajveil("flows", city / "points.csv", "-o", "flows", "--cell", "1200m", "--epsilon", 3)
    measured = (
        1 - trajveil.json("audit", city / "points.csv", "--release", "flows")["release"]["use"]["flows"]
    )
    assert outlook["rows"][3]["epsilon"] == 3 and errors[3] / 3 < measured < 2 * errors[3]
