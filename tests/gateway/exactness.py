"""Random questions, and the check of an answer against brute force."""

import numpy as np

CELL_DEGREES = 180 / 2**16
MILLIMETRES = 2e-3
# Between antipodes, the last bit of a double is worth this much.
FAR_SIDE = 1e-8
REMOTE = [(0, 180), (-16.8, -180), (52.1, 179.9999), (-48.9, -123.4), (90, 0), (-90, 45), (0, 0)]


def questions(places, count, seed=1):
    """Near places, on the corners of cells, in empty land nearby, and in remote spots."""
    rng = np.random.default_rng(seed)
    for i in range(count):
        place = rng.integers(len(places.rows))
        lat, lon = rng.normal((places.lat[place], places.lon[place]), 0.2 if i % 10 == 1 else 0.003)
        if i % 10 in (2, 3):
            corner = CELL_DEGREES * 2 ** rng.integers(4)
            lat, lon = np.round(np.array([lat, lon]) / corner) * corner + rng.integers(-1, 2, 2) * 1e-7
        if i % 25 == 24:
            lat, lon = REMOTE[i // 25 % len(REMOTE)]
        lon = lon if abs(lon) <= 180 else (lon + 180) % 360 - 180
        question = {"lat": round(float(np.clip(lat, -90, 90)), 7), "lon": round(float(lon), 7)}
        radius = float(rng.choice([250, 1000, 30 * 150 ** rng.random()], p=[0.1, 0.1, 0.8]))
        if rng.random() < 0.5:
            question["radius_m"] = radius
        else:
            question["nearest"] = int(rng.choice([1, 3, 8, 9, 50]))
            question |= {"within_m": radius} if rng.random() < 0.2 else {}
        if rng.random() < 0.4:
            question["category"] = str(rng.choice(places.category)) if rng.random() < 0.95 else "unheard of"
        yield question


def check_answer(places, question, answer, id_of=lambda row: row["id"]):
    distances = places.distances(question["lat"], question["lon"])
    wanted = distances <= question.get("radius_m", question.get("within_m", np.inf))
    if "category" in question:
        wanted &= places.category == question["category"]
    matches = np.flatnonzero(wanted)
    expected = np.sort(distances[matches])[: question.get("nearest")]
    given = np.array([feature["properties"]["distance_m"] for feature in answer["features"]])
    assert len(given) == len(expected), question
    np.testing.assert_allclose(given, expected, FAR_SIDE, MILLIMETRES, err_msg=str(question))
    # Places at the same distance may stand in for each other, but each must be real and come once.
    cut = expected[-1] * (1 + FAR_SIDE) + MILLIMETRES if len(expected) else 0
    candidates = {id_of(places.rows[i]): i for i in matches[distances[matches] <= cut]}
    for feature, distance in zip(answer["features"], given, strict=True):
        index = candidates.pop(feature["id"])
        assert abs(distances[index] - distance) <= MILLIMETRES + FAR_SIDE * distance
        assert feature["geometry"]["coordinates"] == [places.lon[index], places.lat[index]]
        assert (feature["properties"]["name"] or "").strip() == places.rows[index]["name"].strip()


def check_exact(client, places, asked, **how):
    found = 0
    for question in asked:
        answer = client.nearby(**question)
        check_answer(places, question, answer, **how)
        found += len(answer["features"])
    assert found
