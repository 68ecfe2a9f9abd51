"""The stays command, on the cases that users of similar tools have reported."""

import io

import numpy as np
import pandas as pd

START = 1_700_000_000


def stays_of(trajveil, fixes, *options):
    """Fixes are (minute, metres east) on the equator; so are the stays, as (first, last, metres, place)."""
    rows = "".join(f"a,{START + round(60 * minute)},0,{10 + east / 111_195:.7f}\n" for minute, east in fixes)
    out = trajveil("stays", "-", "-o", "-", *options, stdin=f"user,time,lat,lon\n{rows}".encode()).stdout
    assert out.startswith("user,place,start,end,lat,lon\n")

    def minute(time):
        return (pd.Timestamp(time).timestamp() - START) / 60

    return [
        (minute(stay.start), minute(stay.end), round((stay.lon - 10) * 111_195), stay.place)
        for stay in pd.read_csv(io.StringIO(out)).itertuples()
    ]


def wait(first, last, east):
    return [(minute, east) for minute in range(first, last + 1)]


def test_a_stray_fix_does_not_take_its_neighbours(trajveil):
    fixes = [(2 * i, 0) for i in range(10)] + [(9, 800_000)]
    assert stays_of(trajveil, fixes) == [(0, 18, 0, 1)]


def test_six_minutes_before_a_silence_are_no_stay(trajveil):
    assert stays_of(trajveil, [*wait(0, 6, 0), (300, 5000)]) == []


def test_a_silent_night_at_home_is_one_stay(trajveil):
    assert stays_of(trajveil, [(0, 0), (540, 0)]) == [(0, 540, 0, 1)]


def test_a_stay_may_end_with_the_file(trajveil):
    assert stays_of(trajveil, [(0, 3000), *wait(5, 65, 0)]) == [(5, 65, 0, 1)]


def test_stops_300_m_apart_are_two_stays_and_a_return_is_the_same_place(trajveil):
    fixes = wait(0, 20, 0) + wait(21, 40, 300) + wait(41, 60, 20)
    assert stays_of(trajveil, fixes) == [(0, 20, 0, 1), (21, 40, 300, 2), (41, 60, 20, 1)]


def test_each_option_has_its_effect(trajveil):
    assert len(stays_of(trajveil, wait(0, 20, 0) + wait(21, 40, 300), "--radius", "0.5km")) == 1
    assert stays_of(trajveil, wait(0, 6, 0), "--min-stay", "5m") == [(0, 6, 0, 1)]
    assert stays_of(trajveil, [(0, 0), (540, 0)], "--max-gap", "8h") == []


def test_a_device_parked_for_a_million_fixes_makes_one_stay(trajveil):
    jitter = np.random.default_rng(1).normal(0, 10, 1_000_000).tolist()
    assert stays_of(trajveil, ((i / 60, east) for i, east in enumerate(jitter)))[0][:3] == (
        0,
        999_999 / 60,
        0,
    )


def plain_sliding_window(track):
    """trackintel's rule, except that a stay is timed to its last fix. Gives (first, last) times."""
    time, north = track.seconds.tolist(), (track.lat * 111_195).tolist()
    east = (track.lon * 111_195 * np.cos(np.radians(37.7))).tolist()
    first = 0
    for i in range(1, len(time) + 1):
        inside = i < len(time) and (north[i] - north[first]) ** 2 + (east[i] - east[first]) ** 2 < 100**2
        if inside and time[i] - time[i - 1] <= 86_400:
            continue
        if time[i - 1] - time[first] >= 600:
            yield time[first], time[i - 1]
        first = i


def test_real_cabs_have_the_stays_of_a_plain_sliding_window(trajveil, shared):
    def seconds(times):
        return pd.to_datetime(times).dt.as_unit("s").astype("int64")

    fixes = pd.read_csv(shared("data/sf-cabs-3days.csv.gz"), nrows=200_000)
    fixes.to_csv(trajveil.folder / "cabs.csv", index=False)
    ours = pd.read_csv(io.StringIO(trajveil("stays", "cabs.csv", "-o", "-").stdout))
    ours = ours.assign(start=seconds(ours.start), end=seconds(ours.end))
    tracks = fixes.assign(seconds=seconds(fixes.time)).sort_values("seconds").groupby("user")
    plain = pd.DataFrame(
        [(user, *stay) for user, track in tracks for stay in plain_sliding_window(track)],
        columns=["user", "first", "last"],
    )
    pairs = ours.reset_index().merge(plain.reset_index(), on="user").query("start < last and first < end")
    assert pairs.index_y.nunique() > 0.98 * len(plain) > 1000
    assert pairs.index_x.nunique() > 0.9 * len(ours)
