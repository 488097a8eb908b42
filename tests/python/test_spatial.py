"""Convolution, pooling and resampling against eager, on drawn arguments, some of them invalid."""

import random

import pytest
import torch

import primref.torch

aten = torch.ops.aten
CASES = 40


class Draw(random.Random):
    def ints(self, count, lowest, highest):
        return [self.randint(lowest, highest) for _ in range(count)]

    def flag(self):
        return self.random() < 0.5

    def tensor(self, sizes, dtype=torch.float64):
        """Sometimes with the second dimension innermost."""
        x = torch.randint(256, sizes, dtype=dtype) if dtype == torch.uint8 else torch.randn(sizes)
        x = x.to(dtype)
        return x.movedim(1, -1).contiguous().movedim(-1, 1) if x.ndim > 2 and self.flag() else x

    def image(self, dims, dtype=torch.float64, batch=None):
        channels = self.ints(1 + (self.flag() if batch is None else batch), 1, 4)
        return self.tensor(channels + self.ints(dims, 1, 9), dtype)

    def ties(self, dims):
        """An image with few distinct values, so that the choice among maxima shows."""
        x = self.image(dims).round_()
        x[x == -1] = -torch.inf
        x[x == 2] = torch.nan
        return x

    def window(self, dims):
        return self.ints(dims, 1, 4), self.ints(dims, 1, 3), self.ints(dims, 0, 1)


def convolution(draw, dims):
    dtype = draw.choice([torch.float32, torch.float64]) if dims < 3 else torch.float64
    groups, inputs, outputs = draw.ints(3, 1, 3)
    transposed = draw.flag()
    channels = [inputs * groups, outputs] if transposed else [outputs * groups, inputs]
    x = draw.tensor([draw.randint(1, 2), inputs * groups, *draw.ints(dims, 2, 7)], dtype)
    weight = draw.tensor(channels + draw.ints(dims, 1, 3), dtype)
    stride, padding, dilation = draw.ints(dims, 1, 3), draw.ints(dims, 0, 1), draw.ints(dims, 1, 2)
    geometry = stride, padding, dilation, transposed, draw.ints(dims, 0, transposed), groups
    y = yield "convolution", x, weight, draw.tensor([outputs * groups], dtype), *geometry
    grad = draw.tensor(y.shape, dtype)
    yield "convolution_backward", grad, x, weight, [y.size(1)], *geometry, [True] * 3


def max_pool(draw, dims):
    x, window = draw.ties(dims), (*draw.window(dims), draw.ints(dims, 1, 2), draw.flag())
    if dims == 3:
        x.clamp_(min=-1)  # Channels-last, eager has wrong indices for -inf.
    y, indices = yield f"max_pool{dims}d_with_indices", x, *window
    yield f"max_pool{dims}d", x, *window
    if dims > 1 and indices.max() < x.shape[-dims:].numel():
        grad = draw.tensor(y.shape)
        yield f"max_pool{dims}d_with_indices_backward", grad, x, *window, indices
        yield f"max_unpool{dims}d", y, indices, x.shape[-dims:], *window[1:3] * (dims == 3)


def avg_pool(draw, dims):
    x, options = draw.image(dims), [*draw.window(dims), draw.flag(), draw.flag()]
    options += [draw.choice([None, None, 3])] * (dims > 1)
    y = yield f"avg_pool{dims}d", x, *options
    if dims > 1:
        yield f"avg_pool{dims}d_backward", draw.tensor(y.shape), x, *options


def adaptive_pool(draw, dims):
    x, sizes = draw.ties(dims), draw.ints(dims, 1, draw.choice([1, 6]))
    yield f"adaptive_avg_pool{dims}d", x, sizes
    y, indices = yield f"adaptive_max_pool{dims}d", x, sizes
    if dims > 1:
        yield f"_adaptive_avg_pool{dims}d_backward", draw.tensor(y.shape), x
        yield f"adaptive_max_pool{dims}d_backward", draw.tensor(y.shape), x, indices


def fractional_pool(draw, dims):
    x, sizes = draw.ties(dims), (draw.ints(dims, 1, 2), draw.ints(dims, 1, 4))
    samples = torch.rand(4, x.size(-dims - 1), dims, dtype=x.dtype)
    y, indices = yield f"fractional_max_pool{dims}d", x, *sizes, samples
    yield f"fractional_max_pool{dims}d_backward", draw.tensor(y.shape), x, *sizes, indices


def upsample(draw, dims):
    names = [f"upsample_nearest{dims}d", f"_upsample_nearest_exact{dims}d"]
    names += [f"upsample_{['', 'bi', 'tri'][dims - 1]}linear{dims}d"]
    if dims == 2:
        names += ["upsample_bicubic2d"]
        names += [f"_upsample_{kind}2d_aa" for kind in ("bilinear", "bicubic", "lanczos")]
    for name in names:
        dtype = draw.choice([torch.float32, torch.float64, torch.uint8][: 2 + (dims == 2)])
        x = draw.image(dims, dtype, batch=True)
        align = [] if "nearest" in name else [draw.flag()]
        sizes, scales = draw.ints(dims, 1, 12), [None] * dims
        if draw.flag():
            scales = [draw.choice([0.37, 0.6, 1.0, 1.7, 2.0, 3.3]) for _ in range(dims)]
            sizes = [int(size * scale) for size, scale in zip(x.shape[2:], scales, strict=True)]
            # Where a scale leaves the size as it is, eager's kernels disagree with each other.
            scales = [
                None if n == m else s for n, m, s in zip(sizes, x.shape[2:], scales, strict=True)
            ]
        if name.endswith("_aa") and sizes[-1] == 1:
            continue  # Eager gives every row the weights of the first.
        y = yield name, x, sizes, *align, *scales
        if dtype != torch.uint8:
            yield f"{name}_backward", draw.tensor(y.shape, dtype), sizes, x.shape, *align, *scales


def grid_sample(draw, dims):
    x = draw.image(dims, batch=True)
    grid = draw.tensor([x.size(0), *draw.ints(dims, 1, 4), dims]) * 2
    options = draw.randint(0, 2), draw.randint(0, 2), draw.flag()
    y = yield f"grid_sampler_{dims}d", x, grid, *options
    yield f"grid_sampler_{dims}d_backward", draw.tensor(y.shape), x, grid, *options, [True, True]


def affine_grid(draw, dims):
    size, align = draw.ints(dims + 2, 1, 4), draw.flag()
    y = yield "affine_grid_generator", draw.tensor([size[0], dims, dims + 1]), size, align
    yield "affine_grid_generator_backward", draw.tensor(y.shape), size, align


def patches(draw, dims):
    x, (kernel, stride, padding) = draw.image(dims), draw.window(dims)
    window = kernel, draw.ints(dims, 1, 2), padding, stride
    y = yield "im2col", x, *window
    yield "col2im", draw.tensor(y.shape), x.shape[-2:], *window


def significant_strides(x):
    return [stride for size, stride in zip(x.shape, x.stride(), strict=True) if size > 1]


def compare(name, *args):
    """Eager's result, or None if both refuse."""
    op = getattr(aten, name).default
    try:
        expected = op(*args)
    except RuntimeError:
        with pytest.raises((RuntimeError, ValueError, IndexError), match=name):
            primref.torch.call(op, *args)
        return None
    actual = primref.torch.call(op, *args)
    pairs = (
        zip(actual, expected, strict=True) if isinstance(expected, tuple) else [(actual, expected)]
    )
    for got, want in pairs:
        tolerance = {torch.float32: 1e-4, torch.float64: 1e-9}.get(want.dtype, 0)
        torch.testing.assert_close(got, want, rtol=tolerance, atol=tolerance, equal_nan=True)
        assert significant_strides(got) == significant_strides(want), name
    return expected


FAMILIES = [
    *[
        (f, d)
        for f in (convolution, max_pool, avg_pool, adaptive_pool, upsample)
        for d in (1, 2, 3)
    ],
    *[(f, d) for f in (fractional_pool, grid_sample, affine_grid) for d in (2, 3)],
    (patches, 2),
]


@pytest.mark.parametrize(("family", "dims"), FAMILIES)
def test_values_strides_and_refusals_are_eagers(family, dims):
    completed = 0
    for seed in range(CASES):
        torch.manual_seed(seed)
        calls = family(Draw(seed), dims)
        try:
            result = compare(*next(calls))
            while result is not None:
                result = compare(*calls.send(result))
        except StopIteration:
            completed += 1
    assert completed > 0
