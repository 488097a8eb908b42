"""Each way to get primref gives a command and a module that work outside the checkout."""

import re
import shutil
import sys
import venv

import numpy as np
import pytest
import torch
from building import configure, run, slow
from exporting import save

MAIN_JOB = """
import numpy, primref, primref.validate
assert primref.__file__.startswith({prefix!r}), primref.__file__
assert numpy.from_dlpack(primref.load("model.pt2")(numpy.load("x.npy"))).tolist() == [2, 3]
assert primref.validate.check("abs", numpy.abs, "int32", from_dlpack=numpy.from_dlpack).checked
"""
ALONE = {"PYTHONPATH": "", "LD_LIBRARY_PATH": ""}


@pytest.fixture
def folder(tmp_path):
    """A folder with an awkward name, a model and an input."""
    folder = tmp_path / "mes modèles"
    folder.mkdir()
    save(folder / "model.pt2", lambda x: x + 1, (torch.ones(2),))
    np.save(folder / "x.npy", np.array([1, 2], np.float32))
    return folder


def assert_command_works(command, folder):
    version = run(command, "--version", **ALONE)
    assert re.fullmatch(r"primref [\d.]+ \(oneDNN [\d.]+, vector target \w+\)\n", version)
    run(command, "run", folder / "model.pt2", folder / "x.npy", "-o", folder / "y.npy", **ALONE)
    assert np.load(folder / "y.npy").tolist() == [2, 3]
    run(command, "check", "relu", "--dtype=float32", **ALONE)


def assert_pip_installs(requirement, prefix, folder):
    venv.create(prefix, system_site_packages=True)
    python = prefix / "bin/python"
    run(python, "-m", "pip", "install", "--no-build-isolation", "--no-index", requirement, **ALONE)
    assert_command_works(prefix / "bin/primref", folder)
    run(python, "-c", MAIN_JOB.format(prefix=str(prefix)), cwd=folder, **ALONE)


def test_the_installed_command(installed, folder):
    assert_command_works(shutil.which("primref", path=installed["PATH"]), folder)


@slow
def test_meson_dist_and_meson_install(repository, tmp_path, folder):
    build = configure(repository)
    run("meson", "dist", "-C", build, "--no-tests", "--formats=gztar")
    [archive] = build.glob("meson-dist/*.tar.gz")
    shutil.unpack_archive(archive, tmp_path / "unpacked", filter="data")
    [source] = (tmp_path / "unpacked").iterdir()
    prefix = tmp_path / "prefix"
    run("meson", "install", "-C", configure(source, "-Dpython=enabled", f"--prefix={prefix}"))
    shutil.rmtree(source)
    assert_command_works(prefix / "bin/primref", folder)
    [module] = prefix.rglob("_primref*.so")
    job = MAIN_JOB.format(prefix=str(prefix))
    run(sys.executable, "-c", job, cwd=folder, PYTHONPATH=str(module.parents[1]))


@slow
def test_a_wheel(repository, tmp_path, folder):
    pip = [sys.executable, "-m", "pip"]
    run(*pip, "wheel", "--no-build-isolation", "--no-index", "-w", tmp_path, repository, **ALONE)
    [wheel] = tmp_path.glob("primref-*.whl")
    assert_pip_installs(wheel, tmp_path / "venv", folder)


@slow
def test_pip_from_git(repository, tmp_path, folder):
    assert_pip_installs(f"git+{repository.as_uri()}", tmp_path / "venv", folder)


@slow
def test_a_selective_build_is_smaller_and_keeps_only_its_ops(repository, folder):
    ops = "add.Tensor mul.Tensor linear relu gelu layer_norm embedding softmax.int view matmul"
    small = configure(repository, "-Dops=" + ",".join(f"aten::{op}" for op in ops.split()))
    command = small / "cli/primref"
    run(command, "run", folder / "model.pt2", folder / "x.npy")
    assert "aten::gelu(" in run(command, "ops") and "convolution_backward" not in run(
        command, "ops"
    )
    sizes = [(build / "libprimref.so").stat().st_size for build in (small, configure(repository))]
    assert sizes[0] < 0.7 * sizes[1]
