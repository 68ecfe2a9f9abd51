import importlib

import pandas as pd
import pytest


def pytest_collection_modifyitems(items):
    # An instrumented library cannot be loaded into a plain Python.
    for item in items:
        if "tv" in item.fixturenames:
            item.add_marker(pytest.mark.slow)


@pytest.fixture
def tv(trajveil, python_path, monkeypatch):
    """The package, with the state folder and working folder of the `trajveil` fixture."""
    monkeypatch.syspath_prepend(python_path)
    monkeypatch.setenv("TRAJVEIL_STATE", str(trajveil.state))
    monkeypatch.chdir(trajveil.folder)
    return importlib.import_module("trajveil")


@pytest.fixture(scope="session")
def frame(city):
    """The simulated city's points. Tests must not change it."""
    return pd.read_csv(city / "points.csv", parse_dates=["time"])
