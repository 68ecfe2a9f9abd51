"""Requests, good and bad, and the limits on them."""

import json
import select
import socket
import time
from datetime import datetime

import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

from bench.serving import wait_until

HERE = {"lat": 48.2, "lon": 16.37}
BAD_QUESTIONS = [
    b"",
    b"[]",
    b'{"lat": NaN, "lon": 0, "nearest": 1}',
    b'{"lat": 1e999, "lon": 0, "nearest": 1}',
    b'{"lat": 1, "lat": 2, "lon": 0, "nearest": 1}',
    b'{"\xff": 1}',
    b"[" * 10_000,
    HERE,
    HERE | {"nearest": 1, "radius_m": 1},
    HERE | {"within_m": 1, "radius_m": 1},
    HERE | {"nearest": 1, "lat": 90.1},
    HERE | {"nearest": 1, "lon": "16"},
    HERE | {"nearest": 1, "catgory": "cafe"},
    *(HERE | {"nearest": count} for count in (0, 1.5, 1001, True, None)),
    *(HERE | {"radius_m": metres} for metres in (-1, 50_001)),
    *(HERE | {"nearest": 1, "category": text} for text in ("", "a\nb", "a\0b", "é" * 101, 5)),
]


def check_problem(reply, status):
    assert reply.headers["Content-Type"] == "application/problem+json"
    assert reply.status == reply.json["status"] == status and reply.json["title"] and reply.json["detail"]


def test_bad_requests_get_problem_documents(gateway):
    ann = gateway.enroll("ann")
    for body in BAD_QUESTIONS:
        check_problem(ann.call("POST", "/v1/nearby", body), 400)
    check_problem(ann.call("GET", "/v2/nearby"), 404)
    check_problem(wrong_method := ann.call("GET", "/v1/nearby"), 405)
    assert wrong_method.headers["Allow"] == "POST"
    check_problem(ann.call("POST", "/v1/nearby", b" " * 20_000), 413)
    check_problem(ann.call("POST", "/v1/positions", iter([b" " * 100_000] * 30)), 413)
    check_problem(ann.call("POST", "/v1/positions", {"positions": [], "spare": [{}] * 200_000}), 413)
    assert ann.nearby(**HERE, nearest=1, category="😀" * 100)["features"] == []
    check_problem(ann.call("POST", "/v1/positions", **{"Content-Length": str(10**12)}), 413)


def test_mangled_bodies_never_cause_a_server_error(gateway):
    ann, rng = gateway.enroll("ann"), np.random.default_rng(1)
    samples = {
        "/v1/nearby": HERE | {"nearest": 3, "category": "cafe", "within_m": 900},
        "/v1/positions": {
            "positions": [HERE | {"time": "2026-03-02T08:00:00.5+01:00"}, HERE | {"time": 17e8}]
        },
        "/v1/enroll": {"token": "a", "csr": "b"},
    }
    seen = set()
    for path, sample in samples.items():
        for _ in range(400):
            body = bytearray(json.dumps(sample).encode())
            body[rng.integers(len(body))] = rng.choice(list(b'0159e-."{}[],:\\ \0\xc3'))
            seen.add(ann.call("POST", path, bytes(body)).status)
    assert seen == {200, 400, 403}


def test_large_bodies_under_way_are_limited_for_each_client(gateway):
    ann, bob = gateway.enroll("ann"), gateway.enroll("bob")
    unfinished = [gateway.connect("ann").connection for _ in range(70)]
    for connection in unfinished:
        connection.request("POST", "/v1/positions", b"{", {"Content-Length": str(2**20)})
    large = json.dumps({"positions": []}).ljust(100_000)
    wait_until(lambda: ann.call("POST", "/v1/positions", large).status == 429)
    assert bob.expect("POST", "/v1/positions", large) and ann.standing()
    for connection in unfinished:
        connection.close()
    wait_until(lambda: ann.call("POST", "/v1/positions", large).status == 200)


def test_too_many_matches_are_refused_and_not_cut_short(serve, tmp_path):
    rows = "".join(f"{i},,shop,{i * 1e-6:.6f},1\n" for i in range(50_001))
    (tmp_path / "dense.csv").write_text("id,name,category,lat,lon\n" + rows)
    ann = serve("--places", tmp_path / "dense.csv").enroll("ann")
    check_problem(ann.call("POST", "/v1/nearby", {"lat": 0, "lon": 1, "radius_m": 9000}), 422)
    # Whether it is refused depends on where Ann is, so no other client may learn it.
    assert ann.metric('requests_total{route="/v1/nearby",status="200"}') == 1
    assert 'status="422"' not in ann.call("GET", "/metrics").body.decode()


def test_positions_in_any_order_and_time_format(gateway):
    ann = gateway.enroll("ann")
    times = ["2026-03-02T09:30:00+01:00", 1_772_438_400, "2026-03-02T08:10:00.250Z"]
    assert ann.expect("POST", "/v1/positions", {"positions": [HERE | {"time": at} for at in times]}) == {
        "received": 3
    }
    for bad in (HERE, HERE | {"time": "2026-03-02 10:00"}, HERE | {"time": 1_772_448_400_000}, 5):
        batch = {"positions": [HERE | {"time": "2026-03-02T11:00:00Z"}, bad]}
        check_problem(ann.call("POST", "/v1/positions", batch), 400)
    assert ann.standing()["last_position_time"] == "2026-03-02T08:30:00Z"


def test_a_clock_that_runs_ahead_does_not_block_later_reports(gateway):
    ann = gateway.enroll("ann")
    ann.report(**HERE, at=time.time() + 10**7)
    stored = datetime.fromisoformat(ann.standing()["last_position_time"].replace("Z", "+00:00"))
    assert stored.timestamp() <= time.time()


def test_owntracks(gateway):
    phone = gateway.enroll("phone")
    location = HERE | {"_type": "location", "tst": 1_772_438_400, "acc": 12, "tid": "ph"}
    for message in (location, HERE | {"_type": "waypoint", "tst": 1_772_448_400}, b""):
        assert phone.expect("POST", "/v1/positions", message) == []
    check_problem(phone.call("POST", "/v1/positions", {"_type": "encrypted", "data": "x"}), 400)
    assert phone.standing()["last_position_time"] == "2026-03-02T08:00:00Z"


def test_each_client_has_its_own_rate(serve, world):
    gateway = serve("--places", world.path, "--rate", 3, "--service-rate", 1000)
    ann, bob, app = gateway.enroll("ann"), gateway.enroll("bob"), gateway.enroll("app", "--service")
    replies = [ann.call("GET", "/v1/partners") for _ in range(60)]
    assert [reply.status for reply in replies[:3]] == [200] * 3
    refused = next(reply for reply in replies if reply.status != 200)
    check_problem(refused, 429)
    assert bob.standing() and all(app.standing(user="cy") for _ in range(60))
    time.sleep(int(refused.headers["Retry-After"]))
    assert ann.standing()


def test_the_number_of_people_is_limited(serve, world):
    app = serve("--places", world.path, "--most-people", 1).enroll("app", "--service")
    app.report(**HERE, user="a")
    check_problem(app.call("POST", "/v1/positions", {"user": "b", "positions": [HERE | {"time": 1}]}), 507)
    app.report(**HERE, user="a")


def test_connections_from_one_address_are_limited(serve, world):
    gateway = serve("--places", world.path, "--per-address", 2)
    held = [gateway.connect(), gateway.connect()]
    with pytest.raises(OSError):
        gateway.connect()
    assert all(client.expect("GET", "/healthz") for client in held)


def cpu_seconds(process):
    with open(f"/proc/{process.pid}/stat") as file:
        return sum(map(int, file.read().split()[13:15])) / 100


@pytest.mark.slow
def test_slow_strangers_are_cut_off_and_cost_nothing(gateway):
    ann = gateway.enroll("ann")
    ann.standing()
    silent = [socket.create_connection(("127.0.0.1", gateway.port)) for _ in range(200)]
    silent[0].send(b"\x16\x03\x01\x02\x00\x01")
    trickling, spent = gateway.connect().connection.sock, cpu_seconds(gateway.process)
    trickling.send(b"GET /healthz HTTP/1.1\r\nX-Slow: ")
    with pytest.raises(OSError):
        for _ in range(100):
            trickling.send(b"a")
            time.sleep(0.5)
    assert select.select(silent[:1], [], [], 10)[0]
    wait_until(lambda: ann.metric("connections") == 1)
    assert cpu_seconds(gateway.process) - spent < 3


def test_metrics(serve, provider):
    ann = serve("--provider", provider.url).enroll("ann")
    for _ in range(3):
        ann.nearby(**HERE, nearest=1)
    ann.call("GET", "/secret-path")
    text = ann.call("GET", "/metrics").body.decode()
    samples = {
        (sample.name.removeprefix("trajveil_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert samples["requests_total", "/v1/nearby", "200"] == 3
    assert samples["request_duration_seconds_bucket", "/v1/nearby", "+Inf"] == 3
    assert samples["requests_total", "other", "404"] == 1 and "secret" not in text
    assert samples[("cache_hits_total",)] == 2
    assert samples[("provider_requests_total",)] == len(provider.received)


def test_bad_usage(trajveil, gateway, world):
    assert "--places" in trajveil("serve", code=2).stderr
    assert "HOST:PORT" in trajveil("serve", "--places", world.path, "--listen", "8443", code=2).stderr
    taken = f"127.0.0.1:{gateway.port}"
    assert "in use" in trajveil("serve", "--places", world.path, "--listen", taken, code=1).stderr
