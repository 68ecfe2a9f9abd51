"""Fixtures for the gateway. Every server here is started by the test, on loopback."""

from contextlib import ExitStack

import numpy as np
import pytest

from bench.serving import Gateway, Places, Provider

TOWN = (48.2, 16.37)
# Latitude, longitude, spread in degrees, places: a town, the antimeridian, both poles and the origin.
CLUSTERS = [
    (*TOWN, 0.02, 1500),
    (-16.8, 180, 0.03, 300),
    (89.99, 0, 0.01, 40),
    (-89.99, 0, 0.01, 40),
    (0, 0, 0.01, 60),
]


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    """Invented places, where grids and boxes have their edges."""
    rng = np.random.default_rng(1)
    positions = [(0, 180), (0, -180), (90, 0), (-90, 0), (0, 0.001), (0, 0.001), (0.001, 0)]
    for lat, lon, spread, count in CLUSTERS:
        lats = np.clip(rng.normal(lat, spread, count), -90, 90)
        lons = rng.uniform(-180, 180, count) if abs(lat) > 89 else rng.normal(lon, spread, count)
        positions += zip(lats, (lons + 180) % 360 - 180, strict=True)
    categories = rng.choice(["cafe", "bank", "zoo"], len(positions), p=[0.7, 0.29, 0.01])
    rows = [
        f'{i},"The ""{i}"" é",{categories[i]},{lat:.7f},{lon:.7f}' for i, (lat, lon) in enumerate(positions)
    ]
    path = tmp_path_factory.mktemp("world") / "places.csv"
    path.write_text("\n".join(["id,name,category,lat,lon", *rows, ""]), encoding="utf-8")
    return Places(path)


@pytest.fixture
def town():
    return TOWN


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def provider(world, cleanup):
    mock = Provider(world, page_size=200)
    cleanup.callback(mock.stop)
    return mock


@pytest.fixture
def serve(trajveil, cleanup):
    """Starts a gateway. Those with the same `folder` share their state, one after the other."""

    def start(*options, folder=".", program="trajveil"):
        gateway = Gateway(trajveil.program.with_name(program), trajveil.folder / folder, *options)
        cleanup.callback(gateway.stop)
        return gateway

    return start


@pytest.fixture
def gateway(serve, world):
    return serve("--places", world.path)
