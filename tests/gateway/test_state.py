"""What is acknowledged stays, and what is erased is gone."""

import http.client
import resource
import sqlite3
import struct
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import datetime

import numpy as np
import pytest

from bench.serving import wait_until


def last_time(client, **user):
    text = client.standing(**user)["last_position_time"]
    return text and datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp()


def query(gateway, sql):
    with closing(sqlite3.connect(gateway.state / "people.sqlite", timeout=30)) as store:
        return store.execute(sql).fetchall()


def state_bytes(gateway):
    return b"".join(path.read_bytes() for path in gateway.state.iterdir())


def a_night_at(lat, lon):
    start = int(time.time()) - 8 * 3600
    return [{"time": start + 600 * i, "lat": lat, "lon": lon} for i in range(48)]


def test_kill_9_under_load_loses_nothing(serve, world, town):
    gateway = serve("--places", world.path, "--update-every", "1s")
    app, start = gateway.enroll("app", "--service"), int(time.time()) - 20_000
    homes = {str(i): (town[0] + 0.002 * (i % 8), town[1] + 0.004 * (i // 8)) for i in range(40)}
    for user, home in homes.items():
        app.report(*home, start, user=user)
    regroupings = app.metric("regroupings_total")
    wait_until(lambda: app.metric("regroupings_total") >= regroupings + 2)

    def groups(client):
        return [
            (
                client.standing(user=user)["group_size"],
                client.nearby(*home, nearest=1, user=user)["anonymity"],
            )
            for user, home in homes.items()
        ]

    before, acknowledged = groups(app), {}
    assert sum(size >= 5 for size, _ in before) >= 30

    def keep_reporting(user, client, first):
        with suppress(OSError, http.client.HTTPException):
            for at in range(first, first + 5000):
                client.report(*homes[user], at, user=user)
                acknowledged[user] = at

    for round_number in range(2):
        acknowledged.clear()
        first = start + 1 + 5000 * round_number
        with ThreadPoolExecutor(len(homes)) as pool:
            writers = [pool.submit(keep_reporting, user, gateway.connect("app"), first) for user in homes]
            wait_until(lambda first=first: all(acknowledged.get(user, 0) > first + 5 for user in homes))
            gateway.kill()
        assert not any(writer.exception() for writer in writers)
        gateway = serve("--places", world.path)
        app = gateway.connect("app")
        assert all(last_time(app, user=user) >= at for user, at in acknowledged.items())
        assert groups(app) == before


def test_erasing_leaves_no_trace_in_any_file(serve, world):
    gateway = serve("--places", world.path)
    app, rng = gateway.enroll("app", "--service"), np.random.default_rng(1)
    for user in range(120):
        app.expect(
            "POST", "/v1/positions", {"user": str(user), "positions": a_night_at(*rng.uniform(-60, 60, 2))}
        )
    records = [record for (record,) in query(gateway, "SELECT record FROM people ORDER BY slot")]
    erased = set(range(0, 120, 3)) | set(range(50, 90))
    kept = b"".join(record for user, record in enumerate(records) if user not in erased)
    words = {records[user][at : at + 8] for user in erased for at in range(0, len(records[user]), 8)}
    traces = {word for word in words if word.count(0) < 3 and word not in kept}
    assert len(traces) >= 4 * len(erased)
    before = state_bytes(gateway)
    assert all(trace in before for trace in traces)

    for user in erased:
        assert app.call("DELETE", f"/v1/me?user={user}").status == 204
    gateway.kill()
    after = state_bytes(gateway)
    assert not any(trace in after for trace in traces)
    app = serve("--places", world.path).connect("app")
    assert {user for user in range(120) if not last_time(app, user=str(user))} == erased


def test_no_true_position_or_user_name_is_ever_written(gateway):
    app, lat, lon = gateway.enroll("app", "--service"), 48.2123456, 16.3765432
    app.expect("POST", "/v1/positions", {"user": "someone@example.org", "positions": a_night_at(lat, lon)})
    app.nearby(lat, lon, nearest=1, user="someone@example.org")
    assert max(app.standing(user="someone@example.org")["levels"]) > 1
    written = state_bytes(gateway) + gateway.log.read_bytes() + app.call("GET", "/metrics").body
    for form in (b"48.21234", b"someone@", struct.pack("d", lat), struct.pack("f", lat)):
        assert form not in written


def test_a_newcomer_does_not_inherit_an_erased_persons_group(serve, world, town):
    gateway = serve("--places", world.path, "--update-every", "1s")
    app = gateway.enroll("app", "--service")
    for user in "abcde":
        app.report(*town, user=user)
    wait_until(lambda: app.standing(user="a")["group_size"] == 5)
    gateway.stop()
    app = serve("--places", world.path).connect("app")
    app.call("DELETE", "/v1/me?user=a")
    app.report(*town, user="newcomer")
    assert [app.standing(user=user)["group_size"] for user in ("a", "b", "newcomer")] == [0, 4, 0]


def test_the_silent_are_forgotten(serve, world, town):
    ann = serve("--places", world.path, "--keep", "2s", "--update-every", "1s").enroll("ann")
    ann.report(*town)
    assert last_time(ann)
    wait_until(lambda: not last_time(ann))


def test_a_full_disk_is_never_acknowledged(gateway, serve, world, town):
    app = gateway.enroll("app", "--service")
    size = (gateway.state / "people.sqlite").stat().st_size
    resource.prlimit(gateway.process.pid, resource.RLIMIT_FSIZE, (size + 8192, resource.RLIM_INFINITY))
    position = {"time": time.time(), "lat": town[0], "lon": town[1]}
    replies = [
        app.call("POST", "/v1/positions", {"user": str(i), "positions": [position]}) for i in range(60)
    ]
    assert {reply.status for reply in replies} == {200, 500}
    assert "sqlite" not in replies[-1].json["detail"] and "people.sqlite" in gateway.log.read_text()
    assert app.nearby(*town, nearest=1, user="0")["features"]

    resource.prlimit(gateway.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    app.expect("POST", "/v1/positions", {"user": "59", "positions": [position]})
    gateway.kill()
    app = serve("--places", world.path).connect("app")
    assert all(
        last_time(app, user=str(i)) for i, reply in enumerate(replies) if reply.status == 200 or i == 59
    )


@pytest.mark.parametrize(
    "damage", ["UPDATE people SET record = zeroblob(length(record))", "UPDATE frozen SET bytes = x'00'"]
)
def test_damaged_state_is_refused(gateway, trajveil, world, town, damage):
    gateway.enroll("ann").report(*town)
    gateway.stop()
    with closing(sqlite3.connect(gateway.state / "people.sqlite", isolation_level=None)) as store:
        store.execute(damage)
    assert "backup" in trajveil("serve", "--places", world.path, "--listen", "127.0.0.1:0", code=1).stderr


def test_a_history_counts_until_a_provider_has_seen_the_blocks(serve, provider, world, city):
    def blocks_after(*options, folder):
        gateway = serve(*options, folder=folder)
        gateway.stop()
        return query(gateway, "SELECT bytes FROM frozen WHERE name = 'blocks'")

    in_earnest = ["--provider", provider.url, "--history", city / "points.csv"]
    trial = blocks_after("--places", world.path, folder="tried")
    assert trial != blocks_after(*in_earnest, folder="tried")
    seen = blocks_after("--provider", provider.url, folder="used")
    assert seen == blocks_after("--places", world.path, folder="used")
    assert seen == blocks_after(*in_earnest, folder="used")


def test_blocks_are_drawn_once(serve, trajveil, world, city):
    blocks = "SELECT bytes FROM frozen WHERE name = 'blocks'"
    gateway = serve("--places", world.path)
    first = query(gateway, blocks)
    assert (
        "another gateway"
        in trajveil("serve", "--places", world.path, "--listen", "127.0.0.1:0", code=1).stderr
    )
    gateway.stop()
    other = ["--places", city / "places.csv", "--history", city / "points.csv"]
    serve(*other).stop()
    assert "--redraw-blocks" in trajveil("serve", *other, "-k", 7, "--listen", "127.0.0.1:0", code=3).stderr
    assert query(gateway, blocks) == first
    redrawn = serve(*other, "-k", 7, "--redraw-blocks")
    assert redrawn.enroll("ann").nearby(0, 0, nearest=1)["anonymity"]["cells"] >= 7
