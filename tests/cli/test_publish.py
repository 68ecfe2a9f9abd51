"""publish from the outside: planted crowds whose routes are known, a simulated city, and real data."""

import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

METRES_PER_DEGREE = 111_195
CENTRE = (48.0, 11.0)
MONDAY = pd.Timestamp("2026-03-02", tz="UTC")
MORNING = ("--from", "07:00", "--to", "09:00")
FILES = {"routes.csv", "routes.geojson", "receipt.json", "report.html"}
# Kilometres east and north. The first two cross in the middle, which a model of single steps would confuse.
CROSSING = {((-5, 0), (0, 0), (5, 0)): 3000, ((0, -5), (0, 0), (0, 5)): 2000, ((4, 4), (4, 4), (4, 4)): 1000}


def degrees(kilometres, centre=CENTRE):
    east, north = np.moveaxis(np.asarray(kilometres, float) * 1000 / METRES_PER_DEGREE, -1, 0)
    return centre[0] + north, (centre[1] + east / np.cos(np.radians(centre[0])) + 180) % 360 - 180


def kilometres(frame, centre=CENTRE):
    east = ((frame.lon - centre[1] + 180) % 360 - 180) * np.cos(np.radians(centre[0]))
    return np.stack([east, frame.lat - centre[0]], axis=-1) * METRES_PER_DEGREE / 1000


def fixes(paths, minutes=(420, 480, 540), centre=CENTRE):
    """One person for each path of an array (people, fixes, 2)."""
    people = len(paths)
    lat, lon = degrees(paths, centre)
    time = int(MONDAY.timestamp()) + 60 * np.broadcast_to(minutes, lat.shape).ravel()
    user = np.repeat(np.arange(people), lat.shape[1])
    return pd.DataFrame(
        {"user": user, "time": time, "lat": lat.ravel().round(6), "lon": lon.ravel().round(6)}
    )


def crowd(routes, scatter=0.01):
    paths = np.repeat(np.array(list(routes), float), list(routes.values()), axis=0)
    return paths + np.random.default_rng(1).normal(0, scatter, paths.shape)


class Release:
    def __init__(self, folder, centre=CENTRE):
        self.folder = folder
        self.table = pd.read_csv(folder / "routes.csv")
        self.receipt = json.loads((folder / "receipt.json").read_text())
        self.routes = self.table.drop_duplicates("route")
        self.counts = self.routes["count"].to_numpy()
        self.times = list(self.table.time[self.table.route == 1])
        self.paths = kilometres(self.table, centre).reshape(len(self.routes), -1, 2)

    def people_along(self, path, reach=0.7):
        return self.counts[(np.linalg.norm(self.paths - path, axis=2) < reach).all(axis=1)].sum()

    def share_near(self, lat, lon, reach):
        """Of all the time that people are present."""
        near = np.linalg.norm(kilometres(self.table, (lat, lon)), axis=1) < reach
        return self.table["count"][near].sum() / self.table["count"][self.table.lat.notna()].sum()


@pytest.fixture
def publish(trajveil):
    def run(source, *options, centre=CENTRE):
        if isinstance(source, pd.DataFrame):
            source.to_csv(trajveil.folder / "points.csv", index=False)
            source = "points.csv"
        trajveil("publish", source, "-o", "release", "--force", *options)
        return Release(trajveil.folder / "release", centre)

    return run


@pytest.mark.parametrize("delta", [0, 1e-8])
def test_planted_routes_come_out_with_their_counts(publish, delta):
    release = publish(fixes(crowd(CROSSING)), *MORNING, "--delta", delta, "--epsilon", 3)
    for path, people in CROSSING.items():
        assert release.people_along(path) == pytest.approx(people, abs=250)
    assert release.people_along(((-5, 0), (0, 0), (0, 5))) < 150
    assert (release.receipt["results"]["routes_above_threshold"] > 0) == (delta > 0)
    assert release.receipt["results"]["typical_distance_m"] < 500


def test_the_files_agree_and_the_budget_adds_up(publish):
    release = publish(fixes(crowd(CROSSING, 0.5)), *MORNING, "--delta", 0)
    routes, results = release.routes, release.receipt["results"]
    assert {path.name for path in release.folder.iterdir()} == FILES
    assert list(release.table) == ["route", "count", "time", "lat", "lon", "low", "high"]
    assert release.times == ["07:00", "08:00", "09:00"]
    assert ((routes.low >= 0) & (routes.low <= routes["count"]) & (routes["count"] <= routes.high)).all()
    assert routes["count"].is_monotonic_decreasing
    assert len(np.unique(np.nan_to_num(release.paths), axis=0)) == len(routes) == results["routes"]
    assert results["total"] == release.counts.sum()
    features = json.loads((release.folder / "routes.geojson").read_text())["features"]
    assert [feature["properties"]["count"] for feature in features] == list(release.counts)
    assert 0.999 < sum(step["epsilon"] for step in release.receipt["guarantee"]["spending"]) <= 1 + 1e-9


@pytest.mark.parametrize("delta", [0, 1e-8])
def test_intervals_hold_the_people_nearest_to_each_route(publish, delta):
    paths = np.random.default_rng(1).normal(0, 1.5, (10_000, 6, 2)).cumsum(axis=1) / 2
    release = publish(
        fixes(paths, 420 + 60 * np.arange(6)), "--from", "07:00", "--to", "12:00", "--delta", delta
    )
    absence = (release.receipt["results"]["absence_distance_m"] / 1000) ** 2
    costs = [
        np.nan_to_num(((paths - route) ** 2).sum(axis=2), nan=absence).sum(axis=1) for route in release.paths
    ]
    true = np.bincount(np.argmin(costs, axis=0), minlength=len(release.paths))
    routes = release.routes
    assert len(routes) > 500
    assert 0.89 < ((routes.low <= true) & (true <= routes.high)).mean() < 1


def test_a_stretch_takes_one_day_and_a_typical_day_takes_all(publish):
    east, north = ((0, 0), (3, 0), (6, 0)), ((0, 0), (0, 3), (0, 6))
    days = pd.concat(
        [fixes(crowd({east: 3000})), fixes(crowd({north: 3000}), np.array([420, 480, 540]) + 1440)]
    )
    stretch = publish(days, "--from", "2026-03-03T08:00", "--to", "2026-03-03T10:00", "--tz", "Europe/Berlin")
    assert stretch.times == [f"2026-03-03T0{hour}:00:00Z" for hour in (7, 8, 9)]
    assert stretch.people_along(north) > 2400
    typical = publish(days, "--from", "08:00", "--to", "10:00", "--tz", "Europe/Berlin", "--epsilon", 3)
    assert typical.times == ["08:00", "09:00", "10:00"]
    assert typical.people_along(east) == pytest.approx(1500, abs=250)
    assert typical.people_along(north) == pytest.approx(1500, abs=250)


@pytest.mark.parametrize(("unit", "total"), [("person", 2000), ("trip", 4000)])
def test_short_trips_between_timestamps_show_as_moves(publish, unit, total):
    there_and_back = ((0, 0), (2, 0), (4, 0), (4, 0), (2, 0), (1, 2))
    points = fixes(crowd({there_and_back: 2000}), (495, 500, 505, 1035, 1040, 1045))
    points["trip"] = 2 * points.user + np.tile([0, 0, 0, 1, 1, 1], 2000)
    release = publish(points, "--unit", unit, "--epsilon", 3)
    assert release.receipt["unit"] == unit
    assert release.counts.sum() == pytest.approx(total, rel=0.1)
    to_work = (np.linalg.norm(release.paths[:, 8:10] - [(0, 0), (4, 0)], axis=2) < 0.7).all(axis=1)
    assert release.counts[to_work].sum() == pytest.approx(2000, rel=0.2)
    assert release.counts[~np.isnan(release.paths[:, 3, 0])].sum() < 200


def test_a_city_on_the_antimeridian(publish):
    fiji = (-16.8, 180.0)
    release = publish(fixes(crowd(CROSSING), centre=fiji), *MORNING, "--epsilon", 3, centre=fiji)
    assert release.people_along(next(iter(CROSSING))) == pytest.approx(3000, abs=250)


def test_a_crowd_that_never_moves(publish):
    release = publish(fixes(crowd({((0, 0),) * 3: 2000}, 0)), *MORNING, "--epsilon", 3)
    assert release.people_along((0, 0)) == pytest.approx(2000, abs=200)


def test_commuters_go_out_by_day_and_come_home(publish, city):
    first = pd.read_csv(city / "points.csv", nrows=1)
    release = publish(city / "points.csv", "--epsilon", 3, centre=(first.lat[0], first.lon[0]))
    away = np.linalg.norm(release.paths - release.paths[:, :1], axis=2) > 0.5
    assert len(release.times) == 24
    assert np.average(away[:, 11], weights=release.counts) > 0.5
    assert np.average(away[:, 23], weights=release.counts) < 0.3


def test_many_people_get_a_grid_for_each_timestamp(publish):
    release = publish(
        fixes(crowd({path: 5 * n for path, n in CROSSING.items()}, 0.3)), *MORNING, "--epsilon", 5
    )
    assert release.receipt["results"]["grids"] == 3
    assert release.people_along(next(iter(CROSSING)), 1.5) == pytest.approx(15_000, rel=0.03)


def coordinates_near(folder, lat, lon):
    """The files that hold a number within 2 km of each of the two."""

    def mentions(text, degree):
        return any(abs(float(number) - degree) < 0.02 for number in re.findall(r"-?\d+\.\d{2,}", text))

    texts = {path.name: path.read_text() for path in folder.iterdir()}
    texts["report.html"] = "".join(
        re.findall(r'id="(?:data|receipt)"[^>]*>(.*?)</script>', texts["report.html"], re.S)
    )
    return {name for name, text in texts.items() if mentions(text, lat) and mentions(text, lon)}


@pytest.mark.parametrize(
    ("spot", "strays"), [((11, -12), 1), ((900, 700), 0)], ids=["in the region", "far away"]
)
def test_a_lone_person_leaves_no_trace_but_does_by_the_base_method(publish, trajveil, tool, spot, strays):
    """Noise alone puts a place near any one spot of the region in about one release in 3,000."""
    lat, lon = degrees(spot)
    time = int(MONDAY.timestamp()) + 5 * np.arange(100_000)
    loner = pd.DataFrame({"user": "the-loner", "time": time, "lat": round(lat, 6), "lon": round(lon, 6)})
    pd.concat([fixes(crowd(CROSSING, 0.3)), loner]).to_csv(trajveil.folder / "points.csv", index=False)
    traces = 0
    for _ in range(5):
        release = publish("points.csv", *MORNING)
        traces += bool(coordinates_near(release.folder, lat, lon))
    assert traces <= strays
    assert not any(
        word in path.read_text() for path in release.folder.iterdir() for word in ("the-loner", "points.csv")
    )
    west, south, east, north = release.receipt["settings"]["region"]
    assert max(east - west, north - south) < 2

    subprocess.run(
        [tool("base_publish"), "points.csv", "-o", "base", *MORNING], cwd=trajveil.folder, check=True
    )
    assert coordinates_near(trajveil.folder / "base", lat, lon) == FILES - {"receipt.json"}


def test_a_delta_too_small_to_list_routes_still_gives_a_release(publish):
    release = publish(fixes(crowd(CROSSING)), *MORNING, "--delta", 1e-300)
    assert release.receipt["results"]["routes_above_threshold"] == 0
    assert release.counts.sum() == pytest.approx(6000, rel=0.1)


@pytest.mark.parametrize(("epsilon", "factor"), [(0.2, "1.23"), (1, "2.72"), (1000, "e to the power 1000")])
def test_the_promised_factor_is_rounded_up(publish, trajveil, epsilon, factor):
    trajveil("budget", "--limit", epsilon)
    release = publish(fixes(crowd(CROSSING)), *MORNING, "--epsilon", epsilon)
    assert f"a factor of at most {factor} (" in release.receipt["guarantee"]["text"]


def test_fixes_four_centuries_apart(publish):
    points = fixes(crowd(CROSSING))
    points["time"] = pd.to_datetime(points.time, unit="s").dt.strftime("%Y-%m-%dT%H:%M:%SZ")
    ends = [points[::3].assign(time=f"{year}-06-01T20:00:00Z", lat=0, lon=0) for year in (1801, 2198)]
    release = publish(pd.concat([points, *ends]), *MORNING, "--epsilon", 3, "--region", "10.8,47.9,11.2,48.1")
    assert release.people_along(next(iter(CROSSING))) == pytest.approx(3000, abs=250)


def test_routes_found_in_a_sample_keep_their_whole_counts(publish):
    """Long routes of many people would not fit into memory."""
    points = fixes(crowd({path: 3 * people for path, people in CROSSING.items()}))
    release = publish(points, *MORNING, "--every", "2m", "--max-days", 200, "--epsilon", 10)
    assert release.receipt["results"]["routes_above_threshold"] > 0
    release.paths = release.paths[:, ::30]
    for path, people in CROSSING.items():
        assert release.people_along(path, 1) == pytest.approx(3 * people, rel=0.1)


def test_three_people_are_refused_and_charged(trajveil):
    points = fixes(crowd({((0, 0), (1, 1), (2, 2)): 3})).to_csv(index=False).encode()
    assert "What would help" in trajveil("publish", "-", "-o", "release", stdin=points, code=3).stderr
    assert not (trajveil.folder / "release").exists()
    assert trajveil.json("budget")["epsilon_spent"] == 1


def test_a_window_with_nobody_in_it_is_refused(trajveil):
    points = fixes(crowd(CROSSING)).to_csv(index=False).encode()
    refusal = trajveil(
        "publish", "-", "-o", "release", "--from", "14:00", "--to", "16:00", stdin=points, code=3
    )
    assert "too few people" in refusal.stderr
    assert not (trajveil.folder / "release").exists()


@pytest.mark.parametrize(
    ("options", "times"),
    [
        (("--from", "7:00", "--every", "8h"), ["07:00", "15:00", "23:00"]),
        (("--from", "23:00", "--to", "08:30", "--every", "270m"), ["23:00", "03:30", "08:00"]),
        (("--from", "00:00", "--to", "24:00", "--every", "8h"), ["00:00", "08:00", "16:00"]),
    ],
)
def test_timestamps(publish, options, times):
    assert publish(fixes(crowd(CROSSING)), *options).times == times


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--from", "7"), "neither a time of day"),
        (("--from", "25:00"), "neither a time of day"),
        (("--from", "2026-03-02T07:00"), "a date in both"),
        (("--from", "2026-03-03", "--to", "2026-03-02"), "before --from"),
        (("--from", "07:00", "--to", "07:30"), "two timestamps"),
        (("--every", "90s"), "whole minutes"),
        (("--from", "2026-01-01", "--to", "2027-01-01"), "the limit is 1440"),
    ],
)
def test_a_bad_timetable_costs_nothing(trajveil, city, options, message):
    assert message in trajveil("publish", city / "points.csv", "-o", "release", *options, code=2).stderr
    assert trajveil.json("budget")["epsilon_spent"] == 0


def test_the_report_shows_the_routes_offline(publish, open_page):
    release = publish(fixes(crowd(CROSSING, 0.3)), *MORNING)
    page = open_page(release.folder / "report.html")
    top = release.routes.iloc[0]
    assert page.locator(".leaflet-control-scale").is_visible()
    assert "nearest" in page.inner_text("main")
    row = page.locator("tbody tr").first
    assert f"{top['count']:,} {top.low:,} to {top.high:,}" in row.inner_text()

    def picture():
        return page.locator(".map canvas").evaluate("canvas => canvas.toDataURL()")

    pictures = {picture()}
    page.locator("input[type=range]").fill("2")
    assert page.inner_text(".slider output") == "09:00"
    pictures.add(picture())
    row.click()
    assert len(pictures | {picture()}) == 3


@pytest.mark.slow
def test_accuracy_on_real_evenings(publish, shared):
    real, scorer = shared("data/sf-evenings.csv.gz"), shared("tools/score_routes.py")
    scores = []
    for _ in range(5):
        release = publish(real, "--from", "01:00", "--to", "02:50", "--every", "10m", "--delta", 0)
        command = [sys.executable, scorer, real, release.folder / "routes.csv", "--json"]
        scores.append(json.loads(subprocess.run(command, check=True, capture_output=True).stdout))
    # The best run of each, so that noise cannot fail the test.
    assert (
        pd.DataFrame(scores).min() <= pd.Series({"total": 0.01, "presence": 220, "moves": 300, "whole": 200})
    ).all()


@pytest.mark.slow
def test_raw_cabs_show_downtown_and_the_airport(publish, shared):
    releases = [publish(shared("data/sf-cabs-3days.csv.gz")) for _ in range(6)]
    assert max(release.share_near(37.785, -122.41, 4) for release in releases) > 0.3
    assert max(release.share_near(37.617, -122.385, 4) for release in releases) > 0.02


@pytest.mark.slow
def test_people_with_a_few_trips_each_get_routes_that_move(publish, shared):
    trips = pd.read_csv(shared("data/sf-trips-20k.csv.gz"))
    trips["user"] = trips.user.astype(str) + trips.groupby("trip").time.transform("first").str[:10]
    release = publish(trips, centre=(37.78, -122.41))
    moves = (np.linalg.norm(np.diff(release.paths, axis=1), axis=2) > 0.5).any(axis=1)
    assert release.counts.sum() == pytest.approx(trips.user.nunique(), rel=0.1)
    assert np.average(moves, weights=release.counts) > 0.7


def test_worldwide_check_ins_give_one_city_or_a_refusal(trajveil, shared):
    outcome = trajveil("publish", shared("data/gowalla-checkins.csv.gz"), "-o", "release", code=(0, 3))
    if outcome.returncode:
        assert "What would help" in outcome.stderr
        return
    release = Release(trajveil.folder / "release")
    assert release.table.lat.max() - release.table.lat.min() < 1.5
    assert "main one" in outcome.stderr
