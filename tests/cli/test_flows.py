"""`flows`: zones, periods, accuracy and refusals."""

import json

import numpy as np
import pandas as pd
import pytest
import shapely

from bench.flow_errors import judge, read_flows, trips_between

MONDAY = pd.Timestamp("2026-03-02T00:00:00Z")


def feature(geometry, **members):
    return {"type": "Feature", "geometry": shapely.geometry.mapping(geometry), **members}


def named(**zones):
    return [feature(geometry, properties={"id": name}) for name, geometry in zones.items()]


def write_zones(trajveil, features):
    path = trajveil.folder / "zones.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def write_trips(trajveil, starts, ends, users=None, hours=None):
    """Positions are (lon, lat). Each trip has its own person unless `users` says otherwise."""
    trip = np.arange(len(starts))
    start = MONDAY + pd.to_timedelta(trip if hours is None else hours, "h")
    rows = [
        pd.DataFrame(np.round(positions, 7), columns=["lon", "lat"]).assign(
            user=trip if users is None else users, trip=trip, time=time.strftime("%Y-%m-%dT%H:%M:%SZ")
        )
        for positions, time in [(starts, start), (ends, start + pd.Timedelta("50min"))]
    ]
    pd.concat(rows).to_csv(trajveil.folder / "trips.csv", index=False, float_format="%.7f")
    return trajveil.folder / "trips.csv"


def exact(trajveil, *options):
    """A release with next to no noise."""
    trajveil("budget", "--limit", 1e6)
    return trajveil("flows", "trips.csv", "-o", "out", "--force", "--epsilon", 1e5, *options)


def assert_exact(trajveil, zones, tz="UTC"):
    trips = trips_between(trajveil.folder / "trips.csv", zones, tz)
    assert len(trips) > 100
    assert judge(read_flows(trajveil.folder / "out"), trips)["error"] == 0


def ragged_zone(rng, centre):
    """Parts, holes and overlaps, with corners on a lattice of binary fractions, which are exact."""
    outline = shapely.concave_hull(shapely.multipoints(centre + rng.integers(-12, 13, (25, 2)) / 64), 0.3)
    frame = shapely.box(*(centre + 0.25), *(centre + 0.5)) - shapely.box(
        *(centre + 0.3125), *(centre + 0.4375)
    )
    return shapely.MultiPolygon([outline, frame])


@pytest.mark.parametrize("middle", [(0, 0), (-122, 37), (30, -89)])
def test_zones_hold_the_same_points_as_in_geos_borders_included(trajveil, middle):
    rng = np.random.default_rng(1)
    zones = {f"z{i}": ragged_zone(rng, middle + rng.integers(-24, 25, 2) / 64) for i in range(20)}
    path = write_zones(trajveil, named(**zones))
    write_trips(trajveil, *(middle + rng.integers(-80, 81, (2, 20000, 2)) / 128))
    assert "zones overlap" in exact(trajveil, "--zones", path).stderr
    assert_exact(trajveil, path)
    assert_exact(trajveil, trajveil.folder / "out/zones.geojson")


@pytest.mark.parametrize(
    "zones", [["--zones", "zones.geojson"], ["--region", "179.95,-17,-179.95,-16.9"], []]
)
def test_zones_and_cells_may_lie_across_the_antimeridian(trajveil, zones):
    across = shapely.MultiPolygon(
        [shapely.box(179.98, -17, 180, -16.9), shapely.box(-180, -17, -179.98, -16.9)]
    )
    write_zones(trajveil, named(west=shapely.box(179.9, -17, 179.98, -16.9), across=across))
    positions = np.random.default_rng(2).normal([180, -16.95], 0.03, (2, 2000, 2))
    positions[..., 0] = (positions[..., 0] + 180) % 360 - 180
    write_trips(trajveil, *positions)
    assert "overlap" not in exact(trajveil, *zones).stderr
    assert_exact(trajveil, trajveil.folder / "out/zones.geojson")


def test_periods_follow_the_local_clock_through_the_year(trajveil):
    rng = np.random.default_rng(3)
    write_trips(trajveil, *rng.uniform(0, 0.02, (2, 5000, 2)), hours=rng.integers(24 * 365, size=5000))
    exact(trajveil, "--region", "0,0,0.02,0.02", "--by", "month,weekday,hour", "--tz", "America/Chicago")
    assert list(read_flows(trajveil.folder / "out"))[2:] == [
        "month",
        "weekday",
        "hour",
        "count",
        "low",
        "high",
    ]
    assert_exact(trajveil, trajveil.folder / "out/zones.geojson", "America/Chicago")


def test_zones_are_named_by_a_property_and_keep_no_other(trajveil, open_page):
    name = '<img src=x onerror="alert(1)">, "Nord"'
    halves = [shapely.box(0, 0, 1, 1), shapely.box(1, 0, 2, 1)]
    write_zones(
        trajveil, [feature(half, id=7, properties={"name": name, "owner": "secret"}) for half in halves]
    )
    write_trips(trajveil, [(0.5, 0.5)] * 9, [(1.5, 0.5)] * 9)
    exact(trajveil, "--zones", "zones.geojson")
    assert read_flows(trajveil.folder / "out").to_numpy().tolist() == [["7", "7", 9, 9, 9]]
    assert "2 features make 1 zone" in exact(trajveil, "--zones", "zones.geojson", "--zone-id", "name").stderr
    assert read_flows(trajveil.folder / "out").origin.tolist() == [name]
    assert "secret" not in (trajveil.folder / "out/zones.geojson").read_text()
    assert name in open_page(trajveil.folder / "out/report.html").locator("tbody").first.inner_text()


def polygon(*ring):
    return {"type": "Feature", "id": "a", "geometry": {"type": "Polygon", "coordinates": [ring]}}


@pytest.mark.parametrize(
    ("features", "complaint"),
    [
        ([polygon((0, 0), (1, 1), (1, 0), (0, 1), (0, 0))], "Self-intersection at longitude 0.5"),
        ([polygon((0, 0), (1, 0), (1, 1), (0, 1))], "end where it starts"),
        ([polygon((0, 0), (1, 0), "x", (0, 0))], "not [longitude, latitude]"),
        ([polygon((0, 0), (551e3, 0), (0, 4e6), (0, 0))], "EPSG:4326"),
        (named(stop=shapely.Point(0, 0)), "zone 'stop': it is no Polygon"),
        ([feature(shapely.box(0, 0, 1, 1), properties={"tract": 5})], "--zone-id; this feature has: tract"),
        ([], "FeatureCollection"),
    ],
)
def test_bad_zones_are_explained_and_cost_nothing(trajveil, features, complaint):
    write_trips(trajveil, [(0.5, 0.5)], [(0.6, 0.5)])
    write_zones(trajveil, features)
    said = trajveil("flows", "trips.csv", "-o", "out", "--zones", "zones.geojson", code=1).stderr
    assert "zones.geojson" in said
    assert complaint in said
    assert trajveil.json("budget")["epsilon_spent"] == 0


@pytest.mark.parametrize(
    "options",
    [["--by", "year"], ["--zones", "z", "--cell", "1km"], ["--zone-id", "name"], ["--region", "0,0,40,40"]],
)
def test_bad_usage_costs_nothing(trajveil, options):
    write_trips(trajveil, [(0.5, 0.5)], [(0.6, 0.5)])
    trajveil("flows", "trips.csv", "-o", "out", *options, code=2)
    assert trajveil.json("budget")["epsilon_spent"] == 0


def test_zones_in_the_release_are_not_replaced_by_it(trajveil):
    write_trips(trajveil, [(0.5, 0.5)] * 9, [(0.6, 0.5)] * 9)
    exact(trajveil, "--zones", write_zones(trajveil, named(a=shapely.box(0, 0, 1, 1))))
    said = trajveil(
        "flows", "trips.csv", "-o", "out", "--force", "--zones", "out/zones.geojson", code=2
    ).stderr
    assert "out/zones.geojson" in said


@pytest.mark.parametrize(("people", "box"), [(5, (0, 0, 1, 1)), (3000, (5, 5, 6, 6))])
def test_too_few_people_in_the_zones_are_refused(trajveil, people, box):
    write_trips(trajveil, [(0.5, 0.5)] * people, [(0.6, 0.5)] * people)
    zones = write_zones(trajveil, named(a=shapely.box(*box)))
    said = trajveil("flows", "trips.csv", "-o", "out", "--zones", zones, code=3).stderr
    assert "too few people" in said
    assert ("most of the data lies outside" in said) == (people > 5)
    assert not (trajveil.folder / "out").exists()


def test_trips_spread_evenly_over_a_few_zones_are_enough(trajveil):
    write_trips(trajveil, *np.random.default_rng(5).uniform(0, 0.0269, (2, 2000, 2)))
    trajveil("flows", "trips.csv", "-o", "out", "--region", "0,0,0.0269,0.0269", "--unit", "trip")
    trips = trips_between(trajveil.folder / "trips.csv", trajveil.folder / "out/zones.geojson")
    assert judge(read_flows(trajveil.folder / "out"), trips)["error"] < 0.1


def test_trips_with_no_person_need_unit_trip(trajveil):
    header = "ride_id,started_at,ended_at,start_lat,start_lng,end_lat,end_lng\n"
    rows = (f"R{i},2023-06-05 13:34:12,2023-06-05 14:31:56,41.91,-87.69,41.93,-87.7\n" for i in range(2000))
    (trajveil.folder / "rides.csv").write_text(header + "".join(rows))
    assert "--unit trip" in trajveil("flows", "rides.csv", "-o", "out", code=1).stderr
    trajveil("flows", "rides.csv", "-o", "out", "--unit", "trip")
    assert abs(read_flows(trajveil.folder / "out")["count"].max() - 2000) < 40


def test_a_lone_person_far_away_is_in_no_file(trajveil):
    positions = np.random.default_rng(4).normal([10, 50], 0.01, (2, 8000, 2))
    positions[:, 3000:] = [12.345678, 53.456789]
    write_trips(trajveil, *positions, users=[*range(3000), *["lone-wolf"] * 5000])
    trajveil("flows", "trips.csv", "-o", "out", "--by", "weekday")
    out = trajveil.folder / "out"
    assert shapely.from_geojson((out / "zones.geojson").read_text()).bounds[3] < 52
    assert read_flows(out)["count"].sum() < 5000
    for file in out.iterdir():
        assert not any(secret in file.read_text() for secret in ["lone-wolf", "trips.csv", "53.4567"])


def test_raw_tracks_give_a_report_that_filters_by_hour(trajveil, city, open_page):
    trajveil("flows", city / "points.csv", "-o", "out", "--zones", city / "zones.geojson", "--by", "hour")
    receipt = json.loads((trajveil.folder / "out/receipt.json").read_text())
    assert "does not mean that nobody" in receipt["results"]["absent_rows"]
    assert sum(step["epsilon"] for step in receipt["guarantee"]["spending"]) == pytest.approx(1)
    page = open_page(trajveil.folder / "out/report.html")
    page.locator("input[type=range]").fill("9")
    assert set(page.locator("tbody").first.locator("td:nth-child(3)").all_inner_texts()) == {"08:00"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("data", "unit", "most_error"),
    [("sf-trips-100k", "person", 0.5), ("sf-trips-100k", "trip", 0.042), ("porto-trips", "trip", 0.55)],
)
def test_error_and_intervals_on_real_trips(trajveil, shared, data, unit, most_error):
    points = shared(f"data/{data}.csv.gz")
    zones = ["--zones", shared("data/sf-zones.geojson")] if data.startswith("sf") else ["--cell", "1km"]
    runs = []
    for name in "abcde":
        trajveil("flows", points, "-o", name, "--unit", unit, *zones)
        out = trajveil.folder / name
        runs.append(judge(read_flows(out), trips_between(points, out / "zones.geojson")))
    figures = pd.DataFrame(runs).median()
    assert figures.error <= most_error
    assert figures.covered >= 0.9
    assert unit == "person" or figures.width <= 12
