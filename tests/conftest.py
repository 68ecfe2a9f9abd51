"""Fixtures for the tests that drive the built programs."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / os.environ.get("TRAJVEIL_BUILD", "build")
SHARED = ROOT.parent / "shared"

# A run that is started in the background ignores Ctrl-C, and so would the programs that it tests.
signal.signal(signal.SIGINT, signal.default_int_handler)


class Command:
    """Runs trajveil in a scratch folder, with a throwaway state folder, and checks its exit code."""

    def __init__(self, folder):
        self.program = BUILD / "trajveil"
        self.folder = folder
        self.state = folder / "state"
        self.env = {**os.environ, "TRAJVEIL_STATE": str(self.state)}

    def start(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.Popen(
            [self.program, *map(str, arguments)], cwd=self.folder, env=self.env, **options
        )

    def __call__(self, *arguments, code=0, stdin=b""):
        process = self.start(*arguments, stdin=subprocess.PIPE)
        out, err = (stream.decode(errors="surrogateescape") for stream in process.communicate(stdin))
        assert process.returncode in (code if isinstance(code, tuple) else (code,)), err
        return subprocess.CompletedProcess(arguments, process.returncode, out, err)

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)


@pytest.fixture
def trajveil(tmp_path):
    return Command(tmp_path)


@pytest.fixture(scope="session")
def tool():
    """The path of a program built from tests/tools."""
    return lambda name: BUILD / "tests" / name


@pytest.fixture(scope="session")
def shared():
    """The path of a file of real data or a scorer; the test is skipped where it is absent."""

    def find(name):
        if not (SHARED / name).exists():
            pytest.skip(f"../shared/{name} is absent")
        return SHARED / name

    return find


@pytest.fixture(scope="session")
def city(tmp_path_factory):
    """The folder of a simulated city. Tests must not change it."""
    folder = tmp_path_factory.mktemp("city")
    Command(folder)("simulate", "-o", "city", "--people", 3000, "--days", 3, "--seed", 1)
    return folder / "city"


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium")
    if not program:
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def open_page(browser):
    """Opens a report offline. A script error fails the test; so does a request left in `page.requested`."""
    context = browser.new_context(offline=True, viewport={"width": 1200, "height": 900})
    errors, requested = [], []

    def visit(path):
        page = context.new_page()
        page.requested = requested
        page.on("pageerror", errors.append)
        page.on("request", lambda request: request.url.startswith("http") and requested.append(request.url))
        page.goto(Path(path).resolve().as_uri())
        return page

    yield visit
    context.close()
    assert not errors
    assert not requested


@pytest.fixture(scope="session")
def python_path():
    """The folder from which the built Python package is imported."""
    return BUILD / "python"


@pytest.fixture(scope="session")
def program():
    return BUILD / "trajveil"
