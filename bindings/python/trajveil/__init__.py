"""Share and use GPS trajectories without exposing anyone.

>>> release = trajveil.publish(frame, epsilon=1)
>>> release.receipt, release.to_pandas(), release.save("release")
"""

import importlib
from types import ModuleType

from ._native import library as _library
from .commands import (
    audit,
    budget,
    convert,
    decoy,
    flows,
    inspect,
    mask,
    partners,
    publish,
    simulate,
    stays,
    synth,
)
from .errors import InputError, RefusedError, TrajveilError, UsageError
from .results import Audit, Release, Table

__version__: str = _library.tv_version().decode()
__all__ = [
    "Audit",
    "InputError",
    "RefusedError",
    "Release",
    "Table",
    "TrajveilError",
    "UsageError",
    "audit",
    "budget",
    "convert",
    "decoy",
    "flows",
    "inspect",
    "mask",
    "partners",
    "publish",
    "simulate",
    "stays",
    "synth",
]


def __getattr__(name: str) -> ModuleType:
    """PySpark is optional, so `trajveil.spark` loads at its first use."""
    if name == "spark":
        return importlib.import_module(".spark", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
