"""`primref.load` runs what `torch.export.save` writes, and agrees with eager."""

import math
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from exporting import assert_agrees, load, save, to_torch
from torch import nn
from torch.export import Dim

import primref

both_forms = pytest.mark.parametrize("decompose", [False, True])


class Stateful(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.Linear(4, 4)
        self.second = nn.Linear(4, 4)
        self.second.weight = self.first.weight
        self.norm = nn.BatchNorm1d(4)
        self.register_buffer("calls", torch.zeros(2), persistent=False)
        self.scale = torch.tensor([1.0, 2.0, -math.inf, 4.0])[1:2]

    def forward(self, x):
        self.calls[1:].add_(1)
        with torch.no_grad():
            y = self.norm(self.second(self.first(x))) * self.scale
        return y + self.calls[1], self.norm.running_mean * 1


@both_forms
def test_buffers_keep_their_updates_between_calls_but_not_in_the_file(path, decompose):
    model = Stateful()
    program = load(path, model, (torch.randn(3, 4),), decompose=decompose)
    saved = path.read_bytes()
    for _ in range(3):
        assert_agrees(program, model, torch.randn(3, 4))
    assert path.read_bytes() == saved


@both_forms
@pytest.mark.parametrize("transposed", [False, True])
def test_an_input_is_updated_in_place(path, decompose, transposed):
    program = load(
        path, lambda x: x.view(-1).mul_(2).sum(), (torch.ones(2, 2),), decompose=decompose
    )
    x = torch.arange(4.0).view(2, 2)
    for total in (12, 24):
        assert to_torch(program(x.t() if transposed else x)) == total
    assert x.tolist() == [[0, 4], [8, 12]]


def nested(x, batch, *, scale, flip=False):
    low, high = (x * batch["a"] + batch["b"][1]).split(2)
    return {"parts": [low, high * scale], "extra": (None, 3, batch["b"][0].max(0)[1])}


def test_nested_and_named_arguments(path):
    x, batch = torch.randn(4), {"a": torch.randn(4), "b": [torch.randn(3), torch.randn(1)]}
    program = load(path, nested, (x, batch), {"scale": x[:2].clone(), "flip": False})
    assert program.input_names == ["x", "batch.a", "batch.b.0", "batch.b.1", "scale"]
    assert program.output_names == ["parts.0", "parts.1", "extra.0", "extra.1", "extra.2"]
    assert_agrees(program, nested, x, dict(reversed(batch.items())), scale=x[2:], flip=False)
    assert_agrees(program, nested, scale=x[2:], batch=batch, x=x)
    with pytest.raises(RuntimeError, match="fixed argument 'flip' at"):
        program(x, batch, scale=x[2:], flip=True)
    with pytest.raises(TypeError, match="'scale' is missing"):
        program(x, batch)
    with pytest.raises(TypeError, match="'batch' must have just the keys"):
        program(x, {"a": x}, scale=x[2:])
    with pytest.raises(TypeError, match="'x' must be a DLPack tensor, but is of type list"):
        program([1.0], batch, scale=x[2:])


def sized(x, y):
    n = x.shape[0]
    return x.reshape(n * 2, 2) / n**0.5 + y.repeat(n // 2 + 1).sum(), n + 1


@both_forms
def test_dynamic_sizes(path, decompose):
    n = Dim("n", min=3, max=50)
    example = (torch.randn(4, 4), torch.randn(9))
    program = load(
        path, sized, example, dynamic_shapes=({0: n}, {0: 2 * n + 1}), decompose=decompose
    )
    for size in (3, 7, 50, 7):
        assert_agrees(program, sized, torch.randn(size, 4), torch.randn(2 * size + 1))
    for x, y, message in [
        (torch.ones(51, 4), torch.ones(103), r"size 0 of input 'x' gives s\d+ = 51, .* at most 50"),
        (torch.ones(2, 4), torch.ones(5), "at least 3"),
        (torch.ones(4, 4), torch.ones(8), r"size 0 of input 'y' is 8, .* = 4 from size 0 of"),
        (torch.ones(4, 5), torch.ones(9), r"'x' must be float32\[s\d+, 4\], but is float32\[4, 5"),
        (torch.ones(4, 4), torch.ones(9).double(), "but is float64"),
    ]:
        with pytest.raises(RuntimeError, match=message):
            program(x, y)


def test_a_branch_that_export_took_is_guarded(path):
    def model(x):
        return x + 1 if x.shape[0] % 3 == 0 else x - 1

    program = load(path, model, (torch.ones(6),), dynamic_shapes=({0: Dim.AUTO},))
    assert_agrees(program, model, torch.ones(9))
    with pytest.raises(RuntimeError, match="% 3|Mod"):
        program(torch.ones(7))


def test_an_integer_input(path):
    def model(x, count):
        return x.repeat(count)

    program = load(path, model, (torch.ones(2), 3), dynamic_shapes=(None, Dim.DYNAMIC))
    assert_agrees(program, model, torch.randn(2), 5)
    with pytest.raises(RuntimeError, match="'count' must be an integer"):
        program(torch.ones(2), 2.5)


def data_dependent(x, count):
    n = count.item()
    torch._check(n >= 1)
    torch._assert_async((x < 100).all(), "x is too large")
    y = torch.cond(x.sum() > 0, lambda a: a + 1, lambda a: a * 2, (x,))
    return y[x > 0], torch.ones(n)


@both_forms
def test_conditions_assertions_and_sizes_that_depend_on_data(path, decompose):
    x = torch.tensor([1.0, -2.0, 3.0])
    program = load(path, data_dependent, (x, torch.tensor(2)), decompose=decompose)
    assert_agrees(program, data_dependent, x, torch.tensor(2))
    assert_agrees(program, data_dependent, -x, torch.tensor(4))
    with pytest.raises(RuntimeError, match="u0 >= 1"):
        program(x, torch.tensor(0))
    with pytest.raises(RuntimeError, match="x is too large"):
        program(x * 100, torch.tensor(1))


def test_weights_buffers_and_views_cross_a_data_dependent_op(path):
    class Routed(Stateful):
        def forward(self, x):
            row = self.calls[1:]
            y = self.first(x)
            y = torch.cond(x[0, 0] > 0, lambda a: self.second(a), lambda a: -a, (y,))
            row.add_(y[x > 0].sum())
            return y + self.calls[1], self.first.bias.detach()

    model, x = Routed().requires_grad_(False), torch.randn(3, 4)
    program = load(path, model, (x,))
    for data in (x, -x, x.t().contiguous().t(), -x):
        assert_agrees(program, model, data)
    assert "aten::linear" in program.explain(x)


def test_autocast(path):
    def model(x, w):
        with torch.autocast("cpu", dtype=torch.bfloat16):
            low = torch.relu(x @ w) @ w
            with torch.autocast("cpu", enabled=False):
                full = x @ w
            return low, full, nn.functional.mse_loss(low, full), low + x

    inputs = (torch.randint(9, (3, 4)) / 8, torch.randint(9, (4, 4)) / 4)
    assert_agrees(load(path, model, inputs), model, *inputs)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.complex64])
def test_weights_of_other_dtypes(path, dtype):
    model, x = nn.Linear(4, 3, dtype=dtype), torch.randn(2, 4, dtype=dtype)
    assert_agrees(load(path, model, (x,)), model, x)


def test_results_belong_to_the_caller(path):
    class Model(nn.Linear):
        def forward(self, x):
            return x + self.bias, self.bias.detach()

    model, x = Model(2, 2), torch.ones(2)
    program = load(path, model, (x,))
    for _ in range(3):
        for result in to_torch(program(x)):
            result.fill_(7)
        assert_agrees(program, model, x)


def test_a_view_keeps_its_input_alive_and_read_only(path):
    program = load(path, lambda x: x[1:], (torch.ones(1000),))
    view = program(np.arange(1000, dtype=np.float32))
    del program
    assert view.shape == (999,) and view.dtype == "float32"
    np.testing.assert_array_equal(np.asarray(view), np.arange(1, 1000))
    frozen = np.broadcast_to(np.ones(1000, np.float32), (1000,))
    assert not np.from_dlpack(primref.load(path)(frozen)).flags.writeable


def test_what_dlpack_would_get_wrong_is_refused(path):
    program = load(path, lambda x: x.add_(1), (torch.ones(2),))
    with pytest.raises(RuntimeError, match="resolve_neg"):
        program(torch.ones(2, dtype=torch.complex64).conj().imag)
    with pytest.raises(RuntimeError, match="read-only"):
        program(np.broadcast_to(np.ones(2, np.float32), (2,)))


def test_threads_call_one_program_with_changing_shapes(path):
    program = load(path, lambda x: x * 2, (torch.ones(3),), dynamic_shapes=({0: Dim.DYNAMIC},))

    def agrees(step):
        x = torch.full((1 + step % 3 * 30000,), float(step))
        return torch.equal(to_torch(program(x)), x * 2)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(agrees, range(100)))


def test_all_unsupported_ops_are_listed_before_anything_runs(path):
    library = torch.library.Library("absent", "DEF")
    for name in ("one", "two"):
        library.define(f"{name}(Tensor x) -> Tensor")
        library.impl(name, torch.clone, "CompositeExplicitAutograd")
    with pytest.raises(NotImplementedError, match="absent::one, absent::two"):
        load(path, lambda x: torch.ops.absent.one(torch.ops.absent.two(x)), (torch.ones(1),))


def test_torch_is_not_imported(path):
    save(path, lambda x: x + 1, (torch.ones(2),))
    script = (
        "import sys, numpy, primref\n"
        "print(numpy.from_dlpack(primref.load(sys.argv[1])(numpy.ones(2, 'f4'))))\n"
        "print('torch' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", script, path], text=True)
    assert output == "[2. 2.]\nFalse\n"


def test_a_program_that_freezes_its_objects_ends_quietly(path):
    save(path, lambda x: x + 1, (torch.ones(2),))
    script = (
        "import gc, sys, primref\n"
        "cycle = [primref.load(sys.argv[1])]\n"
        "cycle.append(cycle)\n"
        "gc.freeze()"
    )
    ended = subprocess.run([sys.executable, "-c", script, path], capture_output=True, check=True)
    assert ended.stderr == b""
