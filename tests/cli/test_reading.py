"""CSV as people save it gives the same points as the clean file, or a message that names the cause."""

import bz2
import csv
import gzip
import io
import json
import lzma
import random
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

CLEAN = """\
user,time,lat,lon
7,2024-02-13T13:05:00Z,52.520000,13.405000
007,2024-02-01T00:05:30Z,-33.868800,151.209300
007,2024-02-14T12:00:00Z,40.712800,-74.006000
"""
LINES = CLEAN.splitlines()
ROWS = [line.split(",") for line in LINES]


@pytest.fixture
def convert(trajveil):
    """The output of `convert` for a file with this content; or its message, where it is to fail."""

    def run(content, *options, name="in.csv", code=0):
        (trajveil.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        done = trajveil("convert", name, "-o", "-", *options, code=code)
        assert not (code and done.stdout)
        return done.stderr if code else done.stdout

    return run


def table(rows, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


def with_header(header):
    return "\n".join([header, *LINES[1:]]) + "\n"


def with_times(pattern):
    return table(
        [ROWS[0]] + [[u, datetime.fromisoformat(t).strftime(pattern), y, x] for u, t, y, x in ROWS[1:]]
    )


def good_rows(count):
    return [f"a,{1700000000 + i},52.5,13.4" for i in range(count)]


def column(output, name):
    return [row[name] for row in csv.DictReader(io.StringIO(output, newline=""))]


SAVED = {
    "clean": CLEAN,
    "crlf": table(ROWS, end="\r\n"),
    "cr": table(ROWS, end="\r"),
    "no last line end": CLEAN.strip(),
    "bom": "\ufeff" + CLEAN,
    "utf-16": table(ROWS, "\t", "\r\n").encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "windows-1252": table([[*row, "Zoë"] for row in ROWS]).encode("cp1252"),
    "tabs": table(ROWS, "\t"),
    "bars": table(ROWS, "|"),
    "spaces": table(ROWS, " "),
    "padded": table(ROWS, " , "),
    "semicolons and decimal commas": table(ROWS, ";").replace(".", ","),
    "quoted decimal commas": table([[f'"{v.replace(".", ",")}"' for v in row] for row in ROWS], end="\r\n"),
    "quotes inside": table([[*row, '"a ""b"",\nc"', '5" disk'] for row in ROWS]),
    "empty rows": "\n\n" + "\n,,,\n  \n".join(LINES) + "\n\n",
    "title": "Export of 1 March, all users\n\n" + CLEAN,
    "excel's separator line": "sep=;\n" + table(ROWS, ";"),
    "hash before the header": "# " + CLEAN,
    "comments": "# made by a logger\n" + CLEAN + "# the end\n",
    "units": "\n".join([LINES[0], ",UTC,deg,deg", *LINES[1:]]),
    "total": CLEAN + "Total,,59.364,90.6083\n",
    "joined": table(ROWS[:2]) + "\ufeff" + table([ROWS[0], *ROWS[2:]]),
    "pandas index": table([[str(i - 1) if i else "", *row] for i, row in enumerate(ROWS)]),
    "psql": "\n".join([LINES[0], *LINES[1:], "(3 rows)\n"]).replace(",", "|"),
    "separator after rows": LINES[0] + "\n" + table(ROWS[1:], end=",\n"),
    "separator after the header": with_header(LINES[0] + ","),
    "longitude first": table([row[::-1] for row in ROWS]),
    "rows reversed and repeated": table([ROWS[0], *ROWS[:0:-1], *ROWS[1:]]),
    "scikit-mobility": with_header("uid,datetime,lat,lng"),
    "movebank": with_header("individual-local-identifier,timestamp,location-lat,location-long"),
    "ais": with_header("MMSI,BaseDateTime,LAT,LON"),
    "names with units": with_header("User ID,Time (UTC),Latitude [°],Longitude [°]"),
    "trackintel": "id,user_id,tracked_at,geom\n"
    + table([[str(i), u, t, f"POINT ({x} {y})"] for i, (u, t, y, x) in enumerate(ROWS[1:])]),
    "exponents": table([ROWS[0]] + [[u, t, f"{float(y):.8e}", f"{float(x):.8E}"] for u, t, y, x in ROWS[1:]]),
    "all digits of a double": table(
        [ROWS[0]] + [[u, t, f"{float(y):.15f}", f"{float(x):.20f}"] for u, t, y, x in ROWS[1:]]
    ),
    "compass": CLEAN.replace("-33.868800", "33°52'7.68\"S").replace("-74.006000", "74.006 W"),
    "space for T": with_times("%Y-%m-%d %H:%M:%S"),
    "postgresql": with_times("%Y-%m-%d %H:%M:%S+00"),
    "pandas time": with_times("%Y-%m-%d %H:%M:%S.%f+00:00"),
    "bigquery": with_times("%Y-%m-%d %H:%M:%S UTC"),
    "slashes": with_times("%Y/%m/%d %H:%M:%S"),
    "day first": with_times("%d/%m/%Y %H:%M:%S"),
    "month first, AM and PM": with_times("%-m/%-d/%Y %-I:%M:%S %p"),
    "dots": with_times("%d.%m.%y %H:%M:%S"),
    "month names": with_times("%d-%b-%Y %H:%M:%S"),
    "twitter": with_times("%a %b %d %H:%M:%S +0000 %Y"),
    "compact": with_times("%Y%m%dT%H%M%SZ"),
    "digits only": with_times("%Y%m%d%H%M%S"),
    "date and time": with_times("%d/%m/%Y,%H:%M:%S").replace("time", "date,time"),
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip in two members": gzip.compress(CLEAN[:30].encode()) + gzip.compress(CLEAN[30:].encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_file_as_it_is_saved_gives_the_clean_points(convert, how):
    assert convert(SAVED[how], "--strict") == CLEAN


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (table(ROWS[1:]), ["--columns", "user=1,time=2,lat=3,lon=4"]),
        (table(ROWS[1:], ";").replace(".", ","), ["--columns", "user=1,time=2,lat=3,lon=4"]),
        (with_header("a,b,c,d").replace(",", ";"), ["--columns", "user=1,time=2,lat=3,lon=4"]),
        (CLEAN, ["--columns", "time=2,lat=3,lon=4"]),
        (with_header("0,1,2,3"), ["--columns", "user=0,time=1,lat=2,lon=3"]),
        (with_header("Wer,Wann,lat,lon"), ["--columns", "user=wer,time=Wann"]),
        (with_header("user,time,lon,lat"), ["--columns", "lat=lon,lon=lat"]),
        (CLEAN.encode("utf-16-le"), ["--encoding", "UTF-16LE"]),
        (with_times("%H.%M.%S.%f on %j/%Y"), ["--time-format", "%H.%M.%S.%f on %j/%Y"]),
    ],
)
def test_options_settle_what_a_file_cannot_say(convert, content, options):
    assert convert(content, "--strict", *options) == CLEAN


def test_standard_input_may_be_compressed(trajveil):
    zstd = subprocess.run(["zstd", "-c"], input=CLEAN.encode(), capture_output=True, check=True).stdout
    for content in CLEAN.encode(), SAVED["gzip"], zstd:
        assert trajveil("convert", "-", "-o", "-", stdin=content).stdout == CLEAN
    assert "cut short" in trajveil("convert", "-", "-o", "-", stdin=zstd[:-5], code=1).stderr


@pytest.mark.parametrize(
    ("written", "options", "meant"),
    [
        ("2022-03-27T22:32:01.137+02:00", [], "2022-03-27T20:32:01.137Z"),
        ("2022-03-27T22:32:01.1-0530", [], "2022-03-28T04:02:01.100Z"),
        ("1700000000", [], "2023-11-14T22:13:20Z"),
        ("1700000000000", [], "2023-11-14T22:13:20Z"),
        ("1700000000123456789", [], "2023-11-14T22:13:20.123Z"),
        ("1700000000.123", [], "2023-11-14T22:13:20.123Z"),
        ("1700000000", ["--tz", "Asia/Tokyo"], "2023-11-14T22:13:20Z"),
        ("2019/10/23", [], "2019-10-23T00:00:00Z"),
        ("10/23/2019 12:30 AM", [], "2019-10-23T00:30:00Z"),
        ("2023-07-01 12:00:00", ["--tz", "Europe/Berlin"], "2023-07-01T10:00:00Z"),
        ("2023-07-01 12:00:00Z", ["--tz", "Europe/Berlin"], "2023-07-01T12:00:00Z"),
        ("01/02/2024 10:00", ["--time-format", "day-first"], "2024-02-01T10:00:00Z"),
        ("01/02/2024 10:00", ["--time-format", "month-first"], "2024-01-02T10:00:00Z"),
        ("45292.520833333", ["--time-format", "excel"], "2024-01-01T12:30:00Z"),
    ],
)
def test_times(convert, written, options, meant):
    assert column(convert(f"user,time,lat,lon\na,{written},1.5,2.5\n", *options), "time") == [meant]


def test_the_hour_that_occurs_twice_keeps_its_order(convert):
    clocks = ["02:30+02:00", "02:10+01:00", "02:30+01:00"]
    output = convert(
        "user,time,lat,lon\n" + "".join(f"a,2023-10-29T{t},{i},0\n" for i, t in enumerate(clocks))
    )
    assert column(output, "lat") == ["0.000000", "1.000000", "2.000000"]
    assert column(output, "time") == [f"2023-10-29T{t}:00Z" for t in ["00:30", "01:10", "01:30"]]


def test_a_late_row_settles_the_order_of_all_dates_before_it(convert):
    rows = "user,time,lat,lon\na,03/07/2024 12:00,1,1\nb,{} 12:00,1,1\n"
    for last, first in ("13/07/2024", "2024-07-03T10:00:00Z"), ("07/13/2024", "2024-03-07T11:00:00Z"):
        assert column(convert(rows.format(last), "--tz", "Europe/Berlin"), "time")[0] == first


def test_coordinates_are_rounded_once(convert):
    assert column(convert("time,lat,lon\n1700000000,37.83709645,1.5\n"), "lat") == ["37.837096"]


REFUSED = {
    "empty": (b"", "in.csv: it is empty"),
    "header only": (LINES[0], "in.csv holds no points"),
    "binary": (random.Random(1).randbytes(5000), "binary"),
    "no header": (table(ROWS[1:]), "--columns user=1,time=2"),
    "unknown names": (with_header("user,when,lat,lon"), "--columns time=NAME"),
    "two latitudes": (table([[*row, row[2]] for row in ROWS]), "both column 3 ('lat') and column 5"),
    "ambiguous dates": ("time,lat,lon\n01/02/2024 10:00,1,2\n", "line 2: '01/02/2024 10:00' is ambiguous"),
    "dates both ways": ("time,lat,lon\n01/02/2024,1,2\n13/02/2024,1,2\n02/13/2024,1,2\n", "show both"),
    "no such day": ("time,lat,lon\n2023-02-29T00:00:00Z,1.5,2.5\n", "line 2: the time '2023-02-29"),
    "spreadsheet days": ("time,lat,lon\n45292.52083,1,2\n", "--time-format excel"),
    "shortened epoch": ("time,lat,lon\n1.7E+12,1,2\n", "lost its last digits"),
    "bare decimal commas": (CLEAN.replace(".", ","), "line 2: it has 6 fields and not 4"),
    "metres": ("time,x,y\n1700000000,391000.5,5820000.5\n", "--crs"),
    "swapped": ("time,lat,lon\n1700000000,-122.4,37.7\n", "swapped"),
    "no person": (CLEAN.replace("\n7,", "\n,"), "line 2: the person's id is empty"),
    "trip numbers": ("id,trip,time,lat,lon\n1,a,1700000000,1,2\n2,b,1700000001,1,2\n", "--columns user="),
    "joined unlike files": (CLEAN + "user,time,lon,lat\n7,1700000000,1.5,2.5\n", "line 5: this header"),
    "open quote": (CLEAN + '7,"2024\n' + LINES[1], "line 5: a quote opens"),
    "cut in a time": (CLEAN[:-30], "line 4: the file ends in the middle"),
    "cut in the last number": (CLEAN[:-9], "line 4: the file ends in the middle"),
    "cut gzip": (SAVED["gzip"][:-4], "cut short"),
    "damaged gzip": (SAVED["gzip"][:-8] + bytes(8), "damaged"),
    "cut xz": (SAVED["xz"][:-10], "cut short"),
    "cut bzip2": (SAVED["bzip2"][:-10], "cut short"),
    "cut utf-16": (SAVED["utf-16"][:-1], "cut short"),
    "endless line": (CLEAN + "x" * 9_000_000, "line 5: the row is longer than the limit"),
    "a field too many": (CLEAN + "7,1700000000,1.5,2.5,9\n", "line 5: it has 5 fields"),
    "line without a step": ('time,polyline\n1700000000,"[[1,2],[3,4]]"\n', "--step"),
    "other system": ("time,geom\n1700000000,SRID=3857;POINT(1 2)\n", "--crs EPSG:3857"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_a_refusal_names_the_cause(convert, fault):
    content, cause = REFUSED[fault]
    assert cause in convert(content, code=1)


@pytest.mark.parametrize("option", ["--columns", "--time-format", "--encoding", "--crs", "--format"])
def test_a_senseless_option_is_bad_usage(convert, option):
    assert option in convert(CLEAN, option, "nonsense", code=2)


def test_a_bad_row_is_named_and_the_rest_are_read(trajveil, convert):
    rows = [LINES[0], *good_rows(1000), "a,1,,", "a,2,NaN,NaN"]
    rows.insert(500, "a,1600000000,400.17,13.4")
    assert "line 501: the latitude 400.17" in convert("\n".join(rows), "--strict", code=1)
    assert "in.csv, line 501" in trajveil("inspect", "in.csv").stderr
    figures = trajveil.json("inspect", "in.csv")
    assert (figures["points"], figures["skipped"], figures["bad_rows"]) == (1000, 3, 1)


@pytest.mark.parametrize(("bad", "code"), [(10, 0), (11, 1)])
def test_over_one_percent_of_bad_rows_stop_the_run(convert, bad, code):
    result = convert("\n".join([LINES[0], *["a,soon,1,2"] * bad, *good_rows(1000 - bad)]), code=code)
    assert "11 of 1000 rows" in result if code else len(result.splitlines()) == 991


def test_rows_swallowed_by_a_stray_quote_count_as_bad(convert):
    rows = [LINES[0], *good_rows(1000)]
    rows[10], rows[60] = 'a,"1', 'a,1"'
    assert "51 of 1000 rows" in convert("\n".join(rows), code=1)


def test_repeats_collapse_to_one_whatever_their_order(trajveil, convert):
    rows = ["a,1700000000,2.5,1.5", "a,1700000000,1.5,2.5", "b,1700000000,2.5,1.5"]
    assert convert("\n".join([LINES[0], *rows])) == convert("\n".join([LINES[0], *rows[::-1]]))
    figures = trajveil.json("inspect", "in.csv")
    assert (figures["people"], figures["points"], figures["repeats"]) == (2, 2, 1)


@pytest.mark.parametrize(("ids", "people"), [("1234", ["all"] * 4), ("1212", list("1122"))])
def test_row_numbers_do_not_pass_for_people(convert, ids, people):
    rows = [f"{number},{1700000009 - i},1,2\n" for i, number in enumerate(ids)]
    assert column(convert("id,time,lat,lon\n" + "".join(rows)), "user") == people


def test_neither_repeats_nor_joined_files_hide_row_numbers(trajveil, convert):
    def day(start):
        return ["id,time,lat,lon", *(f"{i},{start + i},1.5,2.5" for i in range(500))]

    rows = day(1700000000)
    for spoiled in (
        [*rows, rows[-1]],
        [*rows, "7,1600000000,1,2"],
        sorted(rows[1:] * 3),
        rows + day(1700100000),
    ):
        assert set(column(convert("\n".join([rows[0], *spoiled[1:]])), "user")) == {"all"}
        assert "--columns user=" in trajveil("publish", "in.csv", "-o", "out", code=1).stderr


def test_row_numbers_that_start_again_do_not_pass_for_people(trajveil):
    def rows(seconds_apart):
        lines = (
            f"{i % 400},{1700000000 + i // 400 * 9000 + i % 400 * seconds_apart},1,2\n" for i in range(8000)
        )
        return ("id,time,lat,lon\n" + "".join(lines)).encode()

    assert "--columns user=" in trajveil("publish", "-", "-o", "out", stdin=rows(5), code=1).stderr
    assert trajveil.json("inspect", "-", "--columns", "user=id", stdin=rows(5))["people"] == 400
    assert trajveil.json("inspect", "-", stdin=rows(0))["people"] == 400


def test_a_row_for_each_trip(trajveil, convert):
    header = "started_at,ended_at,start_lat,start_lng,end_lat,end_lng\n"
    rows = "1700000000,1700000600,1,2,3,4\n1700000000,1700000000,5,6,7,8\n1700000000,1700000600,1,2,,\n"
    output = convert(header + rows)
    assert column(output, "trip") == ["2", "2", "3", "3"]
    assert [float(value) for value in column(output, "lon")] == [2, 4, 6, 8]
    assert "--unit trip" in trajveil("publish", "in.csv", "-o", "out", code=1).stderr
    (trajveil.folder / "people.csv").write_text(CLEAN)
    assert "no person column" in trajveil("inspect", "in.csv", "people.csv", code=1).stderr


def test_trips_read_alike_whether_or_not_their_numbers_are_plain(convert):
    header = "user,note,start_time,end_time,start_lat,start_lon,end_lat,end_lon\n"
    rows = "".join(
        f'{i % 7},"a\nb",{1700000000 + i},{1700000000 + i + i % 3},1.5,2.5,3.5,4.{i}\n' for i in range(600)
    )
    output = convert(header + rows)
    assert output == convert(header + rows.replace(",1.5,", ",+1.5,"))
    assert sorted(set(map(int, column(output, "trip")))) == list(range(2, 1202, 2))


@pytest.mark.parametrize("line", ["[[1,2],[3,4]]", "LINESTRING Z (1 2 9, 3 4 9)"])
def test_a_line_in_each_row(convert, line):
    assert convert(f'taxi_id,trip_id,timestamp,polyline\nt,x,1700000000,"{line}"\n', "--step", "15s") == (
        "user,trip,time,lat,lon\n"
        "t,x,2023-11-14T22:13:20Z,2.000000,1.000000\nt,x,2023-11-14T22:13:35Z,4.000000,3.000000\n"
    )


def test_projected_coordinates(convert):
    # On a zone's central meridian, 4982950.4 m north is 45 degrees.
    output = convert("time,x,y\n1700000000,500000,4982950.4\n", "--crs", "EPSG:32632")
    assert (column(output, "lat"), column(output, "lon")) == (["45.000000"], ["9.000000"])


def test_real_producers(trajveil, shared):
    with shared("formats/expected.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["file"].startswith("csv/")]
    assert len(rows) >= 5
    for row in rows:
        figures = trajveil.json("inspect", shared("formats/" + row["file"]), *row["options"].split())
        assert int(row["points"]) <= figures["points"] + figures["repeats"] <= int(row["most"])
        assert (figures["first_time"], figures["last_time"]) == (row["first_time"], row["last_time"])


@pytest.mark.parametrize("seed", range(4))
def test_large_untidy_files_agree_with_a_plain_reading(trajveil, seed):
    """Quoted line ends fall on the borders of chunks, and one person is too large to sort in one piece."""
    rng = random.Random(seed)
    ids = ["7", "007", "Zoë", "é", 'a "b"', "x,y", *(f"{rng.getrandbits(8 * n):x}" for n in range(1, 40))]
    notes = ["", "plain", "a\nb,c\n", 'say "hi"\r\n', "\n" * 300]
    text = io.StringIO(newline="")
    writer = csv.writer(text, lineterminator=["\n", "\r\n"][seed % 2])
    writer.writerow(["note", "user", "trip", "time", "lat", "lon"])
    expected = {}
    for _ in range(50_000):
        user, trip = (rng.choice(ids), rng.choice(ids[:3])) if rng.random() < 0.5 else ("giant", "1")
        time = datetime(2024, 2, 28, tzinfo=UTC) + timedelta(seconds=rng.randrange(200_000))
        position = (round(rng.uniform(-90, 90), rng.randrange(7)), round(rng.uniform(-180, 180), 6))
        written = rng.choice([time.isoformat(), int(time.timestamp()), time.strftime("%d %b %Y %H:%M:%S")])
        writer.writerow([rng.choice(notes[: 2 + seed]), user, trip, written, *position])
        key = (user, trip, time.strftime("%Y-%m-%dT%H:%M:%SZ"))
        expected[key] = min(position, expected.get(key, position))
    bad_line = text.getvalue().count("\n") + 1
    content = (text.getvalue() + ",a,b,soon,1,2\n").encode()
    (trajveil.folder / "in.csv").write_bytes(content)
    done = trajveil("convert", "in.csv", "-o", "-", "--threads", 5)
    assert f"1 bad row:\n  in.csv, line {bad_line}:" in done.stderr
    assert trajveil("convert", "-", "-o", "-", "--threads", 1 + seed, stdin=content).stdout == done.stdout
    rows = list(csv.reader(io.StringIO(done.stdout, newline="")))[1:]
    assert {tuple(row[:3]): (float(row[3]), float(row[4])) for row in rows} == expected
    starts = {}
    for user, trip, time, *_ in rows:
        starts.setdefault((user, trip), time)
    people = {user: place for place, user in enumerate(dict.fromkeys(row[0] for row in rows))}
    order = [(people[user], starts[user, trip], len(trip), trip, time) for user, trip, time, *_ in rows]
    assert order == sorted(set(order))


@pytest.mark.slow
def test_a_csv_of_two_and_a_half_gigabytes_needs_less_memory_than_its_size(trajveil):
    moment = "".join(f"{person},@,37.751570,-122.393940\n" for person in range(10_000)).encode()
    # A child of this process would start with our peak memory as its own, so GNU time runs it.
    timed = ["/usr/bin/time", "-f", "%M", trajveil.program, "inspect", "-", "--json", "--threads", "4"]
    process = subprocess.Popen(timed, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    size = process.stdin.write(b"user,time,lat,lon\n")
    for second in range(5400):
        time = datetime.fromtimestamp(1700000000 + second, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        size += process.stdin.write(moment.replace(b"@", time.encode()))
    process.stdin.close()
    points = json.load(process.stdout)["points"]
    peak = int(process.stderr.read()) * 1024
    assert process.wait() == 0
    assert points == 54_000_000
    assert peak < 32 * points + 64e6 < 2.5e9 < size
