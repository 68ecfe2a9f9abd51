"""The gateway beside nginx; with 100,000 people who are regrouped all the time; and over a long soak.

GATEWAY_PARTS picks some of "speed people soak", and SOAK_SECONDS shortens the last."""

import json
import os
import re
import socket
import statistics
import subprocess
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from bench.harness import BUILD, TRAJVEIL, header, row, scratch, shared
from bench.serving import Gateway, Places, Provider, free_port, wait_until

CORES = len(os.sched_getaffinity(0))
CONNECTIONS = 64
PEOPLE = 100_000

NGINX = """
daemon off; worker_processes {cores}; pid nginx.pid; error_log stderr;
events {{ worker_connections 4096; }}
http {{
    access_log off; keepalive_requests 100000000;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    upstream fixed {{ server 127.0.0.1:{inner}; keepalive 256; keepalive_requests 100000000; }}
    server {{ listen 127.0.0.1:{inner}; return 200 "{reply}"; }}
    server {{
        listen 127.0.0.1:{port} ssl reuseport; ssl_protocols TLSv1.3;
        ssl_certificate ann/cert.pem; ssl_certificate_key ann/key.pem;
        ssl_client_certificate ann/ca.pem; ssl_verify_client on;
        location / {{ proxy_pass http://fixed; proxy_http_version 1.1; proxy_set_header Connection ""; }}
    }}
}}
"""


@contextmanager
def nginx(folder: Path, reply_bytes: int) -> Iterator[int]:
    port = free_port()
    settings = NGINX.format(cores=CORES, port=port, inner=free_port(), reply="x" * reply_bytes)
    (folder / "nginx.conf").write_text(settings)

    def listens() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(["/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf"]) as server:
        try:
            wait_until(listens)
            yield port
        finally:
            server.terminate()


@contextmanager
def gateway_on(places: Places, folder: Path, *options: object) -> Iterator[Gateway]:
    with ExitStack() as stack:
        provider = Provider(places)
        stack.callback(provider.stop)
        # The provider is a Python mock, which a busy machine can starve.
        gateway = Gateway(
            TRAJVEIL,
            folder,
            "--provider",
            provider.url,
            "--timeout",
            "5min",
            "--places",
            places.path,
            *options,
        )
        stack.callback(gateway.stop)
        try:
            yield gateway
        except AssertionError as failure:
            raise RuntimeError(gateway.log.read_text()) from failure


def positions(places: Places, count: int) -> list[dict[str, float]]:
    """People are where places are."""
    rng = np.random.default_rng(1)
    near = rng.integers(len(places.rows), size=count)
    lats, lons = (rng.normal(axis[near], 0.002).round(6).tolist() for axis in (places.lat, places.lon))
    return [{"lat": lat, "lon": lon} for lat, lon in zip(lats, lons, strict=True)]


def write_requests(path: Path, requests: Iterable[tuple[str, dict[str, Any]]]) -> Path:
    path.write_text("".join(f"/v1/{call} {json.dumps(body)}\n" for call, body in requests))
    return path


def start_load(
    port: int,
    client: Path,
    requests: Path,
    seconds: float = 0,
    rate: float = 0,
    connections: int = CONNECTIONS,
) -> subprocess.Popen[bytes]:
    command = [BUILD / "gateway_load", port, client, requests, connections, seconds, rate]
    return subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE)


def outcome(running: subprocess.Popen[bytes]) -> dict[str, float]:
    figures: dict[str, float] = json.loads(running.communicate()[0])
    assert not figures["failed"], figures
    return figures


def megabytes(gateway: Gateway) -> float:
    status = Path(f"/proc/{gateway.process.pid}/status").read_text()
    return int(re.findall(r"VmRSS:\s+(\d+)", status)[0]) * 1024 / 1e6


def speed(places: Places, folder: Path) -> None:
    header("question", "reply bytes", "gateway, a second", "nginx", "ratio", "p99 at half load, ms", "nginx")
    with gateway_on(places, folder) as gateway:
        ann = gateway.enroll("ann")
        for question in ({"nearest": 5}, {"nearest": 10, "category": "cafe"}, {"radius_m": 60}):
            asked = (("nearby", position | question) for position in positions(places, 5000))
            load = (folder / "ann", write_requests(folder / "requests", asked))
            size = round(outcome(start_load(gateway.port, *load))["body_bytes"])
            misses = ann.metric("cache_misses_total")
            with nginx(folder, size) as proxy:
                ports = (gateway.port, proxy)
                rounds = [[outcome(start_load(port, *load, 1.5))["rate"] for port in ports] for _ in range(3)]
                rates = [statistics.median(column) for column in zip(*rounds, strict=True)]
                tails = [outcome(start_load(port, *load, 3, rates[0] / 2))["p99"] for port in ports]
            assert ann.metric("cache_misses_total") == misses
            row(json.dumps(question), size, *map(round, rates), rates[0] / rates[1], *tails)


def reports(homes: list[dict[str, float]], at: float) -> Iterator[tuple[str, dict[str, Any]]]:
    for user, home in enumerate(homes):
        yield "positions", {"user": str(user), "positions": [home | {"time": at}]}


def people(places: Places, folder: Path) -> None:
    homes, app = positions(places, PEOPLE), folder / "app"
    asked = (("nearby", home | {"user": str(user), "nearest": 5}) for user, home in enumerate(homes))
    questions = write_requests(folder / "questions", asked)
    with gateway_on(places, folder, "--update-every", "1s") as gateway:
        gateway.enroll("app", "--service")
        first_reports = write_requests(folder / "reports", reports(homes, time.time()))
        stored = outcome(start_load(gateway.port, app, first_reports, connections=256))
        client = gateway.connect("app")
        begun = client.metric("regroupings_total")
        wait_until(lambda: client.metric("regroupings_total") >= begun + 2)
        header("people", "positions stored, a second", "groups", "one regrouping, s", "MB")
        counts = (client.metric("people"), stored["rate"], client.metric("groups"))
        row(*map(round, counts), client.metric("regroup_duration_seconds"), megabytes(gateway))

    header("regrouping", "times", "questions a second", "p50, ms", "p99, ms", "slowest, ms")
    for name, period in (("none", "1d"), ("each second", "1s")):
        with gateway_on(places, folder, "--update-every", period) as gateway:
            outcome(start_load(gateway.port, app, questions))
            client = gateway.connect("app")
            begun = client.metric("regroupings_total")
            run = outcome(start_load(gateway.port, app, questions, 10, 10_000))
            times = round(client.metric("regroupings_total") - begun)
            row(name, times, round(run["rate"]), run["p50"], run["p99"], run["max"])


def soak(places: Places, folder: Path) -> None:
    """Questions, reports and new connections, with a cache that is too small and short-lived to settle."""
    homes, app = positions(places, 10_000), folder / "app"
    kinds: list[dict[str, Any]] = [{"nearest": 5}, {"radius_m": 200}, {"nearest": 3, "category": "cafe"}]
    asked = (("nearby", home | kinds[user % 3] | {"user": str(user)}) for user, home in enumerate(homes))
    questions = write_requests(folder / "questions", asked)
    seconds = float(os.environ.get("SOAK_SECONDS", 600)) / 10
    header("seconds", "calls", "regroupings", "requests to the provider", "cache, MB", "all, MB")
    with gateway_on(places, folder, "--update-every", "5s", "--cache-ttl", "20s") as gateway:
        gateway.enroll("app", "--service")
        calls = 0.0
        for tenth in range(1, 11):
            homes = homes[1:] + homes[:1]
            moves = write_requests(folder / "reports", reports(homes, time.time()))
            loads = [
                start_load(gateway.port, app, questions, seconds, 1000),
                start_load(gateway.port, app, moves, seconds, len(homes) / 60),
            ]
            calls += sum(outcome(load)["rate"] * seconds for load in loads)
            client = gateway.connect("app")
            counts = (
                tenth * seconds,
                calls,
                client.metric("regroupings_total"),
                client.metric("provider_requests_total"),
            )
            row(*map(round, counts), client.metric("cache_bytes") / 1e6, megabytes(gateway))


def run() -> None:
    places = Places(shared("data/nyc-places.csv"))
    for part in (speed, people, soak):
        if part.__name__ in os.environ.get("GATEWAY_PARTS", "speed people soak"):
            with scratch() as folder:
                part(places, folder)
