"""decoy and its base method against the attackers, on real trips; and WordNet against NLTK."""

import gzip
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bench.decoy_attacks import replay_hit_rate, sightings, split_trips

CATEGORIES = """cafe restaurant pub amenity=fast_food bank atm school university hospital pharmacy dentist
library theatre fuel bench post_office police fountain taxi parking hotel museum park supermarket church
airport bus_station kindergarten ice_cream toilets veterinary zoo stadium bakery paris""".split()  # noqa: SIM905


@pytest.fixture(scope="module")
def nltk_wordnet(tmp_path_factory):
    import nltk
    from nltk.corpus.reader.wordnet import WordNetCorpusReader

    class Reader(WordNetCorpusReader):
        def map_wn(self, version="wordnet"):
            """There is no second WordNet to map from."""

    folder = tmp_path_factory.mktemp("wordnet")
    for path in Path(os.environ.get("WNSEARCHDIR", "/usr/share/wordnet")).glob("*.*"):
        shutil.copy(path, folder)
    (folder / "lexnames").write_text("".join(f"{number:02} file{number} 1\n" for number in range(45)))
    nltk.data.path.append(str(folder))
    with pytest.warns(UserWarning, match="multilingual"):
        return Reader(str(folder), None)


def concepts(tool, wordnet, categories):
    table = subprocess.run(
        [tool("wu_palmer"), *categories], check=True, capture_output=True, text=True
    ).stdout
    rows = np.loadtxt(table.splitlines(), ndmin=2)
    return [wordnet.synset_from_pos_and_offset("n", int(at)) if at else None for at in rows[:, 0]], rows[
        :, 1:
    ]


def test_wu_palmer_is_nltks(tool, nltk_wordnet):
    nouns = sorted(noun for noun in nltk_wordnet.all_lemma_names("n") if noun.isalpha())
    synsets, ours = concepts(tool, nltk_wordnet, CATEGORIES + nouns[::500])
    theirs = [[a.wup_similarity(b) for b in synsets] for a in synsets]
    np.testing.assert_allclose(ours, theirs, atol=1e-9)


def test_categories_take_the_sense_that_is_a_place(tool, nltk_wordnet):
    expected = {
        "bank": "bank_building",
        "amenity=atm": "cash_machine",
        "Bar": "barroom",
        "amenity=fast_food": "fast_food",
        "Post Office;cafe": "post_office",
        "ferry_terminal": "terminus",
        "hall_of_residence_annex": "hall",
        "library_dropoff": "library",
        "galleries": "gallery",
        "building=yes": "edifice",
    }
    synsets, _ = concepts(tool, nltk_wordnet, [*expected, "zzzz", "", "=", "_of_", "é" * 300])
    for synset, lemma in zip(synsets, expected.values(), strict=False):
        assert lemma in synset.lemma_names()
    assert synsets[len(expected) :] == [None] * 5


@pytest.fixture(scope="module")
def data(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trips")

    def unpacked(name):
        path = folder / f"{name}.csv"
        if not path.exists():
            path.write_bytes(gzip.decompress(shared(f"data/{name}.csv.gz").read_bytes()))
        return path

    return unpacked


@pytest.fixture
def hide(trajveil, tool):
    def run(trips, history, *options, base=False):
        release, answers = (
            trajveil.folder / f"{trips.stem}-out",
            trajveil.folder / f"{trips.stem}-answers.csv",
        )
        program = [tool("base_decoy")] if base else [trajveil.program, "decoy"]
        arguments = [trips, "--history", history, "-o", release, "--answers", answers, *map(str, options)]
        subprocess.run([*program, *arguments], env=trajveil.env, check=True)
        return release, answers

    return run


@pytest.fixture
def attack(shared, hide):
    def run(trips, history, *options, base=False):
        release, answers = hide(trips, history, *options, base=base)
        command = [
            sys.executable,
            shared("tools/attack_decoys.py"),
            trips,
            history,
            release / "sets.csv",
            answers,
        ]
        # The classifier's threads spin, which takes minutes on a busy machine.
        env = {**os.environ, "OMP_NUM_THREADS": "1"}
        figures = json.loads(
            subprocess.run([*command, "--json"], check=True, capture_output=True, env=env).stdout
        )
        return {
            **figures,
            "hits": max(figures["best_rule"], figures["classifier"]),
            "answers": pd.read_csv(answers),
        }

    return run


def assert_near_chance(figures, members):
    """The margin allows for the best of 45 guessers, and for trips that share one of so many members."""
    chance = figures["chance"]
    error = np.sqrt(chance * (1 - chance) * (1 / len(figures["answers"]) + 1 / 16 / members))
    assert figures["hits"] <= chance + max(0.05, 5.5 * error)


def test_san_francisco(attack, data, shared):
    figures = attack(data("sf-trips-2k"), data("sf-trips-100k"), "--places", shared("data/sf-places.csv"))
    assert figures["hits"] <= 0.25
    assert figures["covered"] >= 0.98
    assert figures["fidelity_m"] <= 75
    assert figures["separation_m"] >= 300
    assert figures["copied"] == 0


def test_the_base_method_loses(attack, data, tmp_path):
    (trips,) = split_trips(data("sf-trips-2k"), tmp_path, [0.15])
    figures = attack(trips, data("sf-trips-20k"), base=True)
    assert figures["best_rule"] > 0.4 and figures["classifier"] > 0.4 and figures["copied"] > 0.9


@pytest.mark.slow
@pytest.mark.parametrize(("k", "share"), [(2, 1.0), (10, 0.25), (20, 0.1)])
def test_other_sizes_of_set(attack, data, tmp_path, k, share):
    (trips,) = split_trips(data("sf-trips-2k"), tmp_path, [share])
    figures = attack(trips, data("sf-trips-20k"), "-k", k)
    assert figures["chance"] == 1 / k and figures["covered"] >= 0.8
    assert_near_chance(figures, members=600)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "covered", "members"), [("porto-trips", 0.85, 250), ("ny-harbor-ships", 0.15, 5)]
)
def test_thinner_histories(attack, data, tmp_path, name, covered, members):
    figures = attack(*split_trips(data(name), tmp_path, [0.25, 0.75]))
    assert figures["covered"] >= covered
    assert_near_chance(figures, members)


@pytest.mark.slow
def test_replaying_gains_no_more_than_the_receipt_says(hide, data, tmp_path):
    history, replayed, target = split_trips(data("sf-trips-100k"), tmp_path, [0.2, 0.7, 0.1])
    learnt = sightings(*hide(replayed, history))
    release, answers = hide(target, history)
    hits = replay_hit_rate(learnt, sightings(release, answers))
    assert 0.21 < hits <= 0.27
    assert hits <= json.loads((release / "receipt.json").read_text())["guarantee"]["typical_chance"] + 0.01


def test_replaying_catches_the_base_method(hide, data, tmp_path):
    history, replayed, target = split_trips(data("sf-trips-20k"), tmp_path, [0.2, 0.4, 0.05])
    learnt, asked = (sightings(*hide(trips, history, base=True)) for trips in (replayed, target))
    assert replay_hit_rate(learnt, asked) > 0.6
