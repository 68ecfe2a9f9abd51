"""A running gateway, its clients, and a provider on loopback. The tests and the benchmarks share them."""

import csv
import http.client
import json
import re
import socket
import ssl
import subprocess
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import numpy as np
from numpy.typing import NDArray

EARTH_RADIUS = 6_371_008.8


def wait_until(condition: Callable[[], Any], seconds: float = 60) -> Any:
    end = time.monotonic() + seconds
    while not (outcome := condition()):
        if time.monotonic() > end:
            raise TimeoutError
        time.sleep(0.02)
    return outcome


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self) -> Any:
        return json.loads(self.body)


class Client:
    """One kept-alive connection, which is never silently opened anew."""

    def __init__(self, port: int, authority: Path, folder: Path | None) -> None:
        self.tls = ssl.create_default_context(cafile=authority)
        self.tls.verify_flags |= ssl.VERIFY_X509_STRICT
        if folder:
            self.tls.load_cert_chain(folder / "cert.pem", folder / "key.pem")
        self.connection = http.client.HTTPSConnection("127.0.0.1", port, context=self.tls, timeout=120)
        self.connection.connect()
        self.connection.auto_open = 0

    def call(self, method: str, path: str, body: Any = None, **headers: str) -> Reply:
        self.connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers)
        reply = self.connection.getresponse()
        return Reply(reply.status, reply.headers, reply.read())

    def expect(self, method: str, path: str, body: Any = None) -> Any:
        reply = self.call(method, path, body)
        assert reply.status == 200, reply.body
        return reply.json

    def nearby(self, lat: float, lon: float, **question: Any) -> Any:
        return self.expect("POST", "/v1/nearby", {"lat": lat, "lon": lon, **question})

    def report(self, lat: float, lon: float, at: float | None = None, **user: str) -> None:
        position = {"time": at or time.time(), "lat": lat, "lon": lon}
        self.expect("POST", "/v1/positions", {"positions": [position], **user})

    def standing(self, **user: str) -> Any:
        return self.expect("GET", f"/v1/partners?{urlencode(user)}")

    def metric(self, name: str) -> float:
        text = self.call("GET", "/metrics").body.decode()
        return float(re.findall(rf"^trajveil_{name} (\S+)$", text, re.MULTILINE)[0])


class Gateway:
    """`trajveil serve` on a free port. Its state and its clients' certificates lie in `folder`."""

    def __init__(self, program: Path, folder: Path, *options: object) -> None:
        folder.mkdir(exist_ok=True)
        self.program, self.folder, self.state, self.log = program, folder, folder / "state", folder / "log"
        with self.log.open("w") as log:
            command = self.command("serve", "--listen", "127.0.0.1:0", "--rate", 0, *options)
            self.process = subprocess.Popen(command, stderr=log)
        self.port = int(wait_until(self.announced_ports)[0])

    def announced_ports(self) -> list[str]:
        assert self.process.poll() is None, self.log.read_text()
        return re.findall(r"Listening on https://\S+:(\d+)\n", self.log.read_text())

    def command(self, *arguments: object) -> list[str]:
        return [str(word) for word in (self.program, *arguments, "--state", self.state)]

    def run(self, *arguments: object) -> str:
        return subprocess.run(self.command(*arguments), check=True, stdout=subprocess.PIPE, text=True).stdout

    def connect(self, name: str | Path | None = None) -> Client:
        return Client(self.port, self.state / "ca.pem", self.folder / name if name else None)

    def enroll(self, name: str, *options: object) -> Client:
        self.run("enroll", name, "-o", self.folder / name, *options)
        return self.connect(name)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def stop(self) -> None:
        """A crash, or a sanitizer's finding, fails here."""
        if self.process.returncode is None:
            self.process.terminate()
            assert self.process.wait(60) == 0, self.log.read_text()


class Places:
    """A places file, searched by brute force."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open(newline="", encoding="utf-8") as file:
            self.rows = list(csv.DictReader(file))
        self.lat, self.lon = (np.array([float(row[axis]) for row in self.rows]) for axis in ("lat", "lon"))
        self.category = np.array([row["category"] for row in self.rows])

    def distances(self, lat: float, lon: float) -> NDArray[np.float64]:
        north, east = np.radians(self.lat - lat), np.radians(self.lon - lon)
        narrowing = np.cos(np.radians(lat)) * np.cos(np.radians(self.lat))
        haversine = np.sin(north / 2) ** 2 + narrowing * np.sin(east / 2) ** 2
        return np.asarray(2 * EARTH_RADIUS * np.arcsin(np.sqrt(np.minimum(haversine, 1))))

    def within(self, west: float, south: float, east: float, north: float) -> NDArray[np.intp]:
        assert -180 <= west <= east <= 180 and -90 <= south <= north <= 90
        return np.flatnonzero(
            (self.lon >= west) & (self.lon <= east) & (self.lat >= south) & (self.lat <= north)
        )

    def feature(self, index: int) -> dict[str, Any]:
        row = self.rows[index]
        point = {"type": "Point", "coordinates": [float(row["lon"]), float(row["lat"])]}
        properties = {"name": row["name"], "category": row["category"]}
        return {"type": "Feature", "id": row["id"], "geometry": point, "properties": properties}


class Exchange(BaseHTTPRequestHandler):
    """One request to a mock provider."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Provider"

    def do_GET(self) -> None:
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.query = dict(parse_qsl(urlsplit(self.path).query))
        self.server.received.append(f"{self.requestline}\n{self.headers}".encode() + self.body)
        self.server.answer(self)

    do_POST = do_GET

    def send(self, body: Any, status: int = 200, **headers: object) -> None:
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments: Any) -> None:
        pass


class Provider(ThreadingHTTPServer):
    """Records every request. It answers as an OGC API Features collection until `answer` is replaced."""

    request_queue_size = 256

    def __init__(self, places: Places, page_size: int = 1000) -> None:
        super().__init__(("127.0.0.1", 0), Exchange)
        self.places, self.page_size = places, page_size
        self.url = f"http://127.0.0.1:{self.server_port}/collections/places/items"
        self.received: list[bytes] = []
        self.answer: Callable[[Exchange], object] = lambda exchange: exchange.send(self.page(exchange))
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def page(self, exchange: Exchange) -> dict[str, Any]:
        matched = self.places.within(*map(float, exchange.query["bbox"].split(",")))
        begin = int(exchange.query.get("offset", 0))
        end = begin + min(self.page_size, int(exchange.query["limit"]))
        link = {"rel": "next", "href": "?" + urlencode({**exchange.query, "offset": end})}
        return {
            "type": "FeatureCollection",
            "features": [self.places.feature(index) for index in matched[begin:end]],
            "numberMatched": len(matched),
            "links": [link] if end < len(matched) else [],
        }

    def handle_error(self, request: Any, client_address: Any) -> None:
        """The gateway hangs up on a provider that misbehaves."""

    def stop(self) -> None:
        self.shutdown()
        self.server_close()
