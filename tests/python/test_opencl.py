"""The OpenCL example. It needs a driver, such as the PoCL in environment-opencl.yml."""

import os
from pathlib import Path

import pytest
from building import SOURCE, build_with_meson, run
from small_models import assert_runs_strictly, bert, resnet

PREFIX = Path(os.environ.get("PRIMREF_OPENCL_ENV", SOURCE / ".env-opencl"))
pytestmark = pytest.mark.skipif(not PREFIX.exists(), reason="`./dev test` installs the driver")


@pytest.fixture(scope="module")
def opencl(installed, tmp_path_factory):
    path = os.pathsep.join([installed["PKG_CONFIG_PATH"], str(PREFIX / "lib/pkgconfig")])
    build = build_with_meson(
        SOURCE / "examples/backends/opencl",
        tmp_path_factory.mktemp("opencl"),
        installed | {"PKG_CONFIG_PATH": path},
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OCL_ICD_VENDORS", str(PREFIX / "etc/OpenCL/vendors"))
        yield build / "libopencl.so"


def test_the_prims_pass_in_strict_mode(opencl):
    options = ["--strict", "--cases=12", "--in-process"]
    dtypes = [f"--dtype={dtype}" for dtype in ("float32", "int64", "int32", "bool")]
    run("primref", "check", "prims", "--backend", opencl, *options, *dtypes)


@pytest.mark.parametrize("make", [bert, resnet])
def test_models_run_in_strict_mode(make, opencl, tmp_path_factory):
    assert_runs_strictly(make, opencl, tmp_path_factory.getbasetemp())
