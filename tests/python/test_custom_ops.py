"""Ops registered from Python."""

import numpy as np
import pytest
import torch

import primref
import primref.torch
import primref.validate
from primref import Tensor, call

X = np.array([[1, -2], [3, -4]], dtype=np.float32)


def test_a_ref_runs_decomposes_and_has_symbolic_shapes():
    def doubled_rows(x, *, scale):
        return call("aten::reshape", call("aten::cat", [x, 1 - x * scale]), [x.shape[0] * 2, -1])

    with primref.register_ref("foo::f(Tensor x, *, float scale=2.) -> Tensor", doubled_rows):
        np.testing.assert_array_equal(call("foo::f", X), np.concatenate([X, 1 - X * 2]))
        graph = primref.Graph("graph(%x : Float(B, 2)): %y = foo::f(%x) return (%y)")
        graph.infer_shapes()
        assert "%y : Float(2*B, 2) = foo::f(%x, 2.0)" in str(graph)
        assert "foo::f" not in str(graph.decompose())
    with pytest.raises(NotImplementedError):
        call("foo::f", X)


def test_a_branch_on_a_symbol_leaves_the_result_unknown():
    with primref.register_ref("foo::f", lambda x: x if x.shape[0] > 3 else call("aten::sum", x)):
        graph = primref.Graph("graph(%x : Float(B)): %y = foo::f(%x) return (%y)")
        graph.infer_shapes()
        assert "%y : Tensor = foo::f(%x)" in str(graph)


def test_annotations_give_a_schema():
    def f(x: list[Tensor | None], z: list[complex], n: int | None) -> tuple[list[complex], int]:
        return [2 * each for each in z], len(x)

    with primref.register_kernel("foo::f.g", f):
        assert primref.overloads("foo::f") == [
            "foo::f.g(Tensor?[] _0, complex[] _1, int? _2) -> (complex[], int)"
        ]
        assert call("foo::f", [None, X], [1j], None) == ([2j], 2)


@pytest.mark.parametrize("shape_rule", [None, lambda x: x])
def test_a_kernel_sees_data_within_a_ref(shape_rule):
    kernel = primref.register_kernel(
        "foo::sort(Tensor x) -> Tensor", lambda x: np.sort(np.from_dlpack(x)), shape_rule
    )
    with kernel, primref.register_ref("foo::f", lambda x: call("foo::sort", x * 2) + 1):
        for x in X, -X:
            np.testing.assert_array_equal(call("foo::f", x), np.sort(x * 2) + 1)


def test_mistakes_are_named():
    with pytest.raises(TypeError, match="the schema has 2 arguments"):
        primref.register_ref("foo::f(Tensor x, int y) -> Tensor", lambda x: x)
    with (
        primref.register_ref("foo::f(Tensor x) -> Tensor", lambda x: "text"),
        pytest.raises(RuntimeError, match="result 0 must be Tensor"),
    ):
        call("foo::f", X)
    with primref.register_kernel("foo::f", lambda x: {}["key"]), pytest.raises(KeyError):
        call("foo::f", X)


def test_dropping_the_handle_unregisters():
    handle = primref.register_ref("foo::f", lambda x: x)
    assert len(primref.overloads("foo::f")) == 1
    del handle
    assert primref.overloads("foo::f") == []


def test_a_torch_library_op_is_checked_against_its_own_ref():
    @torch.library.custom_op("demo::gate", mutates_args=())
    def gate(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        return x.relu() * y

    op, claims = torch.ops.demo.gate.default, primref.torch.Claims(refuses_invalid_calls=False)
    with primref.register_ref("demo::gate", lambda x, y: primref.call("aten::relu", x) * y):
        assert primref.torch.check(op, dtypes="float32", claims=claims).ok
        drops_nan = primref.torch.check(op, lambda x, y: x.where(x > 0, 0) * y, "float32")
        assert "values" in [failure.fault for failure in drops_nan.failures]


def test_a_draw_ends_with_its_rule():
    kept = []

    def rule(draw):
        kept.append(draw)
        return [draw.tensor(draw.shape(), lowest=0)]

    with primref.register_ref("demo::same", lambda x: x * 1, inputs=rule, dtypes="float32"):
        primref.validate.check("demo::same", lambda x: x, cases=2, isolate=False, shrink=False)
    with pytest.raises(RuntimeError, match="only works while its input rule runs"):
        kept[0].size()
