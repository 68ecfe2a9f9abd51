"""The attacker who can replay `decoy`, and the splits that it needs. The tests use these too."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

HOURS_IN_A_BAND = 6
SIGHTINGS_TO_TRUST_A_BAND = 40


def split_trips(source: Path, folder: Path, shares: Sequence[float], by: str = "trip") -> list[Path]:
    """Deals whole trips, or whole users, at random into one file for each share."""
    points = pd.read_csv(source, dtype=str)
    unit = points.groupby(["user", "trip"] if by == "trip" else "user").ngroup().to_numpy()
    rank = np.random.default_rng(1).permutation(unit.max() + 1) / (unit.max() + 1)
    part = np.searchsorted(np.cumsum(shares), rank, side="right")[unit]
    paths = [folder / f"{source.stem}-{number}.csv" for number in range(len(shares))]
    for number, path in enumerate(paths):
        points[part == number].to_csv(path, index=False)
    return paths


def sightings(release: Path, answers: Path) -> pd.DataFrame:
    """Each released point: its spot, the band of the day of its set, and whether its member is real."""
    points = pd.read_csv(release / "sets.csv")
    real = pd.read_csv(answers).set_index("set")["member"]
    starts = points.groupby("set")["time"].first()
    band = pd.to_datetime(starts).dt.hour // HOURS_IN_A_BAND
    micro = (points[["lat", "lon"]] * 1e6).round().astype(np.int64)
    return points[["set", "member"]].assign(
        spot=micro["lat"] * 2**30 + micro["lon"],
        band=points["set"].map(band),
        real=points["member"] == points["set"].map(real),
    )


def replay_hit_rate(replayed: pd.DataFrame, target: pd.DataFrame, by_hour: bool = False) -> float:
    """Learns how often each point was a real member's, and picks the member whose points most often were.

    With frozen sets the points name the route, so this learns its popularity. Ties are split evenly.
    """

    def learn(keys: list[str], prior: "float | pd.Series[float]", weight: float) -> "pd.Series[float]":
        seen = target.join(replayed.groupby(keys)["real"].agg(["sum", "size"]), on=keys).fillna(0)
        return (seen["sum"] + weight * prior) / (seen["size"] + weight)

    belief = learn(["spot"], 1 / target["member"].max(), 1)
    if by_hour:
        belief = learn(["spot", "band"], belief, SIGHTINGS_TO_TRUST_A_BAND)
    members = target.assign(belief=belief).groupby(["set", "member"])[["belief", "real"]].mean()
    picked = members[members["belief"] >= members.groupby("set")["belief"].transform("max") - 1e-12]
    return float(picked.groupby("set")["real"].mean().mean())
