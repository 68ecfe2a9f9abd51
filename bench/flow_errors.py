"""Holds a release of `flows` against the true table, which GEOS works out."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray


def zone_ids(zones: Path, lon: "pd.Series[float]", lat: "pd.Series[float]") -> NDArray[np.object_]:
    """The first zone that covers each position, or None."""
    features = json.loads(zones.read_text())["features"]
    tree = shapely.STRtree([shapely.geometry.shape(feature["geometry"]) for feature in features])
    point, zone = tree.query(shapely.points(lon, lat), "covered_by")
    first = np.full(len(lon), len(features))
    np.minimum.at(first, point, zone)
    ids = np.array([*(str(feature["properties"]["id"]) for feature in features), None], dtype=object)
    return np.asarray(ids[first])


def trips_between(points: Path, zones: Path, tz: str = "UTC") -> pd.DataFrame:
    """A row for each trip that starts and ends in a zone, from a file of trips in order of time."""
    trips = pd.read_csv(points, engine="pyarrow").groupby(["user", "trip"], as_index=False)
    first, last = trips.first(), trips.last()
    start = pd.to_datetime(first.time, utc=True).dt.tz_convert(tz).dt
    ends = {
        "origin": zone_ids(zones, first.lon, first.lat),
        "destination": zone_ids(zones, last.lon, last.lat),
    }
    periods = {"hour": start.hour, "weekday": start.day_name().str[:3], "month": start.month}
    return pd.DataFrame({"user": first.user, **ends, **periods}).dropna()


def read_flows(release: Path) -> pd.DataFrame:
    return pd.read_csv(release / "flows.csv", dtype={"origin": str, "destination": str})


def judge(flows: pd.DataFrame, trips: pd.DataFrame) -> dict[str, float]:
    """The sum of absolute errors over the number of trips; where rows have intervals, how those do."""
    keys = [column for column in flows if column in trips]
    both = flows.merge(trips.groupby(keys).size().rename("true").reset_index(), how="outer")
    true = both.true.fillna(0)
    figures = {"error": float((both["count"].fillna(0) - true).abs().sum() / len(trips)), "rows": len(flows)}
    if "low" in flows:
        figures["covered"] = float(((both.low <= true) & (true <= both.high)).sum() / len(flows))
        figures["width"] = float((flows.high - flows.low).median())
    return figures
