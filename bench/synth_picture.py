"""Draws docs/images/synth.png: python -m bench.synth_picture"""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from bench import harness

WEST, SOUTH, EAST, NORTH = -122.505, 37.70, -122.37, 37.815
WIDTH, HEIGHT, HEADING, GAP = 560, 604, 36, 12
STEPS = 40
# A pixel stays blank unless this many cabs, or synthetic trips, cross it. So it shows nobody's trip.
LEAST_CROSSING = 10
INK, SHADES = (8, 48, 130), 32


def density(file: Path, who: str) -> NDArray[np.float64]:
    """The share of all travel in each pixel."""
    points = pd.read_csv(file, usecols=list({who, "trip", "lat", "lon"}))
    x = ((points.lon - WEST) / (EAST - WEST) * WIDTH).to_numpy()
    y = ((NORTH - points.lat) / (NORTH - SOUTH) * HEIGHT).to_numpy()
    start = np.flatnonzero(np.diff(points.trip) == 0)
    dx, dy = x[start + 1] - x[start], y[start + 1] - y[start]
    length, owner = np.hypot(dx, dy), points[who].to_numpy()[start]
    travel, crossings = np.zeros(WIDTH * HEIGHT), []
    for along in (np.arange(STEPS) + 0.5) / STEPS:
        column, row = np.floor(x[start] + along * dx), np.floor(y[start] + along * dy)
        inside = (column >= 0) & (column < WIDTH) & (row >= 0) & (row < HEIGHT)
        pixel = (row * WIDTH + column)[inside].astype(np.int64)
        travel += np.bincount(pixel, length[inside], len(travel))
        crossings.append(owner[inside] * len(travel) + pixel)
    crowd = np.bincount(pd.unique(np.concatenate(crossings)) % len(travel), minlength=len(travel))
    shares: NDArray[np.float64] = travel * (crowd >= LEAST_CROSSING) / length.sum()
    return shares.reshape(HEIGHT, WIDTH)


def main() -> None:
    real = harness.unpacked("sf-trips-100k")
    panels = {"Real: 100,000 cab fares": density(real, "user")}
    with harness.scratch() as folder:
        harness.trajveil("synth", real, "-o", folder / "out", "--unit", "trip")
        panels["Synthetic, at epsilon 1 for each trip"] = density(folder / "out/trips.csv", "trip")
    darkest = np.quantile(next(iter(panels.values())), 0.995)
    picture = Image.new("L", (len(panels) * (WIDTH + GAP) - GAP, HEADING + HEIGHT))
    for number, (title, shares) in enumerate(panels.items()):
        left = number * (WIDTH + GAP)
        picture.paste(
            Image.fromarray((255 * np.minimum(shares / darkest, 1) ** 0.55).astype(np.uint8)), (left, HEADING)
        )
        ImageDraw.Draw(picture).text((left + 8, 6), title, 255, ImageFont.load_default(20))
    picture = picture.point(lambda shade: shade * SHADES // 256)
    picture.putpalette([255 + (ink - 255) * shade // (SHADES - 1) for shade in range(SHADES) for ink in INK])
    picture.save(harness.ROOT / "docs/images/synth.png", optimize=True)


if __name__ == "__main__":
    main()
