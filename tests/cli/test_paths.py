"""No output replaces what a command reads."""

import pytest

POINTS = "user,time,lat,lon,note\na,1700000000,1,2,mine\n"


@pytest.fixture
def kept(trajveil):
    """A file in the earlier release `out`."""
    (trajveil.folder / "in.csv").write_text(POINTS)
    trajveil("mask", "in.csv", "-o", "out")
    (trajveil.folder / "out/kept.csv").write_text(POINTS)
    return trajveil.folder / "out/kept.csv"


@pytest.mark.parametrize(
    "case",
    [
        "mask --friends",
        "mask --places",
        "decoy --history",
        "decoy --places",
        "partners --places",
        "flows --zones",
    ],
)
def test_no_release_replaces_a_file_that_an_option_names(trajveil, kept, case):
    command, option = case.split()
    error = trajveil(command, "in.csv", "-o", "out", "--force", option, "out/kept.csv", code=2).stderr
    assert f"{option} out/kept.csv lies in the output" in error
    assert kept.read_text() == POINTS


@pytest.mark.parametrize(
    "arguments",
    ["convert out -o out/kept.csv", "partners in.csv -o seen --history out --answers out/kept.csv"],
)
def test_no_file_replaces_one_in_a_folder_of_inputs(trajveil, kept, arguments):
    assert "would replace an input" in trajveil(*arguments.split(), code=2).stderr
    assert kept.read_text() == POINTS
