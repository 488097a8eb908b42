import json
import os
import re
import subprocess
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

import primref.torch
import primref.validate
from primref.torch import Claims, check, cross_check, replay

aten = torch.ops.aten
F32 = [torch.float32]


def faults(report):
    return {failure.fault for failure in report.failures}


@pytest.mark.parametrize(
    "op",
    [aten.add.Tensor, aten.mm, aten._softmax, aten.sum.dim_IntList, aten.t_, aten.sort.values],
    ids=str,
)
def test_right_eager_kernels_pass_in_every_dtype(op):
    report = check(op, cases=30)
    assert report.ok, report


# Faults of PyTorch 2.14.1, which docs/differences-from-eager.md reproduces without primref.
@pytest.mark.parametrize(
    ("op", "fault", "condition"),
    [
        (aten.tril.out, "out-of-bounds", "out is permuted"),
        (aten.narrow_copy.out, "values", "only when out is"),
        (aten._scaled_dot_product_flash_attention_for_cpu, "values", "only when"),
        (aten.native_group_norm, "values", "only when input is"),
    ],
    ids=str,
)
def test_finds_known_eager_faults(op, fault, condition):
    report = check(op, dtypes=F32, cases=40 if "attention" in str(op) else 512)
    assert fault in faults(report), report
    assert condition in str(report)


def drops_nan(x):
    return torch.relu(x).nan_to_num(0, float("inf"))


def test_a_failure_is_saved_and_replayed(tmp_path):
    report = check(aten.relu, drops_nan, F32)
    assert not report.ok
    assert "got 0, expected nan" in report.failures[0].message.replace("-nan", "nan")
    [path] = report.save_cases(tmp_path, "pytest")
    assert not replay(path, drops_nan).ok
    [test] = tmp_path.glob("test_*.py")
    names = {}
    exec(test.read_text(), names)
    names["test_relu_values"]()  # PyTorch's own relu passes.
    assert not eval(report.failures[0].repeat, globals(), {"kernel": drops_nan}).ok


def test_claims_leave_cases_out():
    report = check(aten.relu, drops_nan, F32, claims=Claims(special_values=False), cases=100)
    assert report.ok, report
    assert "NaN" in report.left_out[0]


def test_a_crash_is_a_failure():
    report = check(aten.neg, lambda x: os.abort() if x.dim() < 2 else -x, F32, cases=12)
    assert faults(report) == {"crash"}
    assert report.results[0].failed < report.checked


def test_declining_everything_fails():
    def idle(x):
        raise NotImplementedError("not yet")

    assert not check(aten.neg, idle, F32, cases=5).ok


def test_ctrl_c_is_not_taken_for_a_refusal():
    def interrupted(x):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        check(aten.neg, interrupted, F32, isolate=False)


def test_an_op_without_a_ref_or_an_overload_is_refused():
    with pytest.raises(NotImplementedError, match="_cudnn_rnn"):
        check(aten._cudnn_rnn.default)
    with pytest.raises(TypeError, match="expected an op"):
        check(torch.relu)


def test_any_dlpack_array():
    def run(kernel):
        return primref.validate.check(
            "maximum",
            lambda a, b: np.array(kernel(a, b)),
            [np.float32],
            from_dlpack=np.from_dlpack,
            claims=Claims(dtypes=[np.float32], eager_strides=False),
            cases=100,
        )

    assert run(np.maximum).ok
    assert faults(run(np.fmax)) == {"values"}


def train_one_step():
    torch.manual_seed(0)
    nn = torch.nn
    model = nn.Sequential(
        *(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(2)),
        *(nn.TransformerEncoderLayer(16, 2, 32, batch_first=True), nn.Flatten(), nn.Linear(64, 5)),
    )
    loss = nn.functional.cross_entropy(model(torch.randn(2, 3, 10, 10)), torch.tensor([1, 4]))
    loss.backward()
    torch.optim.Adam(model.parameters()).step()


def test_cross_check_is_quiet_on_a_right_program():
    with cross_check() as report:
        train_one_step()
    assert report.ok, report
    judged = {result.op for result in report.results if result.checked}
    assert {"aten::convolution_backward", "aten::native_batch_norm", "aten::addcdiv_"} <= judged


def test_cross_check_names_the_line_of_a_planted_fault(tmp_path):
    class SloppyTanh(TorchDispatchMode):
        def __torch_dispatch__(self, op, types, args=(), kwargs=None):
            result = op(*args, **(kwargs or {}))
            return result * 1.00001 if op is aten.tanh.default else result

    with SloppyTanh(), cross_check(save=tmp_path) as report:
        torch.linspace(-2, 2, 9).exp().tanh().sum()
    [failure] = report.failures
    path, _, line = failure.conditions[0].removeprefix("at ").rpartition(":")
    with open(path) as source:
        assert ".tanh()" in source.readlines()[int(line) - 1]
    [case] = tmp_path.iterdir()
    assert replay(case).ok
    assert not replay(case, lambda x: x.tanh() * 1.00001).ok


def test_the_examples_in_the_guide_run():
    guide = (Path(__file__).parents[2] / "docs/checking-kernels.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", guide, re.DOTALL)
    assert len(examples) == 2
    for example in examples:
        exec(example, {})


def primref_command(*words):
    return subprocess.run(["primref", *map(str, words)], capture_output=True, text=True)


def test_command_line_shards_merge_into_reports(tmp_path):
    parts = [tmp_path / "1.json", tmp_path / "2.json"]
    for i, part in enumerate(parts, 1):
        words = ["exp", "mm", "--dtype", "float32", "--cases", 9, "--shard", f"{i}/2"]
        assert primref_command("check", *words, "--json", part).returncode == 0
    junit, html = tmp_path / "r.xml", tmp_path / "r.html"
    merged = primref_command("merge", *parts, "--junit", junit, "--html", html)
    assert merged.returncode == 0, merged.stderr
    results = sum(len(json.loads(part.read_text())["results"]) for part in parts)
    assert len(ElementTree.parse(junit).findall(".//testcase")) == results
    assert "aten::mm.out" in html.read_text()


def test_command_line_replays_a_case(tmp_path):
    [path] = check(aten.relu, drops_nan, F32, cases=30).save_cases(tmp_path)
    assert "OK: onednn on 1 case" in primref_command("replay", path).stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["check", "nag"], "no op or family is called 'nag'"),
        (["check", "neg", "--shard", "0/2"], "from 1 to N"),
        (["check", "neg", "--dtype", "float"], "no dtype 'float'"),
        (["check", "neg", "--html", "missing/r.html"], "there is no folder"),
        (["replay", __file__], "not valid JSON"),
    ],
)
def test_command_line_names_the_cause(words, cause):
    run = primref_command(*words)
    assert run.returncode == 2
    assert cause in run.stderr
