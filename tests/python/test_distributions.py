"""Each random op has eager's distribution, by a two-sample Kolmogorov-Smirnov test."""

import math

import pytest
import torch

import primref.torch

aten = torch.ops.aten
N = 20_000
# Two samples of one distribution exceed this distance once in 10^9 times.
LIMIT = math.sqrt(math.log(2e9) / N)
WEIGHTS = torch.tensor([1.0, 0.0, 5.0, 2.0, 0.5])


def full(value, dtype=torch.float32):
    return torch.full((N,), value, dtype=dtype)


# Each case draws N values through `call(op, *args, **kwargs)`.
CASES = {
    "rand": lambda call: call(aten.rand.default, [N]),
    "rand_half": lambda call: call(aten.rand.default, [N], dtype=torch.bfloat16),
    "rand_complex": lambda call: call(aten.rand.default, [N], dtype=torch.complex64).imag,
    "randn": lambda call: call(aten.randn.default, [N]),
    "randn_double": lambda call: call(aten.randn_like.default, full(0, torch.float64)),
    "randn_complex": lambda call: call(aten.randn.default, [N], dtype=torch.complex64).abs(),
    "randn_neighbours": lambda call: call(aten.randn.default, [N, 2]).prod(1),
    "randint": lambda call: call(aten.randint.low, -3, 4, [N]),
    "randint_wide": lambda call: call(aten.randint.low, -(2**63), 2**63 - 1, [N]),
    "random": lambda call: call(aten.random_.default, full(0, torch.int8)),
    "random_half": lambda call: call(aten.random_.default, full(0, torch.float16)),
    "random_bool": lambda call: call(aten.random_.default, full(0, torch.bool)),
    "uniform": lambda call: call(aten.uniform_.default, full(0), -2, 5),
    "normal": lambda call: call(aten.normal_.default, full(0), 3, 0.5),
    "normal_complex": lambda call: call(aten.normal_.default, full(0, torch.complex64), 3, 2).imag,
    "normal_tensors": lambda call: call(aten.normal.Tensor_Tensor, full(-1), full(4)),
    "log_normal": lambda call: call(aten.log_normal_.default, full(0), 0.5, 1.5),
    "exponential": lambda call: call(aten.exponential_.default, full(0), 3),
    "cauchy": lambda call: call(aten.cauchy_.default, full(0), 1, 2),
    "geometric": lambda call: call(aten.geometric_.default, full(0), 0.2),
    "bernoulli": lambda call: call(aten.bernoulli.default, full(0.3)),
    "bernoulli_number": lambda call: call(aten.bernoulli_.float, full(0), 0.8),
    "poisson": lambda call: call(aten.poisson.default, full(2.5)),
    "poisson_large": lambda call: call(aten.poisson.default, full(1e4)),
    "binomial": lambda call: call(aten.binomial.default, full(12), full(0.7)),
    "binomial_large": lambda call: call(aten.binomial.default, full(5000), full(0.1)),
    "gamma": lambda call: call(aten._standard_gamma.default, full(0.4)),
    "dirichlet": lambda call: call(aten._sample_dirichlet.default, WEIGHTS.expand(N, 5) + 1)[:, 2],
    "multinomial": lambda call: call(aten.multinomial.default, WEIGHTS, N, True),
    "multinomial_second": lambda call: call(aten.multinomial.default, WEIGHTS.expand(N, 5), 3)[
        :, 1
    ],
    "randperm": lambda call: call(aten.randperm.default, N + 1).diff(),
    "dropout": lambda call: call(aten.dropout.default, full(3), 0.25, True),
    "native_dropout": lambda call: call(aten.native_dropout.default, full(3), 0.75, True)[0],
    "alpha_dropout": lambda call: call(aten.alpha_dropout.default, full(3), 0.3, True).round(
        decimals=3
    ),
    "rrelu": lambda call: call(aten.rrelu.default, full(-2), 0.1, 0.4, True),
}


def distance(a, b):
    """The largest gap between the two empirical distribution functions."""
    a, b = a.double().sort().values, b.double().sort().values
    points = torch.cat([a, b])
    gaps = torch.searchsorted(a, points, right=True) - torch.searchsorted(b, points, right=True)
    return gaps.abs().max().item() / N


@pytest.mark.parametrize("name", CASES)
def test_distribution_is_eagers(name):
    torch.manual_seed(0)
    theirs = CASES[name](lambda op, *args, **kwargs: op(*args, **kwargs))
    ours = CASES[name](primref.torch.call)
    assert (ours.shape, ours.dtype) == ((N,), theirs.dtype)
    assert distance(ours, theirs) < LIMIT


def test_the_distance_sees_a_slightly_wrong_scale():
    torch.manual_seed(0)
    assert distance(torch.randn(N), torch.randn(N) * 1.2) > LIMIT
