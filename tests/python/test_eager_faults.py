"""Reproduces, with PyTorch alone, the faults of its kernels that the validator found.

When one of these fails, PyTorch has mended it: take it out of docs/eager-faults.md and
tools/eager/baseline.txt.
"""

import faulthandler
import math
import os
import signal

import pytest
import torch
import torch.nn.functional as F
from torch import tensor

aten = torch.ops.aten
MATRIX = torch.arange(1.0, 13).view(4, 3)
IMAGE = torch.arange(1.0, 65).view(1, 4, 4, 4)
F32, F64, INT8 = torch.float32, torch.float64, torch.int8
NAN, INF = math.nan, math.inf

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


def resampled(values, height, **options):
    image = values.view(1, 1, -1, 1).repeat(1, 5, 1, 1)
    return F.interpolate(image, (height, 1), mode="bilinear", **options)[0, 0, -1, 0]


# Each gives what eager computes, and the right value.
WRONG_VALUES = {
    "cdist skips NaN": lambda: (torch.cdist(tensor([[NAN]]), tensor([[3.0]]), INF), NAN),
    "cdist counts NaN as NaN": lambda: (torch.cdist(tensor([[NAN]]), tensor([[3.0]]), 0), 1),
    "_euclidean_dist": lambda: (
        aten._euclidean_dist(tensor([[1e6, 1e6]]), tensor([[1e6 + 3, 1e6 + 4]])),
        5,
    ),
    "bag_size": lambda: (aten._embedding_bag(torch.eye(1), tensor([0]), tensor([0]))[2], 1),
    "_segment_reduce_backward": lambda: (
        aten._segment_reduce_backward(
            tensor([-4.0]), tensor([1.0]), torch.ones(2), "max", lengths=tensor([2])
        ).sum(),
        -4,
    ),
    "antialiased to a width of 1": lambda: (resampled(tensor([-4.0, 0]), 3, antialias=True), 0),
    "uint8 to a width of 1": lambda: (resampled(tensor([0, 100, 200]).byte(), 2), 175),
    "binary_cross_entropy_with_logits": lambda: (
        F.binary_cross_entropy_with_logits(tensor(-40.0), tensor(0.0)),
        math.exp(-40),
    ),
    "cosine_embedding_loss": lambda: (
        F.cosine_embedding_loss(*tensor([[1e-3]] * 2, dtype=F64), tensor(1)),
        1e-12 / (1e-6 + 1e-12),
    ),
    "cov": lambda: (torch.cov(tensor([2**61] * 4)), 0),
    "ihfft2 leaves out alone": lambda: (
        torch.fft.ihfft2(torch.ones(2), dim=[0], out=torch.zeros(2).cfloat())[0].real,
        1,
    ),
    "complex pow": lambda: (torch.pow(tensor(0j), tensor(0j)).real, 1),
    "floor_divide": lambda: (
        torch.floor_divide(tensor([33.5] * 2).bfloat16(), tensor([-0.17578] * 2).bfloat16())[0],
        -191,
    ),
    "gcd": lambda: (torch.gcd(tensor(-15, dtype=INT8), tensor(-128, dtype=INT8)), 1),
    "gradient": lambda: (torch.gradient(tensor([100, -100], dtype=INT8))[0][0], -200),
    "hardsigmoid_backward": lambda: (
        aten.hardsigmoid_backward(tensor(6.0, dtype=F64), tensor(0.0, dtype=F64)),
        1,
    ),
    "igamma": lambda: (torch.igamma(tensor(NAN), tensor(INF)), NAN),
    "index_reduce": lambda: (
        torch.zeros(1, dtype=INT8).index_reduce(
            0, torch.zeros(128).long(), torch.eye(128, dtype=INT8)[0], "mean", include_self=False
        ),
        0,
    ),
    "complex log1p": lambda: (torch.log1p(tensor([-2e-12 + 5e-42j])).real.isfinite(), 1),
    "log_sigmoid_backward": lambda: (
        aten.log_sigmoid_backward(tensor(0.0), tensor(-1.0), tensor(-1.0)),
        0,
    ),
    "polygamma": lambda: (torch.polygamma(1, tensor(-1.0)), INF),
    "soft_margin_loss": lambda: (F.soft_margin_loss(tensor(-1000.0), tensor(1.0)), 1000),
    "airy_ai": lambda: (torch.special.airy_ai(tensor(-1e4)).round(decimals=3), tensor(0.027)),
    "bessel_j0": lambda: (torch.special.bessel_j0(tensor(INF)), 0),
    "modified_bessel_k0": lambda: (
        torch.special.modified_bessel_k0(tensor(5e-324, dtype=F64)).isfinite(),
        1,
    ),
    "zeta": lambda: (torch.special.zeta(tensor(2.3e18), tensor(4.0)), 0),
    "addmv": lambda: (torch.addmv(tensor(1.0), torch.empty(0, 1), torch.ones(1)).numel(), 0),
    "cumprod_backward aliases": lambda: (
        aten.cumprod_backward(x := tensor(1.0), x, 0, x).data_ptr() == x.data_ptr(),
        0,
    ),
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", WRONG_VALUES)
def test_a_wrong_value(name):
    got, right = map(float, WRONG_VALUES[name]())
    assert got != pytest.approx(right, rel=1e-12, abs=0, nan_ok=True)


ONE = torch.ones(1, 1)
REFUSED = {
    "bilinear of no features": lambda: torch.bilinear(torch.ones(0), ONE[0], torch.ones(1, 0, 1)),
    "binary_cross_entropy.out": lambda: aten.binary_cross_entropy.out(
        ONE, ONE, ONE, 1, out=tensor(0.0)
    ),
    "a strided grad_input": lambda: aten.multi_margin_loss_backward.grad_input(
        tensor(1.0), torch.ones(2), tensor(0), 1, 1, None, 0, grad_input=torch.ones(4)[::2]
    ),
    "an out for a result that is None": lambda: aten.native_layer_norm_backward.out(
        ONE,
        ONE,
        [1],
        ONE,
        ONE,
        None,
        None,
        [True, False, False],
        out0=ONE.clone(),
        out1=ONE[0].clone(),
        out2=ONE[0].clone(),
    ),
    "norm with a complex dtype": lambda: aten.norm.ScalarOpt_dim_dtype(
        tensor([1j]), 2, [0], False, dtype=torch.cfloat
    ),
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", REFUSED)
def test_a_valid_call_is_refused(name):
    with pytest.raises(RuntimeError):
        REFUSED[name]()


LOWEST = tensor(-(2**63))
FATAL = {
    "_pdist_backward": lambda: aten._pdist_backward(
        torch.empty(0), torch.empty(0, 16), 2.0, torch.empty(0)
    ),
    "_cummax_helper": lambda: aten._cummax_helper(*torch.empty(3, 0, 1, dtype=torch.long), 1),
    "div": lambda: torch.div(LOWEST, -1, rounding_mode="trunc"),
    "lcm": lambda: torch.lcm(tensor(-(2**31)).int(), tensor(79).int()),
    "rrelu_with_noise.out": lambda: aten.rrelu_with_noise.out(
        tensor(1.0), tensor(0.0), 0, 1, True, out=torch.empty(0)
    ),
    "zeta": lambda: torch.special.zeta(tensor(2.0, dtype=F64), tensor(-1e15 - 0.5, dtype=F64)),
}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", FATAL)
def test_a_valid_call_crashes_or_hangs(name):
    if (child := os.fork()) == 0:
        faulthandler.disable()
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(1)
        try:
            FATAL[name]()
        finally:
            os._exit(0)
    assert os.WIFSIGNALED(os.waitpid(child, 0)[1])
