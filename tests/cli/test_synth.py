"""synth as its users meet it. The sensitivity of its statistics is tested in tests/unit/test_synth.c."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

METRES_PER_DEGREE = 111_195
MONDAY = 1_772_409_600
SAN_FRANCISCO, PORTO = "-122.52,37.60,-122.35,37.82", "-8.72,41.10,-8.53,41.26"
MEASURES = ("density", "flow", "ends", "od", "route", "length", "span", "range", "pattern")
# For each measure, the best that any published synthesizer reached on that input.
BEST_PEER = {
    "sf-trips-20k": (0.488, 0.450, 0.552, 0.517, 0.502, 0.153, 0.246, 0.342, 0.712),
    "sf-trips-100k": (0.458, 0.465, 0.533, 0.602, 0.507, 0.205, 0.265, 0.561, 0.661),
    "porto-trips": (0.483, 0.502, 0.593, 0.620, 0.486, 0.218, 0.267, 0.447, 0.693),
}


def commutes(people, centre=(50, 10), trips_each=1, start=MONDAY + 8 * 3600, first_id=0):
    """Trips along one street, 4 km east and then 3 km north, at 10 m/s, that start within the hour."""
    rng = np.random.default_rng(first_id)
    count = people * trips_each
    way = np.array([[0, 0], [0, 2000], [0, 4000], [3000, 4000]])
    metres = way + rng.normal(0, 20, (count, 4, 2))
    lon = centre[1] + metres[..., 1] / METRES_PER_DEGREE / np.cos(np.radians(centre[0]))
    week = np.arange(count) % trips_each * 7 * 86_400
    time = (start + week + rng.integers(3600, size=count))[:, None] + [0, 200, 400, 700]
    columns = {
        "user": np.repeat(first_id + np.arange(count) // trips_each, 4),
        "trip": np.repeat(np.arange(count) % trips_each, 4),
        "time": time.ravel(),
        "lat": (centre[0] + metres[..., 0] / METRES_PER_DEGREE).ravel().round(6),
        "lon": ((lon + 180) % 360 - 180).ravel().round(6),
    }
    return pd.DataFrame(columns)


def synthesize(trajveil, source, *options, code=0):
    if isinstance(source, pd.DataFrame):
        source.to_csv(trajveil.folder / "input.csv", index=False)
        source = "input.csv"
    run = trajveil("synth", source, "-o", "out", "--force", *options, code=code)
    if run.returncode:
        return run.stderr
    return pd.read_csv(trajveil.folder / "out/trips.csv", parse_dates=["time"])


def receipt_of(trajveil):
    return json.loads((trajveil.folder / "out/receipt.json").read_text())


def offsets(points, centre):
    """Metres north and east."""
    east = ((points.lon - centre[1] + 180) % 360 - 180) * np.cos(np.radians(centre[0]))
    return (points.lat - centre[0]) * METRES_PER_DEGREE, east * METRES_PER_DEGREE


def share_on_real_ground(points, real, degrees):
    """The share of the points that lie in a square which the real ones visit."""
    ours, theirs = (
        pd.MultiIndex.from_arrays([f.lat // degrees, f.lon // degrees]) for f in (points, pd.read_csv(real))
    )
    return ours.isin(theirs.unique()).mean()


@pytest.fixture
def score(trajveil, shared):
    def of(real):
        command = [sys.executable, shared("tools/score_trips.py"), real, "out/trips.csv", "--json"]
        return json.loads(
            subprocess.run(command, cwd=trajveil.folder, check=True, capture_output=True).stdout
        )

    return of


def test_a_release_from_raw_tracks_is_whole(trajveil, city, open_page):
    points = synthesize(trajveil, city / "points.csv", "--count", 3000)
    assert list(points) == ["trip", "time", "lat", "lon"]
    assert list(points.trip.unique()) == list(range(1, 3001))
    assert points.trip.is_monotonic_increasing
    assert points.groupby("trip").size().min() >= 2
    assert points.groupby("trip").time.diff().min() >= pd.Timedelta(seconds=1)

    assert share_on_real_ground(points, city / "points.csv", 0.005) > 0.9

    receipt = receipt_of(trajveil)
    assert (receipt["mechanism"], receipt["unit"], receipt["personal_data"]) == ("synth", "person", False)
    west, south, east, north = receipt["settings"]["region"]
    assert points.lon.between(west, east).all() and points.lat.between(south, north).all()
    assert trajveil.json("budget")["epsilon_spent"] == 1

    lines = json.loads((trajveil.folder / "out/trips.geojson").read_text())["features"]
    assert len(lines) == 3000
    assert lines[0]["geometry"]["coordinates"] == points[points.trip == 1][["lon", "lat"]].to_numpy().tolist()

    page = open_page(trajveil.folder / "out/report.html")
    page.select_option("select", index=2)
    for words in ("3,000", "Weekend day", "Median length", "Duration"):
        assert words in page.inner_text("body")


def likeness_to_commutes(points, centre):
    north, east = offsets(points, centre)
    on_street = (north.abs() < 300) & east.between(-300, 4300) | ((east - 4000).abs() < 300) & north.between(
        -300, 3300
    )
    trips = points.assign(north=north, east=east).groupby("trip")
    first, last = trips.first(), trips.last()
    return {
        "on_street": on_street.mean(),
        "from_home": (np.hypot(first.north, first.east) < 500).mean(),
        "to_work": (np.hypot(last.north - 3000, last.east - 4000) < 500).mean(),
        "seconds": (last.time - first.time).dt.total_seconds().median(),
    }


@pytest.mark.parametrize("centre", [(50, 10), (-17, 179.98), (78, 15)])
@pytest.mark.parametrize(("delta", "runs"), [(0, 5), (1e-8, 1)])
def test_trips_keep_to_the_street_its_direction_and_its_speed(trajveil, centre, delta, runs):
    """The noise at delta 0 has a long tail, so there the median of several releases is judged."""
    real = commutes(8000, centre)
    releases = [synthesize(trajveil, real, "--delta", delta, "--count", 2000) for _ in range(runs)]
    figures = pd.DataFrame(likeness_to_commutes(points, centre) for points in releases).median()
    assert figures.on_street > 0.85
    assert figures.from_home > 0.8
    assert figures.to_work > 0.8
    assert 500 < figures.seconds < 1000


@pytest.mark.parametrize(("day", "days"), [(1, {0, 1, 2, 3, 4}), (5, {5, 6})])
def test_starts_keep_their_local_hour_and_kind_of_day(trajveil, day, days):
    eight_in_tokyo = MONDAY + day * 86_400 - 3600
    points = synthesize(trajveil, commutes(8000, start=eight_in_tokyo), "--tz", "Asia/Tokyo", "--count", 2000)
    starts = points.groupby("trip").time.first().dt.tz_convert("Asia/Tokyo").dt
    assert ((starts.hour == 8) & starts.day_of_week.isin(days)).mean() > 0.7
    assert days <= set(starts.day_of_week)


def test_rush_hours_are_slower(trajveil):
    slow = commutes(8000, first_id=8000, start=MONDAY + 16 * 3600)
    slow["time"] += np.tile([0, 200, 400, 700], 8000)
    trips = synthesize(trajveil, pd.concat([commutes(8000), slow]), "--count", 2000).groupby("trip").time
    seconds = (trips.last() - trips.first()).dt.total_seconds().groupby(trips.first().dt.hour).median()
    assert seconds[16] > 1.3 * seconds[8]


def test_the_count_is_a_noisy_one_unless_given(trajveil):
    real = commutes(3000)
    counts = [synthesize(trajveil, real, "--unit", "trip").trip.max() for _ in range(4)]
    assert len(set(counts)) > 1
    assert all(2400 < count < 3600 for count in counts)
    assert synthesize(trajveil, real, "--count", 1).trip.max() == 1


@pytest.mark.parametrize("count", [0, 5_000_001, "many"])
def test_a_bad_count_costs_nothing(trajveil, count):
    assert "--count" in synthesize(trajveil, commutes(10), "--count", count, code=2)
    assert trajveil.json("budget")["epsilon_spent"] == 0


def test_few_people_get_a_refusal_that_helps(trajveil):
    assert "What would help" in synthesize(trajveil, commutes(20, trips_each=100), code=3)
    assert not (trajveil.folder / "out").exists()


@pytest.mark.parametrize("points_each", [1, 4])
def test_people_who_go_nowhere_get_a_refusal(trajveil, points_each):
    still = commutes(5000).groupby("user").head(points_each).assign(lat=50.0, lon=10.0)
    assert "What would help" in synthesize(trajveil, still, code=3)


@pytest.mark.parametrize("options", [(), ("--region", "9.9,49.9,10.2,50.1")])
def test_200_people_get_a_coarse_release_or_a_refusal(trajveil, options):
    outcome = synthesize(trajveil, commutes(200, trips_each=5), *options, code=(0, 3))
    if isinstance(outcome, str):
        assert "What would help" in outcome
    else:
        north, east = offsets(outcome, (50, 10))
        assert np.median(np.hypot(north - 1000, east - 3000)) < 20_000
        assert receipt_of(trajveil)["results"]["detail_m"] > 300


def test_a_loner_with_5000_trips_leaves_no_trace(trajveil):
    spot = (50.1, 10.15)
    loner = commutes(1, spot, trips_each=5000, first_id=987_654_321)
    points = synthesize(trajveil, pd.concat([commutes(5000), loner]), "--region", "9.9,49.9,10.3,50.2")
    north, east = offsets(points, spot)
    assert (np.hypot(north - 1500, east - 2000) < 4000).groupby(points.trip).any().mean() <= 0.01
    assert receipt_of(trajveil)["results"]["real_trips_estimated"] < 8000
    for file in (trajveil.folder / "out").iterdir():
        assert not any(secret in file.read_text() for secret in ("987654321", "input.csv")), file.name


@pytest.mark.slow
@pytest.mark.parametrize(("variant", "leaks"), [("honest", False), ("by-trip", True)])
def test_the_loss_over_many_runs_stays_within_epsilon(tool, variant, leaks):
    bound = subprocess.run([tool("synth_loss"), variant, "110"], check=True, capture_output=True).stdout
    assert (float(bound) > 1) == leaks


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "region", "most"),
    [
        ("sf-trips-20k", SAN_FRANCISCO, 0.14),
        ("sf-trips-100k", SAN_FRANCISCO, 0.08),
        ("porto-trips", PORTO, 0.24),
    ],
)
def test_every_measure_beats_the_best_peer(trajveil, shared, score, name, region, most):
    real, runs = shared(f"data/{name}.csv.gz"), []
    for _ in range(1 if name == "sf-trips-100k" else 3):
        synthesize(trajveil, real, "--unit", "trip", "--delta", 0, "--region", region)
        runs.append(score(real))
    errors = pd.DataFrame(runs).median()
    assert errors["spatial"] <= most
    assert (errors[list(MEASURES)] < np.array(BEST_PEER[name])).all(), errors
    if name == "sf-trips-100k":
        assert errors["hour"] <= 0.10 and errors["duration"] <= 0.06


@pytest.mark.slow
def test_people_are_protected_and_the_trips_still_useful(trajveil, shared, score):
    real = shared("data/sf-trips-100k.csv.gz")
    errors = []
    for _ in range(3):
        synthesize(trajveil, real, "--count", 10_000)
        errors.append(score(real)["spatial"])
    assert np.median(errors) <= 0.32


@pytest.mark.slow
def test_error_falls_as_epsilon_rises(trajveil, shared, score):
    real, errors = shared("data/sf-trips-20k.csv.gz"), []
    trajveil("budget", "--limit", 20)
    for epsilon in (0.1, 1, 10):
        synthesize(trajveil, real, "--unit", "trip", "--region", SAN_FRANCISCO, "--epsilon", epsilon)
        errors.append(score(real)["spatial"])
    assert errors == sorted(errors, reverse=True)


@pytest.mark.slow
def test_trips_neither_zigzag_nor_cross_the_bay(trajveil, shared):
    real = shared("data/sf-trips-100k.csv.gz")
    points = synthesize(trajveil, real, "--unit", "trip", "--region", SAN_FRANCISCO, "--count", 20_000)

    assert share_on_real_ground(points, real, 0.005) > 0.99
    north, east = offsets(points, (37.7, -122.4))
    heading = np.arctan2(north.groupby(points.trip).diff(), east.groupby(points.trip).diff())
    hairpins = np.cos(heading.groupby(points.trip).diff()) < -0.7
    assert (hairpins.groupby(points.trip).sum() > 1).mean() < 0.05


@pytest.mark.slow
def test_ships_keep_to_the_water(trajveil, shared):
    real = shared("data/ny-harbor-ships.csv.gz")
    points = synthesize(trajveil, real, "--unit", "trip", "--epsilon", 10)
    assert share_on_real_ground(points, real, 0.02) > 0.85
