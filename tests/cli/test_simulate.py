"""The invented city has what the demo and the other tests count on."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import cKDTree

FILES = ["points.csv", "friends.csv", "places.csv", "zones.geojson", "homes.csv"]
METRES = 111_195 * np.array([1, np.cos(np.radians(50.25))])


def metres(frame, prefix=""):
    return frame[[f"{prefix}lat", f"{prefix}lon"]].to_numpy() * METRES


@pytest.fixture(scope="module")
def fixes(city):
    """With each fix's hour, the speed to the next, and the distances from home and work."""
    points = pd.read_csv(city / "points.csv", parse_dates=["time"]).merge(pd.read_csv(city / "homes.csv"))
    step = np.linalg.norm(np.diff(metres(points), axis=0, append=np.nan), axis=1)
    return points.assign(
        hour=points["time"].dt.hour,
        speed=step / -points.groupby("user")["time"].diff(-1).dt.total_seconds(),
        from_home=np.linalg.norm(metres(points) - metres(points, "home_"), axis=1),
        from_work=np.linalg.norm(metres(points) - metres(points, "work_"), axis=1),
    )


def test_the_seed_alone_decides_the_files(trajveil):
    def files(folder, *options):
        trajveil("simulate", "-o", folder, "--people", 50, *options)
        return [(trajveil.folder / folder / name).read_bytes() for name in FILES]

    first = files("one", "--threads", 1)
    assert files("many", "--threads", 3) == first
    assert files("other", "--seed", 2)[0] != first[0]


def test_people_sleep_at_home_with_gps_error_and_go_to_work(fixes):
    night = fixes.query("1 <= hour < 4")
    assert night["user"].nunique() == 3000 and night["from_home"].max() < 200
    assert 8 < night["from_home"].median() < 16
    assert (fixes.query("hour == 14 and speed < 0.2")["from_work"] < 50).mean() > 0.85


def test_there_are_rush_hours(fixes):
    moving = fixes.query("speed > 1")["hour"].value_counts()
    assert min(moving[8], moving[17]) > 3 * moving[14]
    assert 0.001 < fixes["speed"].max() < 40


def test_people_travel_along_streets(fixes):
    """Moving fixes lie far closer together than they would if spread over the blocks."""
    on_road = metres(fixes.query("speed > 5"))
    spread = on_road + np.random.default_rng(1).normal(0, 150, on_road.shape)
    cells = [len(np.unique(at // 25, axis=0)) for at in (on_road, spread)]
    assert cells[0] < 0.5 * cells[1]


def test_friends_meet_and_strangers_seldom_do(city, fixes):
    out = fixes.query("hour == 20 and speed < 0.2 and from_home > 200 and from_work > 200")
    where = np.c_[metres(out), out["time"].dt.day * 1e6]
    met = {tuple(sorted(out["user"].iloc[[a, b]])) for a, b in cKDTree(where).query_pairs(40)}
    friends = set(pd.read_csv(city / "friends.csv").itertuples(index=False, name=None))
    assert len(friends & met) > 0.2 * len(friends)
    assert len(met - friends) < 0.01 * 3000**2 / 2


def test_workplaces_are_public_places_and_zones_are_polygons(city):
    places = cKDTree(metres(pd.read_csv(city / "places.csv")))
    assert places.query(metres(pd.read_csv(city / "homes.csv"), "work_"))[0].max() < 1
    zones = json.loads((city / "zones.geojson").read_text())["features"]
    assert len({zone["properties"]["id"] for zone in zones}) == len(zones) > 20
    assert all(ring[0] == ring[-1] for zone in zones for ring in zone["geometry"]["coordinates"])


@pytest.mark.parametrize(
    "options", ["--centre 91,0", "--centre 50", "--people 0", "--people 5000000 --days 2"]
)
def test_bad_settings_write_nothing(trajveil, options):
    assert options.split()[0] in trajveil("simulate", "-o", "city", *options.split(), code=2).stderr
    assert not (trajveil.folder / "city").exists()
