"""`primref backend new`, `plan`, `check --backend` and `bisect`."""

import re

import numpy as np
import pytest
import torch
from building import FAULTY, PLAIN_C, build_with_meson, run
from exporting import save
from torch.nn import functional

PLANTED = "convolution tanh matmul exp amax div cat gather scan sqrt".split()


def layers(x, weight):
    y = functional.conv2d(x, weight).tanh().flatten(1)
    y = (y @ y.t() / 16).softmax(-1)
    y = torch.cat([y, y[:, :1]], 1)[torch.tensor([2, 0, 1])]
    return y.cumsum(1).sqrt()


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """The file, and its inputs."""
    folder = tmp_path_factory.mktemp("layers")
    torch.manual_seed(0)
    inputs = {"x": torch.randn(4, 2, 6, 6), "weight": torch.randn(3, 2, 3, 3) / 4}
    for name, tensor in inputs.items():
        np.save(folder / name, tensor.numpy())
    path = save(folder / "layers.pt2", layers, tuple(inputs.values()))
    return [path, *(folder / f"{name}.npy" for name in inputs)]


def at_fault(printed):
    return re.findall(r"^At fault: (\S+)", printed, re.MULTILINE)


def check(backend, *arguments, **options):
    command = ["primref", "check", "--backend", backend, "--dtype", "float32", "--cases", 8]
    return run(*command, *arguments, **options)


@pytest.mark.parametrize("prim", PLANTED)
def test_check_and_bisect_name_a_planted_fault(prim, model, tmp_path):
    planted = {"FAULT": "value", "FAULTY_OP": prim, "status": 1}
    ops = ["conv2d", "softmax", "linear", "index_select", "cumsum.default", "stack.default"]
    checked = check(FAULTY, *ops, "--no-shrink", "--write-baseline", tmp_path / "all", **planted)
    assert at_fault(checked) == [f"prims::{prim}"]
    assert "aten::" not in (tmp_path / "all").read_text()

    found = run("primref", "bisect", *model, "--backend", FAULTY, cwd=tmp_path, **planted)
    assert at_fault(found) == [f"prims::{prim}"]
    [case] = tmp_path.glob("*.json")
    run("primref", "replay", case, "--backend", FAULTY, **planted)
    run("primref", "replay", case, "--backend", PLAIN_C)


def test_bisect_shrinks_and_survives_a_crash(model, tmp_path):
    planted = {"FAULT": "crash", "FAULTY_OP": "tanh", "status": 1, "cwd": tmp_path}
    found = run("primref", "bisect", *model, "--backend", FAULTY, **planted)
    assert at_fault(found) == ["prims::tanh"]
    assert "signal 11" in found and "float32[1, 1, 1, 1]" in found


def test_bisect_tells_rounding_from_faults(model):
    assert "No node is wrong" in run("primref", "bisect", *model, "--backend", PLAIN_C)


def test_a_claimed_op_can_be_at_fault():
    planted = {"FAULT": "value", "FAULTY_OP": "aten::relu", "status": 1}
    assert at_fault(check(FAULTY, "relu", "relu_", **planted)) == ["aten::relu"]


def test_only_strict_mode_fails_a_missing_prim():
    missing = {"FAULT": "missing", "FAULTY_OP": "exp"}
    check(FAULTY, "softmax", **missing)
    assert at_fault(check(FAULTY, "softmax", "--strict", status=1, **missing)) == ["prims::exp"]


def test_the_plain_c_example_passes_in_strict_mode():
    dtypes = [f"--dtype={dtype}" for dtype in ("int64", "int32", "bool", "bfloat16")]
    check(PLAIN_C, "--strict", "prims", "layer_norm", "relu", "sort", "index_put", *dtypes)


def test_plan_ranks_what_a_model_lacks(model):
    plan = ["primref", "plan", model[0], "--backend", FAULTY]
    assert "(100%)." in run(*plan)
    assert re.search(
        r"\nexp in float32 +1 +\d+ \(100%\)", run(*plan, FAULT="missing", FAULTY_OP="exp")
    )


def test_a_new_backend_builds_and_passes_its_tests(installed, tmp_path):
    run("primref", "backend", "new", "my-chip", cwd=tmp_path)
    assert "exists already" in run("primref", "backend", "new", "my-chip", cwd=tmp_path, status=2)
    assert "may have letters" in run("primref", "backend", "new", "it's", cwd=tmp_path, status=2)
    build = build_with_meson(tmp_path / "my-chip", tmp_path / "copy", installed)
    run("meson", "test", "-C", build, "--print-errorlogs", **installed)

    planned = run("primref", "plan", "--backend", build / "libmy-chip.so", "--top", 200)
    assert re.search(r"^mul in float32 ", planned, re.MULTILINE)
    assert not re.search(r"^add in float32 ", planned, re.MULTILINE)
