"""The timed workloads: single ops, fused chains, small inputs and whole models."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F

os.environ.setdefault("HF_HUB_OFFLINE", "1")  # Models are built from configs, with random weights.

Inputs = tuple[torch.Tensor, ...]


@dataclass(frozen=True)
class Workload:
    name: str
    group: str
    build: Callable[[], tuple[torch.nn.Module, Inputs]]


class Function(torch.nn.Module):
    def __init__(self, function: Callable[..., Any], model: torch.nn.Module | None = None) -> None:
        super().__init__()
        self.function = function
        self.model = model

    def forward(self, *inputs: torch.Tensor) -> Any:
        return self.function(*inputs)


def kernel(
    name: str, group: str, function: Callable[..., Any], inputs: Callable[[], Inputs]
) -> Workload:
    return Workload(name, group, lambda: (Function(function), inputs()))


def model(name: str, architecture: str, data: Callable[[], Inputs], **settings: Any) -> Workload:
    def build() -> tuple[torch.nn.Module, Inputs]:
        import transformers

        config = transformers.AutoConfig.for_model(architecture, use_cache=False, **settings)
        network = transformers.AutoModel.from_config(config)
        return Function(lambda x: network(x)[0], network).eval(), data()

    return Workload(name, "model", build)


def normal(*shapes: tuple[int, ...], dtype: torch.dtype = torch.float32) -> Callable[[], Inputs]:
    return lambda: tuple(torch.randn(shape).to(dtype) for shape in shapes)


def indexed(shape: tuple[int, ...], count: int, bound: int) -> Callable[[], Inputs]:
    return lambda: (torch.randn(shape), torch.randint(bound, (count,)))


def tokens(batch: int, length: int) -> Callable[[], Inputs]:
    return lambda: (torch.randint(1000, (batch, length)),)


def layer_norm(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    return F.layer_norm(x, x.shape[-1:], weight, bias)


def geglu(x: torch.Tensor) -> torch.Tensor:
    value, gate = x.chunk(2, -1)
    return value * F.gelu(gate, approximate="tanh")


def gru_cell(x: torch.Tensor, h: torch.Tensor, state: torch.Tensor) -> torch.Tensor:
    (xr, xz, xn), (hr, hz, hn) = x.chunk(3, 1), h.chunk(3, 1)
    new = torch.tanh(xn + torch.sigmoid(xr + hr) * hn)
    return new + torch.sigmoid(xz + hz) * (state - new)


def momentum_step(weight: torch.Tensor, grad: torch.Tensor, speed: torch.Tensor) -> Inputs:
    speed = 0.9 * speed + grad + 1e-4 * weight
    return weight - 0.01 * speed, speed


def causal_softmax(scores: torch.Tensor) -> torch.Tensor:
    places = torch.arange(scores.shape[-1])
    return scores.masked_fill(places[:, None] < places, -torch.inf).softmax(-1)


def kl_divergence(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return (a.softmax(-1) * (a.log_softmax(-1) - b.log_softmax(-1))).sum(-1)


def interleaved_rotary(x: torch.Tensor, cos: torch.Tensor, sin: torch.Tensor) -> torch.Tensor:
    even, odd = x[..., ::2], x[..., 1::2]
    return torch.stack((even * cos - odd * sin, even * sin + odd * cos), -1).flatten(-2)


def standardise(x: torch.Tensor) -> torch.Tensor:
    return (x - x.mean(0)) / (x.std(0) + 1e-5)


def group_norm_silu(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    return F.silu(F.group_norm(x, 16, weight, bias))


BF16, F16, F64 = torch.bfloat16, torch.float16, torch.float64

WORKLOADS = [
    kernel("transpose_3d", "op", lambda x: x.permute(2, 0, 1).contiguous(), normal((70, 130, 210))),
    kernel(
        "channels_first",
        "op",
        lambda x: x.permute(0, 3, 1, 2).contiguous(),
        normal((4, 57, 57, 96)),
    ),
    kernel(
        "cat_columns", "op", lambda a, b: torch.cat((a, b), 1), normal((1500, 333), (1500, 700))
    ),
    kernel(
        "embedding",
        "op",
        lambda table, ids: F.embedding(ids, table),
        indexed((5000, 384), 4000, 5000),
    ),
    kernel("remainder", "op", torch.remainder, normal((900, 1100), (900, 1))),
    kernel("exp_f64", "op", torch.exp, normal((700, 700), dtype=F64)),
    kernel("sigmoid_bf16", "op", torch.sigmoid, normal((1500, 1001), dtype=BF16)),
    kernel("sum_all", "op", torch.sum, normal((3_000_001,))),
    kernel("amax_middle", "op", lambda x: x.amax(1), normal((40, 300, 250))),
    kernel("std_columns", "op", lambda x: x.std(0), normal((3000, 500))),
    kernel("argmin_columns", "op", lambda x: x.argmin(0), normal((2000, 900))),
    kernel("logsumexp", "op", lambda x: x.logsumexp(-1), normal((1000, 1531))),
    kernel("softmax_columns", "op", lambda x: x.softmax(0), normal((900, 1300))),
    kernel("softmax_short", "op", lambda x: x.softmax(-1), normal((50000, 21))),
    kernel("cumsum", "op", lambda x: x.cumsum(-1), normal((1000, 1500))),
    kernel("max_pool", "op", lambda x: F.max_pool2d(x, 2), normal((8, 32, 90, 90))),
    kernel("batched_matmul", "op", torch.bmm, normal((24, 150, 64), (24, 64, 150))),
    kernel("matmul_bf16", "op", torch.mm, normal((300, 640), (640, 900), dtype=BF16)),
    kernel("matmul_f64", "op", torch.mm, normal((300, 400), (400, 500), dtype=F64)),
    kernel(
        "layer_norm_f16", "fused", layer_norm, normal((1500, 1280), (1280,), (1280,), dtype=F16)
    ),
    kernel("geglu", "fused", geglu, normal((600, 5120))),
    kernel("gru_cell", "fused", gru_cell, normal((300, 2100), (300, 2100), (300, 700))),
    kernel("momentum_step", "fused", momentum_step, normal(*[(900_001,)] * 3)),
    kernel("causal_softmax", "fused", causal_softmax, normal((16, 333, 333))),
    kernel("kl_divergence", "fused", kl_divergence, normal((300, 5000), (300, 5000))),
    kernel("cosine", "fused", F.cosine_similarity, normal((3000, 384), (3000, 384))),
    kernel(
        "interleaved_rotary",
        "fused",
        interleaved_rotary,
        normal((24, 400, 128), (400, 64), (400, 64)),
    ),
    kernel("standardise", "fused", standardise, normal((4000, 300))),
    kernel("group_norm_silu", "fused", group_norm_silu, normal((2, 128, 64, 64), (128,), (128,))),
    kernel(
        "logistic_loss",
        "fused",
        F.binary_cross_entropy_with_logits,
        normal((1000, 1000), (1000, 1000)),
    ),
    kernel(
        "mish_bf16", "fused", lambda x, b: F.mish(x + b), normal((700, 1500), (1500,), dtype=BF16)
    ),
    kernel("small_layer_norm", "small", layer_norm, normal((3, 200), (200,), (200,))),
    kernel("small_gru_cell", "small", gru_cell, normal((1, 150), (1, 150), (1, 50))),
    kernel("small_kl_divergence", "small", kl_divergence, normal((8, 20), (8, 20))),
    kernel(
        "small_linear",
        "small",
        lambda x, w, b: F.linear(x, w, b).relu(),
        normal((4, 32), (16, 32), (16,)),
    ),
    model("distilbert", "distilbert", tokens(2, 77), n_layers=3),
    model(
        "qwen2",
        "qwen2",
        tokens(1, 100),
        hidden_size=512,
        intermediate_size=1408,
        num_hidden_layers=4,
        num_attention_heads=8,
        num_key_value_heads=2,
        vocab_size=4096,
    ),
    model(
        "vit",
        "vit",
        normal((1, 3, 224, 224)),
        hidden_size=384,
        intermediate_size=1536,
        num_hidden_layers=6,
        num_attention_heads=6,
    ),
    model("convnext", "convnext", normal((1, 3, 160, 160)), depths=[2, 2, 3, 2]),
    model("regnet", "regnet", normal((1, 3, 160, 160)), depths=[1, 2, 4, 1]),
]
