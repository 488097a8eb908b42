"""Reductions and scatters that PyTorch's OpInfo samples never reach, against eager."""

import pytest
import torch

import primref.torch

aten = torch.ops.aten
torch.manual_seed(0)
X, GRAD = torch.randn(2, 4, 5, dtype=torch.float64)
MASK = X > 0
ROWS = torch.tensor([2, 0, 2])
INDEX = torch.randint(4, (4, 5))
WITH_ZEROS = X * (INDEX > 1)
WAVES = torch.complex(torch.randn(3, 37), 9 * torch.randn(3, 37)).to(torch.complex128)
POINTS = torch.tensor([0, 1, 1.5, 4, 4.25], dtype=torch.float64)

CASES = [
    (aten.cumprod_backward.default, (GRAD, WITH_ZEROS, 1, WITH_ZEROS.cumprod(1)), {}),
    (aten.cummaxmin_backward.default, (GRAD, X, X.cummax(0).indices, 0), {}),
    (aten.gather_backward.default, (GRAD, X, 0, INDEX, False), {}),
    (aten.index_select_backward.default, (GRAD[:3], [4, 5], 0, ROWS), {}),
    (aten.value_selecting_reduction_backward.default, (GRAD[0], 0, INDEX[0], [4, 5], False), {}),
    (aten.masked_select_backward.default, (GRAD[MASK], X, MASK), {}),
    (aten.masked_scatter_backward.default, (GRAD, MASK, [3, 7]), {}),
    (aten.embedding_backward.default, (GRAD[:3], ROWS, 4, 0, True, False), {}),
    (aten._unsafe_index_put.default, (X, [ROWS], GRAD[:3], True), {}),
    (aten._index_put_impl.default, (X, [MASK], GRAD[MASK]), {}),
    (aten.nonzero_numpy.default, (MASK,), {}),
    (aten._aminmax.dim, (X, 1), {}),
    (aten.logcumsumexp.default, (WAVES, 1), {}),
    (aten.gradient.tensorarray, (X,), {"spacing": [POINTS], "dim": [1], "edge_order": 2}),
    (aten.gradient.array, (X,), {"dim": [1, 0], "edge_order": 2}),
    (aten.isin.Tensor_Scalar, (INDEX, 2), {"invert": True}),
    (aten.isin.Scalar_Tensor, (2, INDEX), {}),
    (aten.searchsorted.Scalar, (POINTS, 1.5), {"right": True}),
    (aten.bucketize.Scalar, (2, POINTS), {}),
    (aten.unique_dim_consecutive.default, (INDEX[ROWS.sort().values], 0, True, True), {}),
    (aten.histogramdd.int_bins, (X, 2), {}),
]


@pytest.mark.parametrize(("op", "args", "kwargs"), CASES, ids=[str(case[0]) for case in CASES])
def test_agrees_with_eager(op, args, kwargs):
    torch.testing.assert_close(primref.torch.call(op, *args, **kwargs), op(*args, **kwargs))
