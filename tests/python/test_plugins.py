"""Plug-ins as their authors meet them: built outside the checkout, and going wrong."""

import re

import numpy as np
import pytest
import torch
from building import BUILD, FAULTY, PLAIN_C, SOURCE, build_with_meson, run
from exporting import save
from small_models import assert_runs_strictly, bert, resnet

import primref.torch


@pytest.fixture(scope="module")
def plain_c(installed, tmp_path_factory):
    project = SOURCE / "examples/backends/plain_c"
    return build_with_meson(project, tmp_path_factory.mktemp("plain"), installed) / "libplain_c.so"


@pytest.mark.parametrize("make", [bert, resnet])
def test_the_plain_c_example_runs_models_in_strict_mode(make, plain_c, tmp_path_factory):
    assert_runs_strictly(make, plain_c, tmp_path_factory.getbasetemp())


def test_a_plugin_links_nothing_of_primref(plain_c):
    assert "primref" not in run("nm", "--dynamic", "--undefined-only", plain_c)


@pytest.fixture(scope="module")
def run_exp(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exp")
    save(folder / "exp.pt2", lambda x: x.exp() + x, (torch.ones(2, 3),))
    np.save(folder / "x.npy", np.ones((2, 3), np.float32))
    return ["primref", "run", folder / "exp.pt2", folder / "x.npy", "--backend"]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("abi", "built for plug-in ABI 2, but this primref has ABI 1"),
        ("entry", "must have name, find_kernel and run"),
        ("error", "for aten::exp: the kernel of backend faulty gave error code 1: out of memory"),
        ("crash", "crashed with SIGSEGV in exp(float32[2, 3]) -> float32[2, 3] for aten::exp"),
        ("shape", "for aten::exp: the kernel changed its output's shape"),
        ("missing", "backend faulty has no kernel for prims [exp]"),
    ],
)
def test_a_fault_gets_a_clear_message(fault, message, run_exp):
    assert message in run(*run_exp, FAULTY, "--strict", status=2, FAULT=fault, FAULTY_OP="exp")


def test_files_that_are_no_plugins_are_refused(run_exp):
    assert f"cannot load backend {run_exp[3]}" in run(*run_exp, run_exp[3], status=2)
    assert "does not export primref_backend" in run(*run_exp, BUILD / "libprimref.so", status=2)


def test_explain_shows_the_fallback(run_exp):
    shown = run(*run_exp, FAULTY, "--explain", FAULT="missing", FAULTY_OP="exp")
    assert re.search(r"interpreter +float32\[2, 3\] +exp", shown)
    assert re.search(r"faulty +float32\[2, 3\] +add", shown)


def test_use_backend_runs_eager_code_for_its_block():
    x = torch.tensor([1j])
    with primref.torch.use_backend(PLAIN_C, strict=True):
        assert (-x.imag).tolist() == [-1]
        assert primref.torch.call(torch.ops.aten.neg.default, x.imag).tolist() == [-1]
        with pytest.raises(NotImplementedError, match="backend plain_c has no kernel"):
            x.neg()
    assert x.neg().tolist() == primref.torch.call(torch.ops.aten.neg.default, x).tolist() == [-1j]


def train(wrap=lambda model: model):
    """The losses of a few steps."""
    model = torch.nn.Sequential(torch.nn.Linear(4, 8), torch.nn.Tanh(), torch.nn.Linear(8, 3))
    for parameter in model.parameters():
        parameter.data = torch.arange(float(parameter.numel())).sin().view_as(parameter)
    optimiser, forward = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9), wrap(model)
    x, labels = torch.arange(20.0).view(5, 4).cos(), torch.tensor([0, 2, 1, 1, 0])
    losses = []
    for _ in range(3):
        optimiser.zero_grad()
        loss = torch.nn.functional.cross_entropy(forward(x), labels)
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    return losses


def test_a_plugin_trains_a_model_eagerly_and_compiled():
    expected = pytest.approx(train(), rel=1e-5)
    with primref.torch.use_backend(PLAIN_C):
        eager = train()
    assert eager == expected
    options = {"backend": PLAIN_C, "strict": True}
    assert train(lambda model: torch.compile(model, backend="primref", options=options)) == expected
