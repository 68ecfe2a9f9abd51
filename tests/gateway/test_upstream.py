"""What a provider receives, and what happens when it misbehaves."""

import gzip
import json
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from exactness import check_exact

from bench.serving import Provider, wait_until

LARGEST_CELL = 180 / 2**14
QUESTIONS = [{"radius_m": 700}, {"nearest": 4, "category": "zoo"}]


def corners_of_cell(lat, lon, side=LARGEST_CELL):
    """Cells are square in degrees between 45 south and 45 north, and twice as wide in the town."""
    south, west = lat // side * side, lon // (2 * side) * 2 * side
    return [(south + y * side, west + 2 * x * side) for y in (0.001, 0.999) for x in (0.001, 0.999)]


def traffic(provider, client, position, question, **headers):
    provider.received.clear()
    reply = client.call("POST", "/v1/nearby", {"lat": position[0], "lon": position[1], **question}, **headers)
    assert reply.status == 200
    return tuple(sorted(provider.received)), reply.json["anonymity"]


@pytest.fixture
def grouped(serve, provider, town):
    """A stopped gateway in which five people, each in a cell of their own, form one group."""
    gateway = serve("--provider", provider.url, "--update-every", "1s")
    members = {f"member{i}": (town[0] + 0.003 * i, town[1] + 0.006 * i) for i in range(5)}
    clients = [gateway.enroll(name) for name in members]
    for client, position in zip(clients, members.values(), strict=True):
        client.report(*position)
    wait_until(lambda: all(client.standing()["group_size"] == 5 for client in clients))
    gateway.enroll("loner")
    gateway.stop()
    return members


def traffic_of_members(gateway, provider, homes, question):
    seen = set()
    for name, home in homes.items():
        client = gateway.connect(name)
        for position in (home, corners_of_cell(*home, LARGEST_CELL / 4)[3], homes["member0"]):
            requests, anonymity = traffic(provider, client, position, question, Cookie=name)
            assert requests and anonymity["real_partners"] == 4 and anonymity["cells"] >= 5
            seen.add(requests)
    return seen


def test_members_cause_the_same_bytes(grouped, serve, provider):
    gateway = serve("--provider", provider.url, "--cache", 0)
    for question in QUESTIONS:
        assert len(traffic_of_members(gateway, provider, grouped, question)) == 1


def test_a_gateway_that_fetches_for_the_askers_cell_is_caught(grouped, serve, provider):
    gateway = serve("--provider", provider.url, "--cache", 0, program="own_cell_gateway")
    assert len(traffic_of_members(gateway, provider, grouped, QUESTIONS[0])) > 1
    assert min(cells_with_the_same_traffic(gateway.connect("loner"), provider)) < 5


def test_a_half_filled_cache_does_not_show_who_asks(grouped, serve, provider, town):
    seen = set()
    for name, home in grouped.items():
        gateway = serve("--provider", provider.url)
        provider.received.clear()
        traffic(provider, gateway.connect("loner"), town, {"radius_m": 100})
        seen.add(traffic(provider, gateway.connect(name), home, {"radius_m": 1900})[0])
        assert traffic(provider, gateway.connect("member0"), grouped["member0"], {"radius_m": 1100})[0] == ()
        gateway.stop()
    assert len(seen) == 1 and seen.pop()


def test_one_who_has_left_the_group_looks_like_one_alone(grouped, serve, provider, town):
    gateway = serve("--provider", provider.url, "--cache", 0)
    clients = [gateway.connect("loner"), gateway.connect("member1"), gateway.connect("member2")]
    for question in QUESTIONS:
        seen = [
            traffic(provider, client, corner, question)
            for client in clients
            for corner in corners_of_cell(town[0] - 0.2, town[1])
        ]
        assert {anonymity["real_partners"] for _, anonymity in seen} == {0}
        assert len({requests for requests, _ in seen}) == 1


def cells_with_the_same_traffic(client, provider):
    """Asks from each cell of an empty tile of 8 by 8, which no block leaves."""
    positions = [
        ((row + 0.5) * LARGEST_CELL, (2048 + column + 0.5) * LARGEST_CELL)
        for row in range(8)
        for column in range(8)
    ]
    return Counter(
        traffic(provider, client, position, {"radius_m": 100})[0] for position in positions
    ).values()


def test_with_no_history_a_lone_asker_hides_among_2k_cells(serve, provider):
    client = serve("--provider", provider.url, "--cache", 0).enroll("ann")
    assert 10 <= min(cells_with_the_same_traffic(client, provider)) < 64


def test_only_the_box_goes_upstream(serve, provider, town):
    client = serve("--provider", provider.url, "--cache", 0).enroll("app", "--service")
    plain = traffic(provider, client, town, {"radius_m": 501, "user": "a"})
    telling = {"radius_m": 999.5, "user": "b", "category": "clinic"}
    assert traffic(provider, client, town, telling, Referer="b", Forwarded="for=b") == plain
    names = {line.split(b":")[0] for request in plain[0] for line in request.splitlines()[1:] if line}
    assert names == {b"Host", b"User-Agent", b"Accept", b"Accept-Encoding"}


def test_a_piece_is_fetched_once_for_all_who_wait(serve, provider, town):
    gateway = serve("--provider", provider.url)
    gateway.enroll("ann")
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda _: gateway.connect("ann").nearby(*town, radius_m=900), range(16)))
    assert all(answer == answers[0] for answer in answers)
    assert len(provider.received) == len(set(provider.received))


def test_the_cache_expires(serve, provider, town):
    client = serve("--provider", provider.url, "--cache-ttl", "1s").enroll("ann")
    first = traffic(provider, client, town, {"radius_m": 100})
    wait_until(lambda: client.metric("cache_bytes") == 0)
    assert traffic(provider, client, town, {"radius_m": 100}) == first


def cut_off(exchange):
    exchange.send(b'{"features": []}', Content_Length=500)
    exchange.close_connection = True


def trickle(exchange):
    exchange.send(b"", Content_Length=10_000)
    for _ in range(1000):
        exchange.wfile.write(b" ")
        time.sleep(0.1)


def faults(elsewhere):
    def page_with(**changes):
        return lambda exchange: exchange.send(exchange.server.page(exchange) | changes)

    def second_page_fails(exchange):
        if "offset" in exchange.query:
            return exchange.send({}, 500)
        page_with(links=[{"rel": "next", "href": exchange.path + "&offset=1"}])(exchange)

    return {
        "hangs": (504, lambda exchange: exchange.rfile.read(1)),
        "trickles": (504, trickle),
        "not HTTP": (502, lambda exchange: exchange.wfile.write(b"\0\1garbage\r\n\r\n")),
        "not JSON": (502, lambda exchange: exchange.send(b"<html>")),
        "empty": (502, lambda exchange: exchange.send(b"")),
        "other JSON": (502, lambda exchange: exchange.send({"code": "oops"})),
        "half of the JSON": (502, lambda exchange: exchange.send(b'{"features": [{"id": 1}, ')),
        "too deep": (502, lambda exchange: exchange.send(b"[" * 100_000)),
        "too large": (
            502,
            lambda exchange: exchange.send(gzip.compress(b" " * 20_000_000), Content_Encoding="gzip"),
        ),
        "too many values": (502, page_with(spare=[{}] * 1_000_000)),
        "cut off": (502, cut_off),
        "rate limited": (502, lambda exchange: exchange.send({"features": []}, 429)),
        "short of its total": (502, page_with(numberMatched=10**6, links=[])),
        "short of its page": (502, page_with(numberReturned=10**6)),
        "no position": (502, page_with(features=[{"geometry": {"coordinates": [0, 91]}}])),
        "second page fails": (502, second_page_fails),
        "pages in a circle": (502, page_with(links=[{"rel": "next", "href": "?bbox=1,1,2,2&limit=5"}])),
        "link with no address": (502, page_with(links=[{"rel": "next"}])),
        "links elsewhere": (502, page_with(links=[{"rel": "next", "href": elsewhere.url}])),
        "redirects elsewhere": (502, lambda exchange: exchange.send(b"", 302, Location=elsewhere.url)),
        "redirects in a circle": (502, lambda exchange: exchange.send(b"", 307, Location=exchange.path)),
    }


@pytest.mark.parametrize(("expected", "timeout"), [(502, "1min"), (504, "2s")])
def test_a_faulty_provider_gives_an_error_and_never_a_part(
    serve, provider, world, town, cleanup, expected, timeout
):
    """Only the slow faults get a short timeout, which the large replies could outlast on a busy machine."""
    elsewhere = Provider(world)
    cleanup.callback(elsewhere.stop)
    gateway = serve("--provider", provider.url, "--timeout", timeout)
    client, healthy = gateway.enroll("ann"), provider.answer
    question = {"lat": town[0], "lon": town[1], "radius_m": 800}
    for name, (status, provider.answer) in faults(elsewhere).items():
        if status != expected:
            continue
        reply = client.call("POST", "/v1/nearby", question)
        assert (reply.status, reply.headers["Content-Type"]) == (status, "application/problem+json"), name
    assert not elsewhere.received
    assert "48." not in gateway.log.read_text()
    provider.answer = healthy
    wait_until(lambda: client.call("POST", "/v1/nearby", question).status != 504)
    check_exact(client, world, [question])


@pytest.mark.parametrize("where", ["in one reply", "in the places of many"])
def test_replies_share_one_limit_on_memory(serve, provider, world, town, where):
    def heavy(exchange):
        west, south, east, north = map(float, exchange.query["bbox"].split(","))
        place = {"id": 1, "geometry": {"coordinates": [(west + east) / 2, (south + north) / 2]}}
        if where == "in one reply":
            return exchange.send({"features": [], "spare": "x" * 5_000_000})
        exchange.send({"features": [place | {"properties": {"text": "x" * 500_000}}]})

    client = serve("--provider", provider.url, "--cache", 0, "--fetch-memory", "4MB").enroll("ann")
    healthy, provider.answer = provider.answer, heavy
    question = {"lat": town[0], "lon": town[1], "radius_m": 2000}
    for _ in range(3):
        reply = client.call("POST", "/v1/nearby", question)
        assert reply.status == 503 and "--fetch-memory" in reply.json["detail"]
    provider.answer = healthy
    check_exact(client, world, [question] * 3)


def test_a_provider_that_hangs_up(serve, provider, town):
    client = serve("--provider", provider.url).enroll("ann")
    provider.answer = lambda exchange: exchange.connection.shutdown(2)
    assert client.call("POST", "/v1/nearby", {"lat": town[0], "lon": town[1], "nearest": 1}).status == 502


def test_a_redirect_within_the_origin_is_followed(serve, provider, world, town):
    def moved(exchange):
        if exchange.path.startswith("/v2"):
            return exchange.send(provider.page(exchange))
        exchange.send(b"", 301, Location="/v2" + exchange.path)

    provider.answer = moved
    check_exact(
        serve("--provider", provider.url).enroll("ann"),
        world,
        [{"lat": town[0], "lon": town[1], "nearest": 9}],
    )


@pytest.fixture
def stalled(provider, cleanup):
    """Makes the provider hang on the town until this event is set."""
    release, healthy = threading.Event(), provider.answer
    provider.answer = lambda exchange: (
        exchange.query["bbox"].startswith("16.") and release.wait(),
        healthy(exchange),
    )
    cleanup.callback(release.set)
    return release


def test_others_go_on_while_the_provider_hangs(serve, provider, stalled, town):
    gateway = serve("--provider", provider.url, "--timeout", "2min", "--threads", 1)
    other = gateway.enroll("other")
    gateway.enroll("ann")
    with ThreadPoolExecutor(100) as pool:
        waiting = [pool.submit(gateway.connect("ann").nearby, *town, radius_m=100) for _ in range(100)]
        wait_until(lambda: other.metric("cache_misses_total") == 100)
        other.report(0, 0)
        assert other.nearby(0, 0, nearest=1)["features"]
        assert not any(call.done() for call in waiting)
        stalled.set()
        assert all(call.result()["type"] == "FeatureCollection" for call in waiting)


def test_sigterm_lets_calls_finish(serve, provider, stalled, town):
    gateway = serve("--provider", provider.url, "--timeout", "2min")
    idle = gateway.enroll("ann")
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(gateway.connect("ann").nearby, *town, nearest=3)
        wait_until(lambda: provider.received)
        gateway.process.terminate()
        wait_until(lambda: idle.call("GET", "/healthz").headers["Connection"] == "close")
        assert gateway.process.poll() is None
        stalled.set()
        assert len(waiting.result()["features"]) == 3
    assert gateway.process.wait(60) == 0


@pytest.mark.slow
def test_sigterm_does_not_wait_for_ever(serve, provider, stalled, town):
    gateway = serve("--provider", provider.url, "--timeout", "10min")
    gone, question = gateway.enroll("ann").connection, {"lat": town[0], "lon": town[1], "nearest": 3}
    gone.request("POST", "/v1/nearby", json.dumps(question))
    wait_until(lambda: provider.received)
    gone.close()
    watcher = gateway.connect("ann")
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(gateway.connect("ann").call, "POST", "/v1/nearby", question)
        wait_until(lambda: watcher.metric("cache_misses_total") == 2)
        gateway.stop()
        assert waiting.result().status == 504
