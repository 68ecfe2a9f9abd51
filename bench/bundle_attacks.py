"""Attackers who guess which member of each set of partners.csv held the asker.

They are given more than a provider has: every true position, which sets are by the same asker, and the
answers for half of the people. They share no code with the gateway or the audit.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial import cKDTree
from sklearn.ensemble import HistGradientBoostingClassifier

ATTACKS = ["centre", "size", "intersection", "classifier"]
METRES_PER_DEGREE = 111_195
MOST_SETS = 20_000

Scores = NDArray[np.float64]


def in_metres(frame: pd.DataFrame, latitude: float) -> Scores:
    stretch = [METRES_PER_DEGREE * np.cos(np.radians(latitude)), METRES_PER_DEGREE]
    return np.asarray(frame[["lon", "lat"]].to_numpy() * stretch)


def read_members(release: Path, answers: Path) -> pd.DataFrame:
    """One row for each member, of all sets by as many people as make up MOST_SETS."""
    asked = pd.read_csv(answers).rename(columns={"member": "own"})
    people = asked.user.drop_duplicates().sample(frac=min(1, MOST_SETS / len(asked)), random_state=0)
    members = pd.read_csv(release / "partners.csv").merge(asked[asked.user.isin(people)], on="set")
    members["right"] = members.member == members.own
    members["hour"] = members.time.str[11:13].astype(int)
    members[["x", "y"]] = in_metres(members, members.lat.median())
    members["cell"] = members.groupby(["lat", "lon", "size_m"]).ngroup()
    return members


def busyness(members: pd.DataFrame, points: Path) -> Scores:
    """The time that people spend in each member's square, from one true position in ten minutes."""
    fixes = pd.read_csv(points, usecols=["user", "time", "lat", "lon"], engine="pyarrow")
    fixes["time"] = pd.to_datetime(fixes.time).dt.floor("10min")
    fixes = fixes.drop_duplicates(["user", "time"])
    cells = members.drop_duplicates("cell").sort_values("cell")
    tree = cKDTree(in_metres(fixes, members.lat.median()))
    counts = tree.query_ball_point(cells[["x", "y"]], cells.size_m / 2, p=np.inf, return_length=True)
    return np.asarray(counts[members.cell], dtype=float)


def nearness_to_centre(members: pd.DataFrame) -> Scores:
    offset = members[["x", "y"]] - members.groupby("set")[["x", "y"]].transform("mean")
    return -np.asarray(np.hypot(offset.x, offset.y))


def recurrence(members: pd.DataFrame) -> Scores:
    """How many members of the same asker's sets have their centre in this member's square."""
    apart = 1e8 * pd.factorize(members.user)[0]
    spots = np.column_stack([members.x, members.y, apart])
    counts = cKDTree(spots).query_ball_point(spots, members.size_m / 3, p=np.inf, return_length=True)
    return np.asarray(counts, dtype=float)


def learnt(members: pd.DataFrame, clues: dict[str, Scores]) -> Scores:
    """Boosted trees on every clue and on position, trained on one half of the people for the other."""
    features = pd.DataFrame(clues)
    ranks = features.groupby(members.set).rank(pct=True).add_suffix(" rank")
    shares = features / features.groupby(members.set).transform("sum").replace(0, 1)
    table = pd.concat([features, ranks, shares.add_suffix(" share"), members[["x", "y", "hour"]]], axis=1)
    half = pd.factorize(members.user)[0] % 2 == 0
    scores = np.zeros(len(members))
    for known in (half, ~half):
        model = HistGradientBoostingClassifier(max_iter=60, early_stopping=False, random_state=0)
        scores[~known] = model.fit(table[known], members.right[known]).predict_proba(table[~known])[:, 1]
    return scores


def hit_rate(members: pd.DataFrame, scores: Scores) -> float:
    """Of guessing the member with the highest score, and any one of several that tie."""
    guessed = members[scores == pd.Series(scores).groupby(members.set).transform("max")]
    return float(guessed.groupby("set").right.mean().mean())


def attack(points: Path, release: Path, answers: Path) -> dict[str, float]:
    """The share of right guesses for each of ATTACKS, for "busy" and for "chance"."""
    members = read_members(release, answers)
    clues = {
        "chance": np.ones(len(members)),
        "busy": busyness(members, points),
        "centre": nearness_to_centre(members),
        "size": members.size_m.to_numpy(dtype=float),
        "intersection": recurrence(members),
    }
    clues["classifier"] = learnt(members, clues)
    return {name: hit_rate(members, scores) for name, scores in clues.items()}
