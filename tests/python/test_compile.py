"""`torch.compile(backend="primref")` follows eager, and PyTorch's seeds govern random ops."""

import copy

import pytest
import torch
from torch import nn
from torch.nn import functional as F

import primref.torch


def compiled(model, **options):
    torch.compiler.reset()
    return torch.compile(model, backend="primref", fullgraph=True, **options)


class SmallGPT(nn.Module):
    def __init__(self, vocabulary=20, width=16):
        super().__init__()
        self.embed = nn.Embedding(vocabulary, width)
        self.positions = nn.Parameter(torch.randn(8, width))
        self.norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.mlp = nn.Sequential(nn.Linear(width, 32), nn.GELU(), nn.Linear(32, width))

    def forward(self, ids):
        x = self.embed(ids) + self.positions
        q, k, v = self.qkv(self.norm(x)).unflatten(-1, (3, 2, -1)).permute(2, 0, 3, 1, 4)
        x = x + F.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).flatten(2)
        return F.linear(self.norm(x + self.mlp(x)), self.embed.weight).transpose(1, 2)


def small_convnet():
    return nn.Sequential(
        *(nn.Conv2d(3, 8, 3, padding=1, bias=False), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(8, 8, 3, stride=2), nn.ReLU(inplace=True), nn.AdaptiveAvgPool2d(1)),
        *(nn.Flatten(), nn.Linear(8, 5)),
    )


def losses(model, run, data, labels):
    optimiser, history = torch.optim.SGD(model.parameters(), lr=0.05, momentum=0.9), []
    for _ in range(20):
        optimiser.zero_grad()
        loss = run(model, data, labels)
        loss.backward()
        optimiser.step()
        history.append(loss.item())
    return history


@pytest.mark.parametrize("kind", ["gpt", "convnet"])
def test_twenty_training_steps_follow_eager(kind):
    def loss(model, data, labels):
        return F.cross_entropy(model(data), labels)

    if kind == "gpt":
        model, batch = SmallGPT(), torch.randint(20, (2, 4, 8)).unbind()
    else:
        model, batch = small_convnet(), (torch.randn(6, 3, 12, 12), torch.randint(5, (6,)))
    twin = copy.deepcopy(model)
    expected = losses(twin, loss, *batch)
    assert expected[-1] < 0.9 * expected[0]
    assert losses(model, compiled(loss), *batch) == pytest.approx(expected, abs=1e-4, rel=0)
    torch.testing.assert_close(model.state_dict(), twin.state_dict(), atol=1e-4, rtol=0)


def test_dynamic_sizes_mutation_constants_and_cond():
    def model(x, total):
        total.add_(x.sum())
        y = torch.cond(total > 0, lambda a: a * torch.tensor([2.0, 3.0]), torch.cos, (x,))
        return y.reshape(x.shape[0] * 2) / x.shape[0] + torch.tensor([1.0]), x.t()

    run = compiled(model, dynamic=True, options={"backend": "interpreter"})
    for x in (torch.rand(3, 2), -5 * torch.rand(6, 2)):
        ours, theirs = torch.zeros(()), torch.zeros(())
        y, view = run(x, ours)
        torch.testing.assert_close((y, view, ours), (*model(x, theirs), theirs))
        assert view.data_ptr() == x.data_ptr()


def test_a_bad_index_raises_index_error():
    with pytest.raises(IndexError, match="9"):
        compiled(F.embedding)(torch.tensor([9]), torch.ones(3, 2))


@pytest.mark.parametrize("use_compile", [False, True])
def test_manual_seed_repeats_random_ops(use_compile):
    def one_op(x):
        return primref.torch.call(torch.ops.aten.rand_like.default, x)

    draw, x = compiled(lambda x: F.dropout(x)) if use_compile else one_op, torch.ones(200)
    draw(x)
    runs = []
    for seed in (1, 1, 2):
        torch.manual_seed(seed)
        runs.append(torch.stack([draw(x), draw(x), torch.rand(200)]))
        assert torch.initial_seed() == seed
    assert torch.equal(runs[0], runs[1])
    assert not torch.equal(runs[0][0], runs[2][0]) and not torch.equal(runs[0][0], runs[0][1])


def test_only_the_generator_that_is_used_moves_on():
    aten, before = torch.ops.aten, torch.get_rng_state()
    primref.torch.call(aten.dropout.default, torch.ones(3), 0.5, False)
    draws = [
        primref.torch.call(aten.rand.generator, [9], generator=torch.Generator().manual_seed(seed))
        for seed in (1, 1, 2)
    ]
    assert torch.equal(draws[0], draws[1]) and not torch.equal(draws[0], draws[2])
    assert torch.equal(before, torch.get_rng_state())
