"""Each way of installing gives something that makes a release outside the checkout."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
pytestmark = pytest.mark.slow


@pytest.fixture
def run(trajveil, city):
    (trajveil.folder / "city").symlink_to(city)

    def run_there(*command, code=0, **variables):
        environment = trajveil.env | {name: str(value) for name, value in variables.items()}
        done = subprocess.run(command, cwd=trajveil.folder, env=environment, capture_output=True, text=True)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr if code else done.stdout

    return run_there


@pytest.fixture(scope="module")
def prefix(tmp_path_factory, program):
    folder = tmp_path_factory.mktemp("prefix")
    subprocess.run(
        ["cmake", "--install", program.parent, "--prefix", folder], check=True, capture_output=True
    )
    return folder


@pytest.fixture
def c_example(tmp_path):
    source = re.search(r"```c\n(.*?)```", (ROOT / "docs/c-api.md").read_text(), re.S)[1]
    (tmp_path / "release.c").write_text(source)


def assert_command_works(run, folder):
    run(folder / "trajveil", "publish", "city/points.csv", "-o", "release", "--force")
    assert "--listen" in run(folder / "trajveil", "serve", "--help")
    assert json.loads(run("cat", "release/receipt.json"))["mechanism"] == "publish"


def test_a_c_program_with_pkg_config(run, prefix, c_example):
    (found,) = prefix.glob("**/pkgconfig")
    flags = run("pkg-config", "--cflags", "--libs", "trajveil", PKG_CONFIG_PATH=found).split()
    run("cc", "-std=c17", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "release.c", *flags)
    assert json.loads(run("./a.out", LD_LIBRARY_PATH=found.parent))["guarantee"]["epsilon"] == 2


def test_a_c_program_with_cmake(run, prefix, c_example, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(user C)\nfind_package(trajveil 0.1 REQUIRED)\n"
        "add_executable(release release.c)\ntarget_link_libraries(release trajveil::trajveil)\n"
    )
    run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "build")
    assert json.loads(run("build/release"))["mechanism"] == "publish"


def test_the_library_exports_its_header_and_no_more(run, prefix):
    (library,) = prefix.glob("**/libtrajveil.so")
    exported = set(run("nm", "-D", "--defined-only", "--format=just-symbols", library).split())
    assert exported == set(
        re.findall(r"TV_API [^(]*\b(tv_\w+)\(", (prefix / "include/trajveil.h").read_text())
    )


def test_man_page_and_completion(run, prefix):
    page = run("man", "--warnings", "-l", prefix / "share/man/man1/trajveil.1", MANWIDTH=200, LC_ALL="C")
    assert all(word in page for word in ("publish", "--epsilon EPS", "revoke", "EXIT STATUS"))

    def completed(*words):
        script = (
            'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _trajveil "$1"; echo "${COMPREPLY[@]}"'
        )
        completion = prefix / "share/bash-completion/completions/trajveil"
        return run("bash", "-c", script, completion, prefix / "bin/trajveil", *words).split()

    assert completed("pu") == ["publish"]
    assert completed("publish", "--eps") == ["--epsilon"]
    assert completed("publish", "--unit", "") == ["person", "trip"]


def test_the_deb(run, program, tmp_path):
    run("cpack", "--config", program.parent / "CPackConfig.cmake", "-B", "dist")
    (package,) = tmp_path.glob("dist/*.deb")
    assert "libsodium" in run("dpkg-deb", "--field", package, "Depends")
    run("dpkg-deb", "--extract", package, "root")
    assert_command_works(run, tmp_path / "root/usr/bin")


def test_pip_from_git_and_the_wheel(run, tmp_path):
    def install(name, requirement):
        run(sys.executable, "-m", "venv", name)
        run(f"{name}/bin/pip", "install", requirement)
        assert_command_works(run, tmp_path / name / "bin")
        use = "import trajveil as t; print(t.synth(t.convert('city/points.csv')).to_arrow().column_names)"
        assert "lat" in run(f"{name}/bin/python", "-c", use)

    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", "built", f"git+file://{ROOT}")
    (built,) = tmp_path.glob("built/*.whl")
    install("from-git", built)

    tools = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    run("auditwheel", "repair", "--wheel-dir", "dist", built, PATH=tools)
    install("from-wheel", *tmp_path.glob("dist/*manylinux*.whl"))
    libraries = list(tmp_path.glob("from-wheel/lib/**/libtrajveil*.so"))
    assert len(libraries) == 2
    from_system = re.findall(r"(\S+) => /(?:usr/)?lib", run("ldd", *libraries))
    assert not [
        name for name in from_system if re.search("sodium|sqlite|jansson|archive|isal|geos|yajl|libpq", name)
    ]


def test_a_missing_library_names_the_command_that_installs_it(run):
    message = run("cmake", "-S", ROOT, "-B", "build", code=1, PKG_CONFIG_LIBDIR="/nonexistent")
    assert re.search(r"sudo apt-get install .*libsodium-dev", message)
