"""One function for each command.

Options are the command's, with `_` for `-`; None is the default, which the C library holds.
"""

from __future__ import annotations

import datetime
import os
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias, TypeVar

from ._job import Job, decode, run
from .results import Audit, Release, Result, Table

if TYPE_CHECKING:
    import pandas


class ArrowTable(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class Trajectories(Protocol):
    """A trajectory or collection of MovingPandas."""

    def to_point_gdf(self) -> object: ...


PathName: TypeAlias = "str | os.PathLike[str]"
Source: TypeAlias = "PathName | pandas.DataFrame | ArrowTable | Trajectories"
Data: TypeAlias = "Source | Iterable[Source]"
Distance: TypeAlias = "str | float"
Duration: TypeAlias = "str | datetime.timedelta"
Moment: TypeAlias = "str | datetime.date | datetime.time"
Option: TypeAlias = "PathName | float | Duration | Moment | Sequence[str | float] | Mapping[str, str] | None"
Unit: TypeAlias = Literal["person", "trip"]

_Function = TypeVar("_Function", bound=Callable[..., object])


def _with_options_listed(function: _Function) -> _Function:
    lines = [
        f"{name.replace('-', '_')}: {decode(info.help)}"
        + (f" [{decode(info.fallback)}]" if info.fallback else "")
        for name, info in Job(function.__name__).options().items()
    ]
    function.__doc__ = f"{function.__doc__}\n\nOptions, with [defaults]:\n" + textwrap.indent(
        "\n".join(lines), "  "
    )
    return function


@_with_options_listed
def publish(
    data: Data,
    *,
    epsilon: float | None = None,
    unit: Unit | None = None,
    from_: Moment | None = None,
    to: Moment | None = None,
    every: Duration | None = None,
    **options: Option,
) -> Release:
    """Common routes with counts, under differential privacy."""
    named = {"epsilon": epsilon, "unit": unit, "from": from_, "to": to, "every": every}
    return Release(run("publish", data, named | options))


@_with_options_listed
def synth(
    data: Data,
    *,
    epsilon: float | None = None,
    unit: Unit | None = None,
    count: int | None = None,
    **options: Option,
) -> Release:
    """Synthetic trips, under differential privacy."""
    return Release(run("synth", data, {"epsilon": epsilon, "unit": unit, "count": count, **options}))


@_with_options_listed
def flows(
    data: Data,
    *,
    epsilon: float | None = None,
    unit: Unit | None = None,
    zones: Source | None = None,
    cell: Distance | None = None,
    by: str | Sequence[str] | None = None,
    **options: Option,
) -> Release:
    """Trips between zones, under differential privacy. `zones` may be a GeoDataFrame."""
    named = {"epsilon": epsilon, "unit": unit, "zones": zones, "cell": cell, "by": by}
    return Release(run("flows", data, named | options))


@_with_options_listed
def decoy(
    data: Data,
    *,
    answers: PathName,
    history: Data | None = None,
    k: int | None = None,
    places: Source | None = None,
    **options: Option,
) -> Release:
    """Each trip hidden among k. The private `answers` file says which member is real."""
    named = {"answers": answers, "history": history, "k": k, "places": places}
    return Release(run("decoy", data, named | options))


@_with_options_listed
def mask(
    data: Data,
    *,
    friends: Source | None = None,
    places: Source | None = None,
    radius: Distance | None = None,
    **options: Option,
) -> Release:
    """Each visited place, moved."""
    return Release(run("mask", data, {"friends": friends, "places": places, "radius": radius, **options}))


@_with_options_listed
def partners(data: Data, *, k: int | None = None, **options: Option) -> Release:
    """What a provider would see through the gateway."""
    return Release(run("partners", data, {"k": k, **options}))


@_with_options_listed
def stays(
    data: Data, *, radius: Distance | None = None, min_stay: Duration | None = None, **options: Option
) -> Table:
    """Where people stopped. The result holds true ids and positions."""
    return Table(run("stays", data, {"radius": radius, "min_stay": min_stay, **options}))


@_with_options_listed
def convert(data: Data, **options: Option) -> Table:
    """Clean, ordered points."""
    return Table(run("convert", data, options))


@_with_options_listed
def simulate(
    *, people: int | None = None, days: int | None = None, seed: int | None = None, **options: Option
) -> Table:
    """An invented city to try things on."""
    return Table(run("simulate", [], {"people": people, "days": days, "seed": seed, **options}))


@_with_options_listed
def audit(data: Data, *, release: Release | Source | None = None, **options: Option) -> Audit:
    """Who can be singled out, and what a release is good for. A leak is a verdict, and raises nothing."""
    return Audit(run("audit", data, {"release": release, **options}))


@_with_options_listed
def inspect(data: Data, **options: Option) -> dict[str, Any]:
    """How the input is understood. These are true figures."""
    return Result(run("inspect", data, options))._figures()


@_with_options_listed
def budget(**options: Option) -> dict[str, Any]:
    """What has been spent."""
    return Result(run("budget", [], options))._figures()
