"""Answers equal brute force, whatever the provider."""

import json
import re
from pathlib import Path
from urllib.parse import parse_qs

import numpy as np
import pytest
from exactness import check_answer, check_exact, questions

from bench.serving import Places

DESCRIPTIONS = Path(__file__).parents[2] / "apps/server/providers"


def test_places_file(gateway, world):
    check_exact(gateway.enroll("ann"), world, questions(world, 500))


def test_places_file_of_new_york(serve, shared):
    places = Places(shared("data/nyc-places.csv"))
    check_exact(serve("--places", places.path).enroll("ann"), places, questions(places, 1000))


@pytest.mark.parametrize(("cache", "count"), [("256MB", 500), ("0.3MB", 75), ("0", 50)])
def test_paged_collection(serve, provider, world, cache, count):
    client = serve("--provider", provider.url, "--cache", cache).enroll("ann")
    check_exact(client, world, questions(world, count))
    assert any(b"offset=" in request for request in provider.received)
    assert client.metric("cache_bytes") <= float(cache.removesuffix("MB")) * 1e6


def test_the_check_catches_a_place_left_out(gateway, world, town):
    question = {"lat": town[0], "lon": town[1], "nearest": 5}
    answer = gateway.enroll("ann").nearby(*town, nearest=6)
    del answer["features"][2]
    with pytest.raises(AssertionError):
        check_answer(world, question, answer)


def test_a_collection_that_cannot_page_is_asked_by_quarters(serve, provider, world):
    provider.answer = lambda exchange: exchange.send({"features": provider.page(exchange)["features"]})
    client = serve("--provider", provider.url + "?limit=40").enroll("ann")
    check_exact(client, world, questions(world, 20))


def test_a_provider_that_ignores_the_box(serve, provider, world):
    everything = {
        "features": [world.feature(i) for i in range(len(world.rows))],
        "numberMatched": len(world.rows),
    }
    provider.answer = lambda exchange: exchange.send(everything)
    client = serve("--provider", provider.url).enroll("ann")
    check_exact(client, world, [{"lat": 0, "lon": lon, "radius_m": 200} for lon in (-180, 0, 180)])


def test_pages_that_overlap_give_each_place_once(serve, provider, world):
    def overlapping(exchange):
        page = provider.page(exchange)
        for link in page["links"]:
            link["href"] = re.sub(r"offset=(\d+)", lambda found: f"offset={int(found[1]) - 5}", link["href"])
        exchange.send(page)

    provider.page_size, provider.answer = 30, overlapping
    check_exact(serve("--provider", provider.url).enroll("ann"), world, questions(world, 20))


def test_areas_and_features_with_no_geometry(serve, provider, town):
    ring = [[town[1], town[0]], [town[1] + 0.1, town[0]], [town[1], town[0] + 0.1], [town[1], town[0]]]
    park = {"id": 7, "geometry": {"type": "Polygon", "coordinates": [ring]}, "properties": {"open": "9-5"}}
    provider.answer = lambda exchange: exchange.send({"features": [park, {"id": 8, "geometry": None}]})
    (found,) = serve("--provider", provider.url).enroll("ann").nearby(*town, radius_m=3000)["features"]
    assert (found["id"], found["properties"]["details"]) == ("7", {"open": "9-5"})


def pointed_at(provider, name, folder, **changes):
    """A shipped description, with the mock's address in place of the real one."""
    description = json.loads((DESCRIPTIONS / name).read_text()) | {"url": provider.url, **changes}
    (folder / name).write_text(json.dumps(description))
    return folder / name


def within_a_city(places, count):
    return [q | ({"within_m": 4000} if "nearest" in q else {}) for q in questions(places, count)]


TAG_FILTER = r'(?:=("(?:[^"\\]|\\.)*"))?'
OVERPASS_QUERY = re.compile(
    rf'\[out:json\]\[timeout:\d+\]\[bbox:([-\d.,]+)\];\((?:nw\["\w+"{TAG_FILTER}\];)+\);out center (\d+);'
)


def overpass(exchange):
    places = exchange.server.places
    box, category, limit = OVERPASS_QUERY.fullmatch(parse_qs(exchange.body.decode())["data"][0]).groups()
    south, west, north, east = map(float, box.split(","))
    elements = []
    for i in places.within(west, south, east, north):
        row, position = places.rows[i], {"lat": places.lat[i], "lon": places.lon[i]}
        shape = {"type": "way", "center": position} if i % 2 else {"type": "node", **position}
        if not category or json.loads(category) == row["category"]:
            elements.append(
                {"id": int(row["id"]), "tags": {"name": row["name"], "shop": row["category"]}, **shape}
            )
    exchange.send({"version": 0.6, "elements": elements[: int(limit)]})


def test_overpass(serve, provider, world, tmp_path, town):
    provider.answer = overpass
    client = serve("--provider", pointed_at(provider, "overpass.json", tmp_path)).enroll("ann")
    check_exact(
        client,
        world,
        within_a_city(world, 50),
        id_of=lambda row: ("node/", "way/")[int(row["id"]) % 2] + row["id"],
    )
    answer = client.nearby(*town, radius_m=100, category='a\\"];out;&${key}')
    assert answer["features"] == [] and "OpenStreetMap" in answer["attribution"]
    too_far = client.call("POST", "/v1/nearby", {"lat": 30, "lon": -40, "nearest": 1})
    assert too_far.status == 502 and "within_m" in too_far.json["detail"]


def test_overpass_reports_errors_with_status_200(serve, provider, tmp_path, town):
    provider.answer = lambda exchange: exchange.send(
        {"elements": [], "remark": "runtime error: Query timed out"}
    )
    client = serve("--provider", pointed_at(provider, "overpass.json", tmp_path)).enroll("ann")
    assert client.call("POST", "/v1/nearby", {"lat": town[0], "lon": town[1], "radius_m": 10}).status == 502


def google_places(exchange):
    places, request = exchange.server.places, json.loads(exchange.body)
    circle = request["locationRestriction"]["circle"]
    if exchange.headers["X-Goog-Api-Key"] != "s3cret":
        return exchange.send({"error": {"code": 403, "status": "PERMISSION_DENIED"}}, 403)
    assert 0 < circle["radius"] <= 50_000 and 1 <= request["maxResultCount"] <= 20
    distances = places.distances(circle["center"]["latitude"], circle["center"]["longitude"])
    wanted = (distances <= circle["radius"]) & np.isin(
        places.category, request.get("includedTypes", places.category)
    )
    fields = exchange.headers["X-Goog-FieldMask"].split(",")
    found = []
    for i in sorted(np.flatnonzero(wanted), key=distances.__getitem__)[: request["maxResultCount"]]:
        # JSON from protocol buffers leaves out zeros and empty lists.
        location = {"latitude": places.lat[i], "longitude": places.lon[i]}
        place = {
            "id": places.rows[i]["id"],
            "displayName": {"text": places.rows[i]["name"]},
            "primaryType": "establishment",
            "location": {axis: value for axis, value in location.items() if value},
        }
        found.append({name: value for name, value in place.items() if f"places.{name}" in fields})
    exchange.send({"places": found} if found else {})


def test_google_places(serve, provider, world, tmp_path):
    provider.answer = google_places
    (tmp_path / "key").write_text("s3cret\n")
    description = pointed_at(provider, "google-places.json", tmp_path, most_requests=5000)
    client = serve("--provider", description, "--provider-key", tmp_path / "key").enroll("ann")
    wide = {"lat": -16.5, "lon": 179.9, "radius_m": 50_000, "category": "zoo"}
    check_exact(client, world, [*within_a_city(world, 15), {"lat": 0, "lon": 0, "radius_m": 200}, wide])


def test_a_question_that_would_cost_too_much_is_refused(serve, provider, tmp_path, town):
    provider.answer = google_places
    (tmp_path / "key").write_text("s3cret")
    description = pointed_at(provider, "google-places.json", tmp_path, most_requests=10)
    gateway = serve("--provider", description, "--provider-key", tmp_path / "key")
    reply = gateway.enroll("ann").call(
        "POST", "/v1/nearby", {"lat": town[0], "lon": town[1], "radius_m": 900}
    )
    assert reply.status == 502 and len(provider.received) == 10
    assert "s3cret" not in reply.body.decode() + gateway.log.read_text()


def test_a_category_cannot_lead_out_of_its_path(serve, provider, tmp_path, town):
    provider.answer = lambda exchange: exchange.send({"elements": []})
    changes = {"url": provider.url + "/${filter}/near", "filter": {"any": "all", "category": "${category}"}}
    client = serve("--provider", pointed_at(provider, "overpass.json", tmp_path, **changes)).enroll("ann")
    for category in ["..", ".", "../admin", "a/../../b", "..\\a", "..;a"]:
        question = {"lat": town[0], "lon": town[1], "radius_m": 10, "category": category}
        assert client.call("POST", "/v1/nearby", question).status == 400, category
    assert not provider.received
    client.nearby(*town, radius_m=10, category="b.&b./inn")
    assert provider.received and all(b"/b.%26b.%2Finn/near " in request for request in provider.received)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"most_results": 0}, "pass for whole"),
        ({"most_result": 20}, "most_result"),
        ({"body": "${latitude}"}, "${latitude}"),
        ({"body": "everything"}, "where to look"),
        ({"body": "${lat} ${key}"}, "--provider-key"),
        ({"headers": {"X-Kind": "${filter}"}}, "${filter}"),
        ({"reply": {"results": "elements", "id": "/id"}}, "JSON pointer"),
        ({"parallel": 0}, "out of range"),
        ({"url": "http://localhost${filter}/"}, "path or query"),
    ],
)
def test_bad_descriptions(trajveil, provider, tmp_path, change, complaint):
    description = pointed_at(provider, "overpass.json", tmp_path, **change)
    error = trajveil("serve", "--listen", "127.0.0.1:0", "--provider", description, code=1).stderr
    assert complaint in error and "overpass.json" in error
