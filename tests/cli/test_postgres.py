"""Queries against a real PostGIS server, which the tests start on the loopback interface."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from urllib.parse import quote

import pytest
from test_zones import as_read

PASSWORD = "hunter@two/%three"
SECRET_PARTS = ["hunter", "two", "three"]
TABLES = """
CREATE EXTENSION postgis;
ALTER DATABASE postgres SET datestyle = 'SQL, DMY';
ALTER DATABASE postgres SET timezone = 'Asia/Kolkata';
CREATE TABLE fixes (user_id text, recorded_at timestamptz, geom geometry(Point, 4326), note text);
INSERT INTO fixes VALUES
    ('7', '2024-02-03 13:05:00Z', 'POINT(13.405 52.52)', E'a,"b"\\nc'),
    ('a, b', '2024-02-01 00:05:30.25Z', 'POINT(151.2093 -33.8688)', NULL),
    ('7', '2024-02-03 13:06:00Z', NULL, '');
"""
POINTS = """\
user,time,lat,lon
7,2024-02-03T13:05:00Z,52.520000,13.405000
"a, b",2024-02-01T00:05:30.250Z,-33.868800,151.209300
"""


class Server:
    def __init__(self, programs, folder):
        self.programs, self.folder = programs, folder
        self.owner = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = self.address(quote(PASSWORD, safe=""))

    def address(self, password, scheme="postgresql"):
        return f"{scheme}://analyst:{password}@127.0.0.1:{self.port}/postgres"

    def run(self, program, *arguments):
        command = [self.programs / program, *arguments]
        return subprocess.run(
            command, user=self.owner, cwd=self.folder, check=True, capture_output=True, text=True
        ).stdout

    def sql(self, text):
        return self.run("psql", "-XAt", "-v", "ON_ERROR_STOP=1", "-c", text, self.url).strip()

    def start(self):
        (self.folder / "password").write_text(PASSWORD)
        if self.owner:
            shutil.chown(self.folder, self.owner)
        self.run(
            "initdb",
            "-D",
            "data",
            "-U",
            "analyst",
            "-A",
            "scram-sha-256",
            "--pwfile",
            "password",
            "-N",
            "--locale=C",
            "-E",
            "UTF8",
        )
        options = f"-h 127.0.0.1 -p {self.port} -k '' -F"
        self.run("pg_ctl", "start", "-w", "-D", "data", "-l", "log", "-o", options)


@pytest.fixture(scope="module")
def server():
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not found:
        pytest.skip("PostgreSQL is not installed")
    with tempfile.TemporaryDirectory() as folder:
        running = Server(found[-1].parent, Path(folder))
        running.start()
        try:
            running.sql(TABLES)
            yield running
        finally:
            running.run("pg_ctl", "stop", "-m", "immediate", "-D", "data")


@pytest.mark.parametrize(
    ("query", "options"),
    [
        ("fixes", []),
        ("SELECT * FROM fixes;", []),
        ("SELECT user_id, recorded_at, geom::geography FROM fixes -- all of them", []),
        ("SELECT user_id, recorded_at, ST_Y(geom) AS lat, ST_X(geom) AS lon FROM fixes", []),
        ("SELECT user_id, recorded_at, ST_AsBinary(ST_Force3D(geom)) AS wkb FROM fixes", []),
        ("SELECT user_id, recorded_at::timestamp, geom FROM fixes", ["--tz", "Asia/Kolkata"]),
        ("SELECT user_id, recorded_at, ST_Transform(geom, 3857) FROM fixes", ["--crs", "EPSG:3857"]),
    ],
)
def test_a_query_gives_its_points(trajveil, server, query, options):
    assert trajveil("convert", server.url, "--query", query, "-o", "-", "--strict", *options).stdout == POINTS


def test_other_spellings_of_the_address(trajveil, server):
    trajveil.env["PGPASSWORD"] = PASSWORD
    for address in [
        f"postgres://analyst@127.0.0.1:{server.port}/postgres",
        server.url.replace("postgresql", "postgresql+psycopg2"),
        f"PG:host=127.0.0.1 port={server.port} user=analyst dbname=postgres",
    ]:
        assert trajveil("convert", address, "--query", "fixes", "-o", "-").stdout == POINTS


MANY = (
    "SELECT i % 100 AS user, 1700000000 + i AS time, {} AS lat, 2.5 AS lon FROM generate_series(1, 100000) i"
)


def test_a_long_result_is_whole_or_an_error(trajveil, server):
    assert trajveil.json("inspect", server.url, "--query", MANY.format("1.5"))["points"] == 100_000
    failing = trajveil("inspect", server.url, "--query", MANY.format("1 / (i - 90000)"), code=1)
    assert "division by zero" in failing.stderr


def test_a_query_changes_nothing(trajveil, server):
    assert (
        "read-only"
        in trajveil("inspect", server.url, "--query", "DELETE FROM fixes RETURNING *", code=1).stderr
    )
    assert server.sql("SELECT count(*) FROM fixes") == "3"


def test_a_slow_query_can_be_interrupted(trajveil, server):
    process = trajveil.start("inspect", server.url, "--query", "SELECT pg_sleep(600)")
    while server.sql("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'") == "0":
        assert process.poll() is None
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=30)
    assert process.returncode != 0


def test_no_message_holds_the_password(trajveil, server):
    mistakes = [
        (server.address("hunter-wrong"), "fixes", "authentication failed"),
        (server.address("hunter@two"), "fixes", "malformed"),
        (server.address("hunter/two"), "fixes", "malformed"),
        (server.address("hunter%three"), "fixes", "malformed"),
        (server.address("hunter", scheme="postgis"), "fixes", "cannot be opened"),
        (f"PG:host=127.0.0.1 port={server.port} password=hunter two", "fixes", "malformed"),
        (server.url, "SELECT nothing", '"nothing" does not exist'),
        (server.url, "SELECT note FROM fixes", "no column"),
        (server.url, "SELECT * FROM fixes WHERE false", "no points"),
        (server.url, "SELECT recorded_at, ST_Transform(geom, 3857) FROM fixes", "--crs EPSG:3857"),
    ]
    for address, query, cause in mistakes:
        message = trajveil("inspect", address, "--query", query, code=(1, 2)).stderr
        assert cause in message
        assert not [part for part in SECRET_PARTS if part in message]
    assert "--query" in trajveil("inspect", server.url, code=2).stderr


def test_no_file_holds_the_password(trajveil, server):
    done = trajveil("mask", server.url, "--query", "fixes", "-o", "out", "--answers", "answers.csv")
    assert (
        "hunter" not in done.stdout + done.stderr + trajveil("inspect", server.url, "--query", "fixes").stdout
    )
    files = [path for path in trajveil.folder.rglob("*") if path.is_file()]
    assert len(files) > 4
    assert not [path for path in files if b"hunter" in path.read_bytes()]


SQUARES = """
SELECT 'z' || i AS name, {} FROM generate_series(0, 1) i, ST_MakeEnvelope(i, 0, i + 1, 1, 4326) AS square
"""


@pytest.mark.parametrize(
    "column", ["square", "square::geography", "ST_Transform(ST_Multi(square), 3857)", "ST_AsText(square)"]
)
def test_zones_from_a_query(trajveil, server, column):
    found = as_read(trajveil, server.url, "--zones-query", SQUARES.format(column))
    assert {name: shape.bounds for name, shape in found.items()} == {"z0": (0, 0, 1, 1), "z1": (1, 0, 2, 1)}
    assert not [
        path for path in trajveil.folder.rglob("*") if path.is_file() and b"hunter" in path.read_bytes()
    ]


def test_mistakes_in_zones_show_no_password(trajveil, server):
    for options, cause in [
        ([server.url], "--zones-query"),
        (["z.csv", "--zones-query", "zones"], "address of a database"),
        ([server.url, "--zones-query", "fixes"], "--zone-id"),
        (
            [
                f"PG:host=127.0.0.1 port={server.port} user=analyst password={'hunter' * 60}",
                "--zones-query",
                "fixes",
            ],
            "authentication failed",
        ),
    ]:
        said = trajveil(
            "flows", server.url, "--query", "fixes", "-o", "out", "--zones", *options, code=(1, 2)
        )
        assert cause in said.stderr
        assert "hunter" not in said.stderr
