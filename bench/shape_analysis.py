"""Times shape analysis against PyTorch's FakeTensor, and checks that it scales linearly.

    ./dev run python bench/shape_analysis.py

Times are CPU time, the least of several runs. The exit status is 1 if a target is missed.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import nn
from torch._subclasses import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import DimDynamic, ShapeEnv, StatelessSymbolicContext

import primref

LAYERS, WIDTH, HEADS = 12, 256, 4
TARGET_SPEEDUP = 30
# From 1,000 to 100,000 nodes, the time for each may grow this much, as caches overflow.
TARGET_GROWTH = 3


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.qkv, self.out = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.up, self.down = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        batch, length, _ = x.shape
        parts = self.qkv(self.norm1(x)).chunk(3, dim=-1)
        q, k, v = (part.view(batch, length, HEADS, -1).transpose(1, 2) for part in parts)
        weights = torch.softmax(q @ k.transpose(-2, -1) / 8, dim=-1)
        x = x + self.out((weights @ v).transpose(1, 2).reshape(batch, length, WIDTH))
        result: torch.Tensor = x + self.down(nn.functional.gelu(self.up(self.norm2(x))))
        return result


def seconds(action: Callable[[], object], runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.process_time()
        action()
        times.append(time.process_time() - start)
    return min(times)


def fake_tensor_seconds(
    module: torch.fx.GraphModule, inputs: list[torch.Tensor], symbolic: bool
) -> float:
    """Leaves out making the fake inputs, and the first run, which fills PyTorch's caches."""
    mode = FakeTensorMode(shape_env=ShapeEnv() if symbolic else None)
    fakes = [mode.from_tensor(weight.detach(), static_shapes=True) for weight in inputs[:-1]]
    sizes = [DimDynamic.DYNAMIC, DimDynamic.DYNAMIC, DimDynamic.STATIC]
    context = StatelessSymbolicContext(dynamic_sizes=sizes) if symbolic else None
    fakes.append(mode.from_tensor(inputs[-1], symbolic_context=context))
    with mode, torch.no_grad():
        return seconds(lambda: module(*fakes), runs=4)


def compare(symbolic: bool) -> bool:
    model = nn.Sequential(*(Block() for _ in range(LAYERS))).eval()
    x = torch.zeros(3, 50, WIDTH)
    dynamic = [{0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC}] if symbolic else None
    program = torch.export.export(model, (x,), dynamic_shapes=dynamic)
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "transformer.pt2")
        torch.export.save(program, path)
        graph = primref.Graph.from_pt2(path)
    ops = sum(isinstance(node.target, torch._ops.OpOverload) for node in program.graph.nodes)
    weights = [program.state_dict[name] for name in program.graph_signature.parameters]

    theirs = fake_tensor_seconds(program.graph_module, [*weights, x], symbolic)
    first = seconds(graph.infer_shapes, runs=20)
    analyzer = primref.ShapeAnalyzer()
    again = seconds(lambda: analyzer.infer(graph), runs=20)
    if "*" in str(graph) or "Tensor =" in str(graph):
        sys.exit("the analysis left a shape unknown")
    print(
        f"{'symbolic' if symbolic else 'static':8} {ops} ops: "
        f"FakeTensor {theirs / ops * 1e6:6.1f} us an op, "
        f"primref {first / ops * 1e6:.2f} us ({theirs / first:.0f}x), "
        f"with a reused analyzer {again / ops * 1e6:.2f} us ({theirs / again:.0f}x)"
    )
    return theirs / first >= TARGET_SPEEDUP


def chain(nodes: int) -> primref.Graph:
    """Each pad gives a new shape, so that no result can be remembered."""
    lines = ["graph(%v0 : Float(B, 8)):"]
    for i in range(nodes):
        call = f"constant_pad_nd(%v{i}, [0, 1])" if i % 2 else f"mul(%v{i}, %v{i})"
        lines.append(f"%v{i + 1} = aten::{call}")
    return primref.Graph("\n".join([*lines, f"return (%v{nodes})"]))


def scales() -> bool:
    each = {n: seconds(chain(n).infer_shapes, runs=3) / n for n in (1_000, 10_000, 100_000)}
    for nodes, cost in each.items():
        print(f"{nodes:7} ops, all of different shapes: {cost * 1e6:.2f} us an op")
    return each[100_000] <= TARGET_GROWTH * each[1_000]


if __name__ == "__main__":
    sys.exit(0 if all([compare(symbolic=False), compare(symbolic=True), scales()]) else 1)
