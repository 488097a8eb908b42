"""Finds this build's products, and builds other projects against an installed copy."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2]
BUILD = Path(shutil.which("primref")).parents[1]
PLAIN_C = BUILD / "examples/libplain_c.so"
FAULTY = BUILD / "tests/backends/libfaulty.so"

slow = pytest.mark.slow


def run(*command, status=0, cwd=None, **environment):
    """Gives all that the command printed."""
    done = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == status, done.stdout
    return done.stdout


def configure(source, *options):
    """Builds `source` without tests or Python, one folder below it so that ccache hits."""
    build = Path(tempfile.mkdtemp(prefix="build", dir=source))
    run("meson", "setup", "-Dtests=disabled", "-Dpython=disabled", *options, build, source)
    run("ninja", "-C", build)
    return build


def install(build, folder):
    """Installs `build` under `folder`, and gives the environment in which others find it."""
    tags = "--tags=runtime,devel"
    run("meson", "install", "-C", build, "--no-rebuild", tags, "--destdir", folder)
    for description in folder.rglob("primref*.pc"):
        moved = description.read_text().replace("prefix=/", f"prefix={folder}/", 1)
        description.write_text(moved)
    [command] = folder.rglob("bin/primref")
    first = {
        "PATH": command.parent,
        "PKG_CONFIG_PATH": description.parent,
        "LD_LIBRARY_PATH": next(folder.rglob("libprimref.*")).parent,
    }
    return {
        name: os.pathsep.join(filter(None, [str(path), os.environ.get(name)]))
        for name, path in first.items()
    }


def build_with_meson(project, folder, environment, *options):
    """Builds a copy of `project` in `folder`, outside the checkout. Gives the build folder."""
    shutil.copytree(project, folder, dirs_exist_ok=True)
    run("meson", "setup", "--werror", *options, "build", cwd=folder, **environment)
    run("ninja", "-C", "build", cwd=folder, **environment)
    return folder / "build"
