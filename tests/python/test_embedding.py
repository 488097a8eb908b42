"""Other projects that use primref, built outside the checkout."""

import json
import re
import shutil

import numpy as np
import pytest
import torch
from building import BUILD, SOURCE, build_with_meson, configure, install, run, slow
from exporting import save

EXAMPLE = SOURCE / "examples/embedding"


def assert_works(program, folder, environment):
    model = save(folder / "model.pt2", lambda x: x + 1, (torch.ones(2),))
    np.save(folder / "x.npy", np.array([1, 2], np.float32))
    printed = run(program, model, folder / "x.npy", **environment)
    assert printed.replace(".0", "").replace(".", "").splitlines() == [
        "sqrt: [1, 2, 3]",
        "fused: [-2, -8, -18]",
        "allocations: 2",
        "check: passed",
        "model: [2, 3]",
    ]


def test_meson_finds_it_installed(installed, tmp_path):
    assert_works(build_with_meson(EXAMPLE, tmp_path, installed) / "embedding", tmp_path, installed)


def test_cmake_finds_it_installed(installed, tmp_path):
    run("cmake", "-G", "Ninja", "-S", EXAMPLE, "-B", tmp_path, **installed)
    run("ninja", "-C", tmp_path, **installed)
    assert_works(tmp_path / "embedding", tmp_path, installed)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_header_gives_no_warning(compiler):
    if not shutil.which(compiler):
        pytest.skip(f"there is no {compiler}")
    flags = ["-std=c++23", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only"]
    run(compiler, *flags, "-I", SOURCE / "include", EXAMPLE / "main.cpp")


def test_the_library_hides_its_insides():
    exported = run("nm", "--dynamic", "--defined-only", "--demangle", BUILD / "libprimref.so")
    assert "primref::Runtime::call" in exported
    assert not re.search(r" primref::(fusion|onednn|interpreter|refs|kernels)::", exported)


def test_its_xbyak_cannot_merge_with_that_of_a_static_onednn():
    symbols = run("nm", "--defined-only", "--demangle", BUILD / "libprimref_engine.a")
    assert "primref::Runtime::call" in symbols
    assert not re.search(r"\bXbyak::", symbols)


def configure_as_subproject(repository, folder, *options):
    shutil.copytree(EXAMPLE, folder, dirs_exist_ok=True)
    (folder / "subprojects").mkdir()
    (folder / "subprojects/primref.wrap").write_text(
        f"[wrap-git]\nurl = {repository.as_uri()}\nrevision = HEAD\n"
        "[provide]\ndependency_names = primref, primref-plugin\n"
    )
    run("meson", "setup", "--force-fallback-for=primref", *options, "build", cwd=folder)
    return folder / "build"


def test_a_subproject_builds_only_the_library_and_leaks_no_flags(repository, tmp_path):
    build = configure_as_subproject(repository, tmp_path)
    targets = json.loads((build / "meson-info/intro-targets.json").read_text())
    assert all(t["type"].endswith(" library") for t in targets if t["subproject"] == "primref")
    for listing in ("tests", "installed"):
        assert not json.loads((build / f"meson-info/intro-{listing}.json").read_text())

    commands = json.loads((build / "compile_commands.json").read_text())
    [own] = [entry["command"] for entry in commands if entry["file"] == "../main.cpp"]
    assert not [
        flag for flag in ("-ffp-contract", "-fvis", "-Wno-", "-fopenmp", "NDEBUG") if flag in own
    ]
    assert [word for word in own.split() if "subprojects" in word and "include" not in word] == []


@slow
@pytest.mark.parametrize("kind", ["shared", "static"])
def test_a_subproject_works(kind, repository, tmp_path):
    build = configure_as_subproject(repository, tmp_path, f"--default-library={kind}")
    run("ninja", "-C", build)
    assert_works(build / "embedding", tmp_path, {})


@slow
def test_meson_and_cmake_find_it_installed_as_a_static_library(repository, tmp_path):
    build = configure(repository, "--default-library=static")
    installed = install(build, tmp_path / "prefix")
    assert not list(tmp_path.rglob("libprimref.so"))
    test_meson_finds_it_installed(installed, tmp_path / "meson")
    test_cmake_finds_it_installed(installed, tmp_path / "cmake")
