"""The audit's verdicts on releases, and its report."""

import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

METRE = 1 / 111_195


@pytest.fixture(scope="module")
def halves(city):
    points = pd.read_csv(city / "points.csv", parse_dates=["time"])
    points = points[points["time"] < "2025-03-05"]
    return points[points["user"] <= "p2000"], points[points["user"] > "p2000"]


@pytest.fixture(scope="module")
def points(halves, tmp_path_factory):
    """The first half, and one person who lives far from everyone."""
    time = pd.date_range("2025-03-03", periods=288, freq="10min", tz="UTC")
    lat, lon = np.random.default_rng(1).normal([50.6, 0.3], 10 * METRE, (len(time), 2)).round(6).T
    path = tmp_path_factory.mktemp("audit") / "points.csv"
    pd.concat([halves[0], pd.DataFrame({"user": "hermit", "time": time, "lat": lat, "lon": lon})]).to_csv(
        path, index=False
    )
    return path


@pytest.fixture
def judge(trajveil, points):
    """Checks the verdict on a folder, a file or a frame, and gives the attacks that found a leak."""

    def check(release, verdict, *options, source=points):
        if isinstance(release, pd.DataFrame):
            release.to_csv(trajveil.folder / "given.csv", index=False)
            release = "given.csv"
        run = trajveil("audit", source, "--release", release, *options, "--json", code=(0, 3))
        result = json.loads(run.stdout)["release"]
        assert (result["verdict"], run.returncode) == (verdict, 3 if verdict == "leaks" else 0), result[
            "reason"
        ]
        return {attack["name"] for attack in result["attacks"] if attack["outcome"] == "leak"}

    return check


def renumbered(frame):
    return frame.assign(user=100_000 - pd.factorize(frame["user"])[0])


def blurred(frame, metres):
    noise = np.random.default_rng(2).normal(0, metres * METRE, (len(frame), 2))
    return frame.assign(lat=frame["lat"] + noise[:, 0], lon=frame["lon"] + noise[:, 1]).round(
        {"lat": 6, "lon": 6}
    )


def rounded(frame, decimals=3):
    return frame.round({"lat": decimals, "lon": decimals})


def later(frame):
    return frame.assign(time=frame["time"] + pd.Timedelta("700D"))


def first_people(frame, count):
    return frame[frame["user"].isin(frame["user"].unique()[:count])]


@pytest.mark.parametrize(
    ("disguise", "attacks"),
    [
        (rounded, {"linked_records", "linked_journeys", "homes"}),
        (lambda f: rounded(first_people(f, 3)), {"linked_records"}),
        (lambda f: blurred(f, 50), {"linked_records", "trip_shapes"}),
        (lambda f: blurred(f, 300), {"linked_records"}),
        (lambda f: rounded(f).assign(time=f["time"].dt.floor("h")), {"linked_records"}),
        (lambda f: later(blurred(f, 20)), {"trip_shapes", "homes"}),
        (lambda f: later(first_people(f, 1)), {"copies"}),
        (lambda f: rounded(f).drop(columns="user"), {"raw_fixes"}),
    ],
)
def test_a_disguised_copy_leaks(judge, halves, disguise, attacks):
    assert attacks <= judge(disguise(renumbered(halves[0])), "leaks")


def test_other_people_pass_even_under_the_same_serial_numbers(judge, halves):
    others = halves[1]
    judge(others.drop(columns="user"), "ok")
    judge(others.assign(user="p" + (others["user"].str[1:].astype(int) - 2000).map("{:04}".format)), "ok")


def test_a_few_people_are_found_among_many_others(judge, halves):
    assert "linked_journeys" in judge(pd.concat([halves[1], rounded(first_people(halves[0], 50))]), "leaks")


def test_one_lone_person_is_found_at_any_time(judge, halves, points):
    hermit = pd.read_csv(points, parse_dates=["time"]).query("user == 'hermit'")
    assert judge(pd.concat([halves[1], later(blurred(hermit, 20)).assign(user="x")]), "leaks") == {
        "lone_people"
    }


def test_a_telling_id_leaks_by_itself(judge, halves):
    assert judge(halves[1].replace({"user": {"p2500": "hermit"}}), "leaks") == {"ids"}


def test_a_colleagues_file_is_read_as_the_input_is_or_by_its_own_header(judge, trajveil, halves):
    names = {"user": "a", "time": "b", "lat": "c", "lon": "d"}
    few = first_people(halves[0], 100)
    few.rename(columns=names).to_csv(trajveil.folder / "odd.csv", index=False)
    for release in (rounded(few).rename(columns=names), rounded(few)):
        judge(release, "leaks", "--columns", "user=a,time=b,lat=c,lon=d", source="odd.csv")


@pytest.mark.parametrize("mechanism", ["publish", "synth", "flows"])
def test_private_releases_pass_until_true_trips_are_put_in_them(judge, trajveil, points, halves, mechanism):
    trajveil(mechanism, points, "-o", "release", "--epsilon", 2)
    judge("release", "ok")
    table = next((trajveil.folder / "release").glob("*.csv"))
    if mechanism == "synth":
        judge(shutil.copy(table, trajveil.folder), "ok")
    rounded(renumbered(halves[0])).rename(columns={"user": "trip"}).to_csv(table, index=False)
    judge("release", "leaks")


@pytest.mark.parametrize("name", ["trips.geojson", "trips.gpx", "visits.geojson", "zones.geojson"])
def test_no_name_keeps_a_file_from_being_attacked(judge, trajveil, halves, name):
    folder = trajveil.folder / "release"
    folder.mkdir()
    (folder / "receipt.json").write_text("{}")
    others = halves[1].head(500).rename(columns={"user": "trip"})
    others.to_csv(folder / "trips.csv", index=False)
    for rows, verdict in ((others, "ok"), (halves[0].head(500), "leaks")):
        (folder / name).unlink(missing_ok=True)
        trajveil("convert", "-", "-o", folder / name, stdin=rows.to_csv(index=False).encode())
        judge("release", verdict)


def test_the_copies_of_a_table_share_what_its_receipt_concedes(judge, trajveil, halves):
    first_people(halves[0], 100).to_csv(trajveil.folder / "few.csv", index=False)
    trajveil("mask", "few.csv", "-o", "release", "--write", "geojson,gpx,mfjson,parquet")
    judge("release", "personal", source="few.csv")
    (trajveil.folder / "release/visits.gpx").unlink()
    trajveil("convert", "few.csv", "-o", "release/visits.gpx")
    judge("release", "leaks", source="few.csv")


def test_true_flows_leak_under_our_receipt(judge, trajveil, halves):
    ends = halves[0].query("time.dt.hour in (3, 12)").groupby(["user", halves[0]["time"].dt.hour]).head(1)
    ends.assign(trip=1).to_csv(trajveil.folder / "trips.csv", index=False)
    options = ("--cell", "1km", "--region=-0.1,50.19,0.1,50.31", "--unit", "trip")
    trajveil(
        "flows", "trips.csv", "-o", "exact", *options, "--epsilon", 9.5, "--delta", 0, "--write", "parquet"
    )
    assert judge("exact", "ok", source="trips.csv") == set()
    receipt = trajveil.folder / "exact/receipt.json"
    claim = json.loads(receipt.read_text())
    claim["guarantee"]["epsilon"] = 1
    receipt.write_text(json.dumps(claim))
    assert judge("exact", "leaks", source="trips.csv") == {"lone_flows"}
    table = trajveil.folder / "exact/flows.csv"
    pd.read_csv(table, dtype=str).assign(count=1000).to_csv(table, index=False)
    assert judge("exact", "leaks", source="trips.csv") == {"lone_flows"}
    table.with_suffix(".parquet").unlink()
    judge("exact", "ok", source="trips.csv")


def arguments_for(mechanism, points):
    answers = [] if mechanism == "publish" else ["--answers", "answers.csv"]
    return [
        points,
        "-o",
        "release",
        *answers,
        *(["--history", points] if mechanism == "decoy" else []),
    ], answers


@pytest.mark.parametrize("mechanism", ["mask", "decoy", "partners"])
def test_personal_releases_keep_their_promise_until_they_hold_more(
    judge, trajveil, points, halves, mechanism
):
    arguments, answers = arguments_for(mechanism, points)
    trajveil(mechanism, *arguments)
    judge("release", "personal", *answers)
    assert "--answers" in trajveil("audit", points, "--release", "release").stdout
    shutil.copy(trajveil.folder / "answers.csv", trajveil.folder / "release/key.csv")
    assert judge("release", "leaks") == {"answers_file"}
    (trajveil.folder / "release/key.csv").unlink()

    table = next((trajveil.folder / "release").glob("*.csv"))
    own = rounded(renumbered(halves[0]))
    own = own.assign(place=1, end=own["time"], set=own["user"], member=1, size_m=250)
    own[pd.read_csv(table, nrows=0).columns].to_csv(table, index=False)
    judge("release", "leaks")


@pytest.mark.parametrize(
    ("mechanism", "attack"),
    [
        ("publish", "lone_people"),
        ("mask", "averaged_visits"),
        ("decoy", "real_members"),
        ("partners", "real_members"),
    ],
)
def test_the_base_methods_leak(judge, trajveil, tool, points, mechanism, attack):
    arguments, answers = arguments_for(mechanism, points)
    subprocess.run([tool(f"base_{mechanism}"), *arguments], cwd=trajveil.folder, env=trajveil.env, check=True)
    assert attack in judge("release", "leaks", *answers)


@pytest.mark.parametrize(("rows", "jitter", "drift"), [(3, 0, 0), (50_000, 10, 0), (500, 5, 3000)])
def test_a_route_through_a_lone_person_leaks_and_one_nearby_does_not(
    judge, trajveil, halves, rows, jitter, drift
):
    time = pd.date_range("2025-03-03", "2025-03-04", periods=rows, tz="UTC").round("ms")
    lone = pd.DataFrame(
        {"user": "x", "time": time, "lat": 50.4 + np.linspace(0, drift * METRE, rows), "lon": 0.0}
    )
    pd.concat([first_people(halves[0], 50), blurred(lone, jitter)]).to_csv(
        trajveil.folder / "in.csv", index=False
    )
    for lon, verdict in [(0, "leaks"), (0.01, "ok")]:
        routes = {"route": [1, 2], "count": 9, "time": "07:00", "lat": [50.25, 50.4], "lon": lon}
        judge(pd.DataFrame(routes), verdict, source="in.csv")


@pytest.mark.slow
def test_real_fares(judge, shared):
    source = shared("data/sf-trips-20k.csv.gz")
    fares = renumbered(pd.read_csv(source))
    for release in (rounded(fares), rounded(fares[fares["trip"] % 100 == 0]), blurred(fares, 50)):
        judge(release, "leaks", source=source)
    judge(shared("data/sf-trips-2k.csv.gz"), "ok", source=source)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ny-harbor-ships", "gowalla-checkins", "porto-trips"])
def test_one_half_of_a_real_crowd_does_not_give_the_other_away(judge, trajveil, shared, name):
    everyone = pd.read_csv(shared(f"data/{name}.csv.gz"))
    even = pd.factorize(everyone["user"])[0] % 2 == 0
    everyone[even].to_csv(trajveil.folder / "half.csv", index=False)
    judge(everyone[~even], "ok", source="half.csv")


def test_use_falls_only_where_the_release_differs(trajveil, halves):
    def use(release):
        release.to_csv(trajveil.folder / "given.csv", index=False)
        return trajveil.json("audit", "few.csv", "--release", "given.csv", code=(0, 3))["release"]["use"]

    few = first_people(halves[0], 300)
    few.to_csv(trajveil.folder / "few.csv", index=False)
    late, moved = (
        use(few.assign(time=few["time"] + pd.Timedelta("4h"))),
        use(few.assign(lon=few["lon"] + 0.2)),
    )
    assert late["hours"] < 0.6 and [late[k] for k in ("density", "flows", "lengths")] == pytest.approx(
        [1, 1, 1]
    )
    assert max(moved["density"], moved["flows"]) < 0.05 and min(moved["lengths"], moved["hours"]) > 0.99


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        ("--release nowhere", 1, "nowhere"),
        ("--release empty", 1, "no table"),
        ("--release broken", 1, "routes.csv:2: 'noon' is not a time"),
        ("--release sets --answers wrong.csv", 1, "wrong.csv:2: '9' is not a set"),
        ("--release sets --answers in.csv", 1, "not this release's answers"),
        ("--answers wrong.csv", 2, "needs --release"),
        ("--release sets -o sets/audit.html", 2, "cannot lie in the release"),
        ("--release wrong.csv --per-person wrong.csv", 2, "cannot lie in the release"),
        ("--release sets --answers wrong.csv --per-person wrong.csv", 2, "would replace"),
        ("--per-person in.csv", 2, "would replace"),
    ],
)
def test_bad_arguments_get_no_verdict(trajveil, arguments, code, cause):
    files = {
        "in.csv": "user,time,lat,lon\na,1700000000,1,2\n",
        "broken/routes.csv": "route,count,time,lat,lon\n1,5,noon,1,2\n",
        "sets/sets.csv": "set,member,time,lat,lon\n1,1,1700000000,1,2\n",
        "wrong.csv": "set,member,user\n9,1,a\n",
    }
    for folder in ("empty", "broken", "sets"):
        (trajveil.folder / folder).mkdir()
    for name, text in files.items():
        (trajveil.folder / name).write_text(text)
    result = trajveil("audit", "in.csv", *arguments.split(), code=code)
    assert cause in result.stderr and not result.stdout
    assert all((trajveil.folder / name).read_text() == text for name, text in files.items())


def test_the_report_is_private_and_opens_with_the_verdict(trajveil, points, halves, open_page):
    name = "<img src=x onerror=alert(1)>.csv"
    rounded(halves[0]).to_csv(trajveil.folder / name, index=False)
    said = trajveil("audit", points, "--release", name, "-o", "audit.html", code=3).stdout
    assert said.startswith("PRIVATE") and "Verdict: leaks" in said
    report = trajveil.folder / "audit.html"
    assert report.stat().st_mode & 0o777 == 0o600 and "hermit" not in report.read_text()
    page = open_page(report)
    lines = [line for line in page.inner_text("body").splitlines() if line]
    assert (
        lines[0].startswith("Private.")
        and lines[2].startswith("Verdict: leaks")
        and lines[4].startswith("Next step")
    )
    assert f"Examined: {name}" in page.inner_text("main") and page.locator("img").count() == 0
    assert (
        page.locator(".map .leaflet-control-scale").count() == 4 and page.locator(".badge.bad").count() >= 3
    )
    assert "NaN" not in page.inner_text("main") and "undefined" not in page.inner_text("main")
    page.set_viewport_size({"width": 688, "height": 900})
    page.emulate_media(media="print")
    assert page.evaluate(
        "[...document.querySelectorAll('table')].every((t) => t.getBoundingClientRect().right <= 689)"
    )


def test_the_report_of_an_input_alone(trajveil, points, open_page):
    trajveil("audit", points, "-o", "audit.html")
    page = open_page(trajveil.folder / "audit.html")
    assert "Next step" in page.inner_text("#verdict")
    for part in ("2,001", "95% intervals", "location sequence", "Choosing epsilon", "itself not private"):
        assert part in page.inner_text("main")
