"""Reproduces, with PyTorch alone, the faults of its kernels that the validator found.

When one of these fails, PyTorch has mended it: take it out of docs/differences-from-eager.md and
tools/eager-baseline.txt.
"""

import faulthandler
import os

import pytest
import torch

aten = torch.ops.aten
MATRIX = torch.arange(1.0, 13).view(4, 3)
IMAGE = torch.arange(1.0, 65).view(1, 4, 4, 4)
F32 = torch.float32

WRITERS = {
    "narrow_copy": ((2, 3), lambda out: aten.narrow_copy.out(MATRIX, 0, 0, 2, out=out)),
    "_log_softmax": ((4, 3), lambda out: aten._log_softmax.out(MATRIX, -1, False, out=out)),
    "_softmax_backward_data": (
        (4, 3),
        lambda out: aten._softmax_backward_data.out(MATRIX, MATRIX, -1, F32, grad_input=out),
    ),
    "_log_softmax_backward_data": (
        (4, 3),
        lambda out: aten._log_softmax_backward_data.out(MATRIX, MATRIX, -1, F32, out=out),
    ),
    "adaptive_avg_pool3d": (
        (1, 2, 2, 2),
        lambda out: aten.adaptive_avg_pool3d.out(IMAGE, [2] * 3, out=out),
    ),
    "avg_pool3d_backward": (
        (1, 4, 4, 4),
        lambda out: aten.avg_pool3d_backward.grad_input(
            torch.ones(1, 2, 2, 2),
            IMAGE,
            [2] * 3,
            [2] * 3,
            [0] * 3,
            False,
            True,
            None,
            grad_input=out,
        ),
    ),
    "fractional_max_pool2d": (
        (1, 4, 2, 2),
        lambda out: aten.fractional_max_pool2d.output(
            IMAGE, [2, 2], [2, 2], torch.zeros(1, 4, 2), output=out, indices=out.long()
        ),
    ),
    "im2col": (
        (1, 16, 4),
        lambda out: aten.im2col.out(IMAGE, [2, 2], [1, 1], [0, 0], [2, 2], out=out),
    ),
    "slow_conv_transpose2d": (
        (1, 1, 4, 4),
        lambda out: aten.slow_conv_transpose2d.out(IMAGE, torch.ones(4, 1, 1, 1), [1, 1], out=out),
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_writes_into_the_gaps_of_a_sliced_out(name):
    shape, write = WRITERS[name]
    memory = torch.zeros(*shape, 2)
    write(memory[..., 0])
    assert memory[..., 1].any()


def test_i0_overflows_early():
    assert torch.i0(torch.tensor(90.0)).isinf()
    assert torch.i0(torch.tensor(90.0).double()) < torch.finfo(F32).max


def test_ndtr_cancels_in_the_tail():
    assert torch.special.ndtr(torch.tensor(-6.0)) == 0


def test_dropout_of_nothing_has_a_float_mask():
    assert torch.native_dropout(torch.empty(0), 0.5, True)[1].dtype == F32


def test_embedding_bag_ignores_the_stride_of_indices():
    zeros = torch.tensor([0, 1, 0, 1])[::2]
    assert aten._embedding_bag(torch.eye(2), zeros, torch.tensor([0]))[0].tolist() == [[1, 1]]


def test_batch_norm_takes_statistics_of_another_length():
    arguments = (None, None, torch.zeros(3), torch.ones(4), False, 0.1, 1e-5)
    assert aten.native_batch_norm(torch.ones(2, 3), *arguments)[0].shape == (2, 3)


def test_the_last_element_is_treated_differently():
    shrunk = torch.nn.functional.softshrink(torch.full((65,), -0.25))
    assert shrunk.signbit().unique().numel() == 2
    gradient = aten.hardtanh_backward(torch.ones(65), torch.full((65,), torch.nan), 0, 1)
    assert gradient.unique().tolist() == [0, 1]


def test_isin_refuses_a_transposed_set():
    with pytest.raises(RuntimeError, match="view size"):
        torch.isin(torch.arange(48), torch.arange(12).view(3, 4).t())


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_pdist_backward_of_no_rows_crashes():
    if (child := os.fork()) == 0:
        faulthandler.disable()
        try:
            aten._pdist_backward(torch.empty(0), torch.empty(0, 16), 2.0, torch.empty(0))
        finally:
            os._exit(0)
    assert os.WIFSIGNALED(os.waitpid(child, 0)[1])
