"""`primref run`, `primref inspect` and the C++ example, on files that other libraries wrote."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch
from exporting import save
from safetensors.torch import load_file, save_file
from torch import nn
from torch.export import Dim


class Model(nn.Linear):
    def forward(self, x, shift):
        y = super().forward(x.view(-1, 3)) + shift
        return {"y": y.t(), 'top "index"': y.argmax(), "rows": x.shape[0]}


@pytest.fixture(scope="module")
def model():
    return Model(3, 2).requires_grad_(False)


@pytest.fixture(scope="module")
def archive(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("run") / "model.pt2"
    shapes = ({0: Dim("rows", max=9)}, None)
    return save(path, model, (torch.ones(4, 6), torch.ones(2)), dynamic_shapes=shapes)


X, SHIFT = torch.arange(18.0).view(3, 6).sin(), torch.tensor([0.5, -1.0])


@pytest.fixture(autouse=True)
def input_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", X.numpy())
    np.save("fortran.npy", np.asfortranarray(X.numpy()))
    np.save("big_endian.npy", X.numpy().astype(">f4"))
    np.save("shift.npy", SHIFT.numpy())
    np.save("objects.npy", np.array([{}]))
    save_file({"x": X, "shift": SHIFT}, "both.safetensors", metadata={"a": "b"})


def primref(*arguments, status=0):
    done = subprocess.run(["primref", *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


@pytest.mark.parametrize(
    "inputs",
    [
        "x.npy shift.npy --strict",
        "shift=shift.npy fortran.npy",
        "big_endian.npy shift=both.safetensors",
        "both.safetensors --backend interpreter",
    ],
)
def test_inputs_and_outputs(model, archive, inputs):
    primref("run", archive, *inputs.split(), "-o", "all.safetensors", "-o", "y=y.npy")
    expected = {name: torch.as_tensor(value) for name, value in model(X, SHIFT).items()}
    torch.testing.assert_close(load_file("all.safetensors"), expected)
    torch.testing.assert_close(torch.from_numpy(np.load("y.npy")), expected["y"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("x.npy", "input 'shift' is missing"),
        ("x.npy x.npy", "input 'shift' must be float32[2], but is float32[3, 6]"),
        ("x.npy shift.npy x.npy", "got 3 inputs"),
        ("both.safetensors z=x.npy", "there is no input 'z'"),
        ("x.npy shift=3", "must be a tensor"),
        ("x.npy objects.npy", "objects.npy: it holds pickled Python objects"),
        ("x.npy absent.npy", "absent.npy: cannot open the file"),
        ("both.safetensors -o y.npy", "y.npy holds one tensor"),
        ("both.safetensors -o y.txt", "must end in .npy or .safetensors"),
        ("both.safetensors -o absent/y.safetensors", "no such folder"),
    ],
)
def test_mistakes_are_named(archive, arguments, message):
    assert message in primref("run", archive, *arguments.split(), status=2)


def test_profile_and_explain(archive):
    text = primref("run", archive, "both.safetensors", "--explain", "--profile")
    events = json.loads(Path("model.trace.json").read_text())["traceEvents"]
    assert "rows: 3" in text and f"{len(events)} kernels on backend onednn" in text
    assert any("aten::linear" in event["args"]["ops"] for event in events)
    assert all(event["ph"] == "X" and event["dur"] > 0 for event in events)


def test_inspect(archive):
    text = primref("inspect", archive, "--weights", "--verify")
    for part in (
        "shift: float32[2]",
        "<= 9",
        "1  aten::linear",
        "parameters: 8 elements",
        "weight: float32[2, 3]",
        "inputs [float32[4, 6], float32[2]]",
        "of workspace",
    ):
        assert part in text


def test_inspect_finds_a_damaged_weight(model, archive):
    weight = model.weight.numpy().tobytes()
    Path("damaged.pt2").write_bytes(archive.read_bytes().replace(weight, weight[::-1]))
    assert "weight 'weight'" in primref("inspect", "damaged.pt2", "--verify", status=2)


def test_the_generation_example(path):
    class NextToken(nn.Embedding):
        def forward(self, ids):
            return super().forward(ids).cumsum(1).sin()[:, -1]

    model, tokens = NextToken(30, 30), [4, 7]
    save(path, model, (torch.tensor([tokens]),), dynamic_shapes=({1: Dim.DYNAMIC},))
    for _ in range(5):
        tokens.append(int(model(torch.tensor([tokens])).argmax()))
    generate = Path(shutil.which("primref")).parent.parent / "examples/generate"
    printed = subprocess.check_output([generate, path, "5", "4", "7"])
    assert list(map(int, printed.split())) == tokens[2:]
