"""The examples of the manual run, and its links lead somewhere."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language):
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S))


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if examples(page, language)]


@pytest.fixture(scope="module")
def default_city(tmp_path_factory, program):
    folder = tmp_path_factory.mktemp("manual")
    subprocess.run([program, "simulate", "-o", "city"], cwd=folder, check=True)
    return folder / "city"


@pytest.fixture
def run(trajveil, default_city, python_path):
    subprocess.run(["cp", "-r", default_city, trajveil.folder], check=True)
    environment = trajveil.env | {
        "PATH": f"{trajveil.program.parent}:{trajveil.env['PATH']}",
        "PYTHONPATH": str(python_path),
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_LOCAL_IP": "127.0.0.1",
    }

    def run_example(*command):
        done = subprocess.run(command, cwd=trajveil.folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    return run_example


@pytest.mark.slow
@pytest.mark.parametrize("page", pages_with("sh"))
def test_shell_examples(run, page):
    run("bash", "-euxc", examples(page, "sh"))


@pytest.mark.slow
@pytest.mark.parametrize("page", pages_with("python"))
def test_python_examples(run, page):
    run(sys.executable, "-c", examples(page, "python"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
