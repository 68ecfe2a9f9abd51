"""A data source for pygeoapi. Its own GeoJSON source parses the file for each page; this one keeps it."""

import functools
import json
from pathlib import Path

import numpy as np
from pygeoapi.provider.geojson import GeoJSONProvider


@functools.cache
def features_in(path):
    features = json.loads(Path(path).read_text())["features"]
    return features, np.array([feature["geometry"]["coordinates"] for feature in features])


class KeptInMemory(GeoJSONProvider):
    def get_fields(self):
        return {"name": {"type": "string"}, "category": {"type": "string"}}

    def _load(self, bbox, **ignored):
        features, positions = features_in(self.data)
        inside = ((positions >= bbox[:2]) & (positions <= bbox[2:])).all(axis=1)
        return {"type": "FeatureCollection", "features": [features[i] for i in np.flatnonzero(inside)]}
