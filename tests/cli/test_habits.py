"""What holds for every command: help, exit codes, and outputs that appear whole or not at all."""

import json
import os
import re
import resource

import pytest

POINTS = b"user,time,lat,lon\na,1700000000,52.5,13.4\n"


def test_every_command_has_help_that_opens_with_an_example(trajveil):
    commands = re.findall(r"^  (\w+)  ", trajveil("--help").stdout, re.MULTILINE)
    assert {"inspect", "publish", "budget"} <= set(commands)
    for command in commands:
        assert re.match(rf"Example:\n  .*trajveil {command}\b", trajveil(command, "--help").stdout)
    assert re.fullmatch(r"trajveil \d+\.\d+\.\d+\n", trajveil("--version").stdout)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "Usage"),
        ("publsh", "unknown command"),
        ("publish -", "--output"),
        ("publish -o out", "needs an input"),
        ("publish - -o", "needs a value"),
        ("publish - -o out --seed 1", "unknown option --seed"),
        ("publish - -o out --epsilon 0", "--epsilon"),
        ("publish - -o out --epsilon nan", "--epsilon"),
        ("publish - -o out --delta 0.5", "--delta"),
        ("publish - -o out --unit day", "person|trip"),
        ("publish - -o out --tz Mars/Olympus", "IANA"),
        ("publish - -o out --state out/state", "cannot lie in"),
        ("convert - -o out.xlsx", "format"),
        ("budget extra", "takes no input"),
    ],
)
def test_bad_usage_exits_2_and_names_the_cause(trajveil, arguments, cause):
    result = trajveil(*arguments.split(), code=2)
    assert cause in result.stderr
    assert not result.stdout


def test_force_replaces_a_release_and_nothing_else(trajveil, city):
    publish = ("publish", city / "points.csv", "-o", "deep/release/")
    receipt = trajveil.folder / "deep/release/receipt.json"
    trajveil(*publish)
    assert "--force" in trajveil(*publish, code=1).stderr
    trajveil(*publish, "--force", "--epsilon", 2)
    assert json.loads(receipt.read_text())["guarantee"]["epsilon"] == 2
    assert os.listdir(trajveil.folder / "deep") == ["release"]
    receipt.with_name("notes.txt").write_text("mine")
    assert "notes.txt" in trajveil(*publish, "--force", code=1).stderr
    assert trajveil.json("budget")["epsilon_spent"] == 3


def test_an_input_is_never_replaced(trajveil):
    (trajveil.folder / "points.csv").write_bytes(POINTS)
    (trajveil.folder / "link.csv").symlink_to("points.csv")
    trajveil("convert", "points.csv", "-o", "link.csv", code=2)
    assert (trajveil.folder / "points.csv").read_bytes() == POINTS


@pytest.mark.parametrize("command", [("convert", "-", "-o", "-"), ("inspect", "-")])
def test_a_full_disk_on_standard_output_exits_1(trajveil, command):
    with open("/dev/full", "wb") as full:
        run = trajveil.start(*command, stdin=-1, stdout=full)
        assert b"No space left" in run.communicate(POINTS)[1]
    assert run.returncode == 1


def test_a_closed_pipe_exits_1(trajveil, city):
    run = trajveil.start("convert", city / "points.csv", "-o", "-")
    run.stdout.close()
    assert b"Broken pipe" in run.stderr.read()
    assert run.wait() == 1


@pytest.mark.parametrize("command", ["convert", "publish"])
def test_a_write_that_fails_halfway_leaves_nothing(trajveil, city, command):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    run = trajveil.start(command, city / "points.csv", "-o", "out/result", preexec_fn=limit_files)
    assert b"cannot write out/result" in run.communicate()[1]
    assert run.returncode == 1
    assert not os.listdir(trajveil.folder / "out")


def test_what_a_crash_left_is_swept_by_the_next_run(trajveil):
    leftover = trajveil.folder / ".trajveil-unfinished-0123"
    leftover.mkdir()
    (leftover / "routes.csv").touch()
    os.utime(leftover, (0, 0))
    trajveil("convert", "-", "-o", "points.csv", stdin=POINTS)
    assert os.listdir(trajveil.folder) == ["points.csv"]


def test_ids_cannot_run_as_formulas(trajveil):
    ids = ["=1+1", "@x", "+cmd", "-5", "-a"]
    rows = "".join(f"{name},1700000000,52.5,13.4\n" for name in ids)
    lines = trajveil("convert", "-", "-o", "-", stdin=f"user,time,lat,lon\n{rows}".encode()).stdout.split()
    assert {line.split(",")[0] for line in lines[1:]} == {"'=1+1", "'@x", "'+cmd", "-5", "'-a"}
