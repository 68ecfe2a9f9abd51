"""Rules of docs/architecture.md that the compiler does not check."""

import collections
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def sources(folder):
    return {path: path.read_text() for path in (ROOT / folder).rglob("*.[ch]")}


def symbols(program, *options):
    listing = subprocess.run(
        ["nm", *options, program.with_name("libtrajveil_internal.a")], capture_output=True, text=True
    )
    return [line.split()[-2:] for line in listing.stdout.splitlines() if " " in line]


def test_a_cluster_knows_every_tally():
    defined = re.findall(r"^const tv_tally (\w+) =", "".join(sources("src").values()), re.M)
    assert sorted(defined) == sorted(re.findall(r"&(\w+)", (ROOT / "src/command/tallies.c").read_text()))


def test_layers():
    def included(text):
        return re.findall(r'#include "((?:mech/)?\w+)/', text)

    for path, text in sources("src/mech").items():
        foreign = {name for name in included(text) if re.match("mech/|io|audit|command", name)}
        assert foreign <= {f"mech/{path.parent.name}"}, path
    for path, text in sources("src/audit").items():
        assert not [name for name in included(text) if name.startswith("mech/")], path


def test_no_name_is_defined_twice(program):
    names = collections.Counter(
        name for kind, name in symbols(program, "-g", "--defined-only") if kind in "TDRB"
    )
    assert [name for name, count in names.items() if count > 1] == []


def test_the_library_keeps_no_global_state(program):
    library = program.with_name("libtrajveil_internal.a")
    table = subprocess.run(["objdump", "-t", library], capture_output=True, text=True, check=True).stdout
    assert " .rodata" in table
    variables = re.findall(r" \.t?(?:data|bss)(?!\.rel\.ro)\S*\t\w+ (?:\.hidden )?(\S+)$", table, re.M)
    # The others are sections, and what sanitizers and coverage add.
    assert [name for name in variables if not name.startswith((".", "__"))] == []


def test_the_library_never_exits_prints_or_opens_sockets(program):
    used = {name for _, name in symbols(program, "--undefined-only")}
    assert "pthread_create" in used
    assert not used & {
        "exit",
        "_exit",
        "abort",
        "printf",
        "puts",
        "perror",
        "stdout",
        "stderr",
        "socket",
        "rand",
    }
