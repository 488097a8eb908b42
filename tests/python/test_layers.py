"""Recurrent, fused and reparametrised layers, which OpInfo lacks, agree with eager."""

import itertools

import pytest
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import primref.torch

aten = torch.ops.aten


def assert_agrees(op, *args, **kwargs):
    actual, expected = primref.torch.call(op, *args, **kwargs), op(*args, **kwargs)
    for got, want in zip(tree_leaves(actual), tree_leaves(expected), strict=True):
        torch.testing.assert_close(got, want, equal_nan=True)
        if want is not None and 1 not in want.shape:
            assert got.stride() == want.stride()
    return expected


class Compared(TorchDispatchMode):
    """Compares each call of the named ops, of which there must be at least one."""

    def __init__(self, *names):
        super().__init__()
        self.names, self.seen = set(names), set()

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        if op.overloadpacket.__name__ not in self.names:
            return op(*args, **(kwargs or {}))
        self.seen.add(op.overloadpacket.__name__)
        return assert_agrees(op, *args, **(kwargs or {}))

    def __exit__(self, kind, *details):
        super().__exit__(kind, *details)
        assert kind or self.seen == self.names


@pytest.fixture(autouse=True)
def seeded_inference():
    torch.manual_seed(0)
    with torch.inference_mode():  # Composite ops then reach the mode whole.
        yield


def randn(*sizes):
    return torch.randn(sizes, dtype=torch.float64)


@pytest.mark.parametrize(
    ("name", "network", "options"),
    [
        ("lstm", nn.LSTM, {}),
        ("lstm", nn.LSTM, {"proj_size": 2}),
        ("gru", nn.GRU, {}),
        ("rnn_tanh", nn.RNN, {}),
        ("rnn_relu", nn.RNN, {"nonlinearity": "relu"}),
    ],
)
@pytest.mark.parametrize("elaborate", [False, True])
def test_recurrent_networks(name, network, options, elaborate):
    extras = {"num_layers": 2, "bidirectional": True, "batch_first": True} if elaborate else {}
    model = network(5, 3, bias=elaborate, dtype=torch.float64, **options, **extras)
    with Compared(name, "_pack_padded_sequence", "_pad_packed_sequence"):
        _, state = model(randn(4, 4, 5))
        packed = pack_padded_sequence(randn(4, 4, 5), [4, 2, 2, 1], batch_first=elaborate)
        pad_packed_sequence(model(packed, state)[0], elaborate, padding_value=7, total_length=5)


@pytest.mark.parametrize(
    ("name", "cell"),
    [("lstm_cell", nn.LSTMCell), ("gru_cell", nn.GRUCell), ("rnn_tanh_cell", nn.RNNCell)],
)
def test_recurrent_cells(name, cell):
    model = cell(5, 3, dtype=torch.float64)
    with Compared(name):
        model(randn(2, 5), model(randn(2, 5)))


def test_a_gru_cell_keeps_the_layout_of_its_state():
    arguments = randn(2, 5), randn(3, 2).t(), randn(9, 5), randn(9, 3)
    assert assert_agrees(aten.gru_cell.default, *arguments).stride() == (1, 2)


def test_packing_backward():
    op = aten._pack_padded_sequence_backward.default
    assert_agrees(op, randn(5, 4), [2, 3, 4], torch.tensor([2, 2, 1]), True)


@pytest.mark.parametrize("dim", [0, 1, 2, -1])
def test_weight_norm(dim):
    v = randn(2, 3, 4)
    g = torch.rand_like(assert_agrees(aten.norm_except_dim.default, v, 2, dim))
    assert_agrees(aten._weight_norm.default, v, g, dim)
    if dim in (0, 2):
        _, norms = assert_agrees(aten._weight_norm_interface.default, v, g, dim)
        for op in aten._weight_norm_interface_backward, aten._weight_norm_differentiable_backward:
            assert_agrees(op.default, torch.ones_like(v), v, g, norms, dim)


MASKS = [
    (None, None),
    (torch.ones(3, 3, dtype=torch.bool).triu(1), 0),
    (torch.tensor([[False, False, True], [False, True, False]]), 1),
]


@pytest.mark.parametrize(("mask", "mask_type"), MASKS)
def test_fused_transformer_layers(mask, mask_type):
    x = randn(2, 3, 8)
    attention = (8, 2, randn(24, 8), randn(24), randn(8, 8), randn(8))
    norms = [randn(8) for _ in range(4)]
    dense = (randn(5, 8), randn(5), randn(8, 5), randn(8))
    for flags in itertools.product([False, True], repeat=2):
        op = aten._native_multi_head_attention.default
        assert_agrees(op, x, randn(2, 3, 8), randn(2, 3, 8), *attention, mask, *flags, mask_type)
        op = aten._transformer_encoder_layer_fwd.default
        assert_agrees(op, x, *attention, *flags, 1e-5, *norms, *dense, mask, mask_type)


def test_parts_of_fused_attention():
    assert_agrees(aten._transform_bias_rescale_qkv.default, randn(2, 3, 12), randn(12), 2)
    mask = torch.tensor([[False, True, False], [True, True, True]])
    output = assert_agrees(aten._masked_softmax.default, randn(2, 3), mask, 1, 2)
    assert_agrees(aten._masked_softmax_backward.default, randn(2, 3), output, mask, 1)


def test_matrix_exp_backward():
    a, grad = torch.randn(2, 2, 3, 3, dtype=torch.complex128)
    assert_agrees(aten.matrix_exp_backward.default, a, grad)
