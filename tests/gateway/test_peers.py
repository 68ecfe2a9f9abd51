"""The gateway beside other people's software, each from PyPI in an environment of its own."""

import json
import os
import socket
import subprocess
from pathlib import Path

import numpy as np
import pytest
from exactness import check_exact, questions

from bench.harness import peer_python
from bench.serving import Places, free_port, wait_until

pytestmark = pytest.mark.slow


def pygeoapi_settings(url, source, data, page_size):
    described = {"title": "places", "description": "places", "keywords": ["places"]}
    return {
        "server": {
            "bind": {"host": "127.0.0.1", "port": 0},
            "url": url,
            "mimetype": "application/json",
            "encoding": "utf-8",
            "languages": ["en-US"],
            "limits": {"default_items": page_size, "max_items": page_size},
            "map": {"url": url, "attribution": ""},
        },
        "logging": {"level": "ERROR"},
        "metadata": {"identification": described},
        "resources": {
            "places": {
                "type": "collection",
                **described,
                "extents": {"spatial": {"bbox": [-180, -90, 180, 90]}},
                "providers": [{"type": "feature", "name": source, "data": str(data), "id_field": "id"}],
            }
        },
    }


@pytest.fixture
def pygeoapi(tmp_path, cleanup):
    def start(places, source, page_size):
        port, data, settings = free_port(), tmp_path / "places.geojson", tmp_path / "pygeoapi.yml"
        url = f"http://127.0.0.1:{port}"
        features = [places.feature(i) for i in range(len(places.rows))]
        data.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
        settings.write_text(json.dumps(pygeoapi_settings(url, source, data, page_size)))
        (tmp_path / "openapi.yml").write_text("{}")
        environment = os.environ | {
            "PYGEOAPI_CONFIG": str(settings),
            "PYGEOAPI_OPENAPI": str(tmp_path / "openapi.yml"),
            "PYTHONPATH": str(Path(__file__).parent),
        }
        python = peer_python("pygeoapi", "pygeoapi==0.21.0")
        command = [python, "-m", "flask", "--app", "pygeoapi.flask_app:APP", "run", "--port", str(port)]
        log = cleanup.enter_context((tmp_path / "pygeoapi.log").open("w"))
        server = cleanup.enter_context(subprocess.Popen(command, env=environment, stdout=log, stderr=log))
        cleanup.callback(server.terminate)

        def listens():
            assert server.poll() is None, Path(log.name).read_text()
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        wait_until(listens)
        return f"{url}/collections/places/items"

    return start


def test_new_york_through_pygeoapi(pygeoapi, serve, shared, tmp_path):
    places = Places(shared("data/nyc-places.csv"))
    # Far questions come last: they fetch the whole city, after which none would need the provider.
    asked = sorted(questions(places, 1000), key=lambda question: reach_of(places, question))
    client = serve("--provider", pygeoapi(places, "pygeoapi_places.KeptInMemory", 50)).enroll("ann")
    check_exact(client, places, asked)
    assert (tmp_path / "pygeoapi.log").read_text().count("offset=") > 300


def reach_of(places, question):
    distances = places.distances(question["lat"], question["lon"])
    if "category" in question:
        distances = distances[places.category == question["category"]]
    last = np.append(np.sort(distances)[question.get("nearest", 1) - 1 :], np.inf)
    return question.get("radius_m") or min(last[0], question.get("within_m", float("inf")))


def test_the_antimeridian_through_pygeoapi(pygeoapi, serve, world):
    client = serve("--provider", pygeoapi(world, "GeoJSON", 25)).enroll("ann")
    asked = [
        {"lat": -16.8, "lon": lon, **q}
        for lon in (179.999, -180)
        for q in ({"nearest": 30}, {"radius_m": 2000})
    ]
    check_exact(client, world, asked)


def test_schemathesis_finds_no_fault(gateway, tmp_path):
    gateway.enroll("ann")
    program = peer_python("schemathesis", "schemathesis>=4,<5").with_name("schemathesis")
    command = [
        *(program, "run", f"https://127.0.0.1:{gateway.port}/openapi.json", "--checks", "all"),
        *("--tls-verify", gateway.state / "ca.pem", "--max-examples", "100", "--generation-deterministic"),
        *("--request-cert", tmp_path / "ann/cert.pem", "--request-cert-key", tmp_path / "ann/key.pem"),
    ]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert 'route="/v1/nearby",status="200"' in gateway.connect("ann").call("GET", "/metrics").body.decode()
