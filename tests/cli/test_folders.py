"""Folders, many files and archives: who is one person, what is passed over, and what is refused."""

import gzip
import io
import os
import subprocess
import tarfile
import zipfile

import pytest


def track(start, count=2):
    return (
        "time,lat,lon\n" + "".join(f"{1700000000 + start + i},52.5,13.4\n" for i in range(count))
    ).encode()


PEOPLE = {
    "ann/2023/a.csv": track(0),
    "ann/2024/a.csv.gz": gzip.compress(track(10)),
    "ann/labels.txt": b"Start Time\tEnd Time\tMode\n2008/04/02 11:24:21\t2008/04/02 11:50:45\tbus\n",
    "zoë/a.csv": track(0),
    "zoë/.DS_Store": bytes(100),
    "README.md": b"Tracks of two people.\n",
}
NAMED = {"ann": 4, "zoë": 2}


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(files, links=()):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
        for name, kind, target in links:
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = kind, target
            archive.addfile(entry)
    return buffer.getvalue()


def zstd(content):
    return subprocess.run(["zstd", "-c"], input=content, capture_output=True, check=True).stdout


PACKERS = {
    "in.zip": zipped,
    "in.tar": tarred,
    "in.tgz": lambda files: gzip.compress(tarred(files)),
    "in.tar.zst": lambda files: zstd(tarred(files)),
}


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


@pytest.fixture
def save(trajveil):
    def write(files):
        for name, content in files.items():
            (trajveil.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (trajveil.folder / name).write_bytes(content)

    return write


@pytest.fixture
def people(trajveil):
    """How many points each person has."""

    def count(*arguments, **options):
        users = [
            line.split(",")[0]
            for line in trajveil("convert", *arguments, "-o", "-", **options).stdout.splitlines()
        ]
        return {user: users.count(user) for user in set(users[1:])}

    return count


def test_each_subfolder_is_a_person(trajveil, save, people):
    save(under("in", PEOPLE))
    assert people("in") == people("in/") == NAMED
    done = trajveil("inspect", "in")
    assert "each subfolder" in done.stdout
    assert "in/README.md" in done.stderr and "in/ann/labels.txt" in done.stderr
    assert "DS_Store" not in done.stderr


@pytest.mark.parametrize("name", PACKERS)
@pytest.mark.parametrize("root", [None, ".", "tracks"])
def test_an_archive_counts_as_its_folder(trajveil, save, people, name, root):
    save({name: PACKERS[name](under(root, PEOPLE) if root else PEOPLE)})
    assert people(name) == people(name, "--threads", 1) == NAMED
    assert "README.md" in trajveil("inspect", name).stderr


@pytest.mark.parametrize("name", PACKERS)
def test_an_archive_may_come_from_standard_input(people, name):
    assert people("-", stdin=PACKERS[name](PEOPLE)) == NAMED


def test_loose_files_are_one_person_unless_told_otherwise(trajveil, save, people):
    save(
        {
            "in/a.csv": track(0),
            "in/b.csv": track(10),
            "in/c.zip": zipped({"x/1.csv": track(20), "y/1.csv": track(30)}),
        }
    )
    assert people("in") == {"all": 8}
    assert people("in/a.csv", "in/b.csv") == {"all": 4}
    assert "loose files" in trajveil("inspect", "in").stdout
    assert people("in", "--person-per-file") == {"a": 2, "b": 2, "c": 4}


def test_with_a_person_for_each_file_several_archives_are_a_person_each(save, people):
    save({name: zipped({"1.csv": track(0), "2.csv": track(10)}) for name in ("ann.zip", "bob.zip")})
    assert people("ann.zip", "bob.zip", "--person-per-file") == {"ann": 4, "bob": 4}
    assert people("ann.zip", "--person-per-file") == {"1": 2, "2": 2}


def test_taking_many_for_one_is_pointed_out(trajveil, save):
    save({"a.csv": track(0), "b.csv": track(0)})
    assert "--person-per-file" in trajveil("inspect", "a.csv", "b.csv").stderr


def test_a_person_column_holds_across_files_and_folders(save, people):
    save({f"in/{day}/a.csv": f"user,time,lat,lon\nann,170000000{day},1,2\n".encode() for day in range(3)})
    assert people("in") == people("in", "--person-per-file") == {"ann": 3}


def test_partitions_by_anything_but_the_person_are_not_people(save, people):
    save(
        {
            f"in/day={day}/user_id={user}/part.csv": track(10 * day)
            for day in (1, 2)
            for user in ("ann", "bob")
        }
    )
    save({f"days/day={day}/part.csv": track(10 * day) for day in (1, 2)})
    assert people("in") == {"ann": 4, "bob": 4}
    assert people("days") == {"all": 4}


def test_the_folders_of_one_export_are_one_person(save, people):
    export = {"Fit/a.csv": track(0), "Semantic Location History/2023/a.csv": track(10)}
    export["Semantic Location History/2024/a.csv"] = track(20)
    save({**under("in/ann/Takeout", export), "export.zip": zipped(under("Takeout", export))})
    assert people("in") == people("in", "--person-per-file") == {"ann": 6}
    assert people("in/ann") == people("in/ann/Takeout") == people("export.zip") == {"all": 6}
    assert people("in/ann/Takeout/Semantic Location History") == {"all": 4}
    save({f"renamed/{year}/{year}_MAY.json": track(10 * year) for year in (2023, 2024)})
    assert people("renamed", "--format", "csv") == {"all": 4}


@pytest.mark.parametrize("name", ["in.zip", "in.tgz"])
def test_many_entries_and_a_large_one_are_all_read(trajveil, save, name):
    files = {f"{i}/a.csv": track(i) for i in range(500)}
    save({name: PACKERS[name]({"large/a.csv": track(0, 450_000), **files})})
    figures = trajveil.json("inspect", name, "--threads", 4)
    assert (figures["people"], figures["points"], figures["repeats"]) == (501, 451_000, 0)


def test_no_link_or_path_is_followed(trajveil, save, people):
    outside = trajveil.folder / "outside/a.csv"
    links = [("bob/a.csv", tarfile.SYMTYPE, str(outside)), ("cat/a.csv", tarfile.LNKTYPE, str(outside))]
    save({"outside/a.csv": track(0), **under("in", PEOPLE), "in.tar": tarred(PEOPLE, links)})
    save({"up.zip": zipped({"../written.csv": track(0)})})
    (trajveil.folder / "in/bob").symlink_to(outside.parent)
    (trajveil.folder / "in/ann/more.csv").symlink_to(outside)
    os.mkfifo(trajveil.folder / "in/ann/pipe.csv")
    for name in "in", "in.tar":
        assert people(name) == NAMED
        assert "not followed" in trajveil("inspect", name).stderr
    assert people("up.zip") == {"all": 2}
    assert not list(trajveil.folder.parent.glob("**/written.csv"))


@pytest.mark.parametrize("name", PACKERS)
def test_an_archive_that_is_cut_short_is_an_error(trajveil, save, name):
    whole = PACKERS[name]({"a/a.csv": track(0), "b/a.csv": track(0)})
    for size in (
        {3, 100, 1024, 1040, 1550, 2048} if name == "in.tar" else {3, len(whole) // 2, len(whole) - 3}
    ):
        save({name: whole[:size]})
        assert "cut short" in trajveil("inspect", name, code=1).stderr


def test_a_damaged_file_among_good_ones_is_an_error(trajveil, save):
    save({**under("in", PEOPLE), "in/zoë/b.csv.gz": gzip.compress(track(0))[:-6]})
    assert "in/zoë/b.csv.gz" in trajveil("inspect", "in", code=1).stderr


def test_a_folder_with_no_tracks_says_what_it_holds(trajveil, save):
    save({"in/a.csv": b"who,when,north,east\n1,2,3,4\n"})
    assert "in/a.csv: it has no columns" in trajveil("inspect", "in", code=1).stderr


def test_what_expands_without_end_is_refused(trajveil, save):
    rows = gzip.compress(b"1700000000,1.5,2.5\n" * 500_000)
    bomb = gzip.compress(b"time,lat,lon\n") + rows * 100
    nested = zipped(
        {
            f"{i}.zip": zipped({f"{j}.csv.gz": bomb[: len(bomb) - 99 * len(rows)] for j in range(9)})
            for i in range(9)
        }
    )
    save({"a.csv.gz": bomb, "b.csv.gz.zst": zstd(bomb), "c.zip": nested})
    for name in "a.csv.gz", "b.csv.gz.zst", "c.zip":
        assert "past the limit for archives" in trajveil("inspect", name, code=1).stderr


def test_nesting_has_a_limit(trajveil, save, people):
    content = zipped({"a.csv": track(0)})
    for _ in range(2):
        content = zipped({"a.zip": content})
    save({"three.zip": content, "four.zip": zipped({"a.zip": content})})
    assert people("three.zip") == {"all": 2}
    assert "limit for nesting" in trajveil("inspect", "four.zip", code=1).stderr


def test_a_list_of_friends_may_be_in_an_archive(trajveil, save):
    friends = zipped({"README.md": b"Pairs.\n", "friends.csv": b"user_a,user_b\nann,bob\n"})
    save({"in/ann/a.csv": track(0), "in/bob/a.csv": track(0), "friends.zip": friends})
    assert "1 used" in trajveil("mask", "in", "--friends", "friends.zip", "-o", "out").stderr
