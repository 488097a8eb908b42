"""Times primref beside PyTorch eager and Inductor, in one process and in turns.

Prints a Markdown table, and with --chart also draws it.
"""

import argparse
import ctypes
import re
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from math import log2
from pathlib import Path
from typing import Any

import torch
import torch._inductor.config
from torch.utils._pytree import tree_leaves
from torch.utils.flop_counter import FlopCounterMode
from workloads import WORKLOADS, Function, Inputs, Workload

import primref

ROUNDS = 9
SECONDS_PER_ROUND = 0.03

Runner = Callable[..., Any]


@dataclass(frozen=True)
class Row:
    workload: Workload
    seconds: dict[str, float]
    limit_name: str
    limit_seconds: float

    @property
    def speedup(self) -> float:
        return min(self.seconds["eager"], self.seconds["inductor"]) / self.seconds["primref"]


def prepare_inductor() -> None:
    """In conda's PyTorch, Inductor emits scalar code unless SLEEF is loaded globally."""
    for library in Path(sys.prefix, "lib").glob("libsleef.so.?"):
        ctypes.CDLL(str(library), ctypes.RTLD_GLOBAL)
    torch._inductor.config.cpp.vec_isa_ok = True
    torch._inductor.config.freezing = True


def best_times(runners: dict[str, Runner], inputs: Inputs) -> dict[str, float]:
    """Seconds for a call, in each runner's best round."""
    best = dict.fromkeys(runners, float("inf"))
    for _ in range(ROUNDS):
        for name, run in runners.items():
            run(*inputs)
            calls, start = 0, time.perf_counter()
            while (elapsed := time.perf_counter() - start) < SECONDS_PER_ROUND:
                run(*inputs)
                calls += 1
            best[name] = min(best[name], elapsed / calls)
    return best


def load(module: torch.nn.Module, inputs: Inputs, archive: Path) -> Runner:
    torch.export.save(torch.export.export(module, inputs), archive)
    return primref.load(archive)


def machine_rates(folder: Path) -> tuple[float, float]:
    """Bytes a second in a 4 MB copy, and operations a second in a large matrix product."""
    source, target = torch.randn(2, 1 << 20)
    copy = best_times({"copy": target.copy_}, (source,))["copy"]
    side = 1536
    matrices = (torch.randn(side, side), torch.randn(side, side))
    products = {"eager": torch.mm, "primref": load(Function(torch.mm), matrices, folder / "mm.pt2")}
    return 2 * source.nbytes / copy, 2 * side**3 / min(best_times(products, matrices).values())


def measure(workload: Workload, folder: Path, rates: tuple[float, float]) -> Row:
    torch.manual_seed(0)
    torch.compiler.reset()
    module, inputs = workload.build()
    program = load(module, inputs, folder / f"{workload.name}.pt2")
    with FlopCounterMode(display=False) as counter:
        expected = tree_leaves(module(*inputs))
    for got, want in zip(tree_leaves(program(*inputs)), expected, strict=True):
        share = 3e-2 if want.element_size() == 2 else 1e-4
        slack = share * float(want.abs().max()) if want.is_floating_point() else 0
        torch.testing.assert_close(torch.from_dlpack(got), want, rtol=0, atol=slack)

    runners = {
        "eager": module,
        "inductor": torch.compile(module, dynamic=False),
        "primref": program,
    }
    moved = sum(tensor.nbytes for tensor in (*inputs, *expected))
    limit, name = max((moved / rates[0], "memory"), (counter.get_total_flops() / rates[1], "FMA"))
    return Row(workload, best_times(runners, inputs), name, limit)


def chart(rows: list[Row]) -> str:
    """An SVG with a bar for each speed-up, on a logarithmic axis."""
    line, left, doubling = 15, 230, 80
    height = line * (len(rows) + 2)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="700" height="{height}"',
        'font-family="sans-serif" font-size="11">',
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for power in range(-1, 6):
        x = left + doubling * power
        parts.append(f'<path d="M{x} {line}V{height}" stroke="#ccc"/>')
        parts.append(f'<text x="{x}" y="11" text-anchor="middle">{2.0**power:g}x</text>')
    for number, row in enumerate(rows, start=1):
        y, colour = line * number + 10, "#2b6cb0" if row.speedup >= 1 else "#c53030"
        bar = f"M{left} {y}h{doubling * log2(row.speedup):.0f}"
        parts.append(f'<text x="4" y="{y + 4}">{escape(row.workload.name)}</text>')
        parts.append(f'<path d="{bar}" stroke="{colour}" stroke-width="10"/>')
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="regular expression for a name or a group")
    parser.add_argument("--chart", type=Path, help="write an SVG here")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    prepare_inductor()

    rows = []
    with torch.no_grad(), tempfile.TemporaryDirectory() as folder:
        rates = machine_rates(Path(folder))
        print(f"Limits: {rates[0] / 1e9:.0f} GB/s and {rates[1] / 1e9:.0f} GFLOP/s. Times in µs.\n")
        print("| Workload | Group | Eager | Inductor | primref | Speed-up | Share of limit |")
        print("|---|---|--:|--:|--:|--:|--:|")
        for workload in WORKLOADS:
            if re.search(options.only, workload.name) or options.only == workload.group:
                row = measure(workload, Path(folder), rates)
                rows.append(row)
                times = " | ".join(f"{seconds * 1e6:,.1f}" for seconds in row.seconds.values())
                share = f"{row.limit_seconds / row.seconds['primref']:.0%} {row.limit_name}"
                cells = (workload.name, workload.group, times, f"{row.speedup:.2f}", share)
                print("|", " | ".join(cells), "|", flush=True)
    print()
    for group in dict.fromkeys(row.workload.group for row in rows):
        speedups = [row.speedup for row in rows if row.workload.group == group]
        print(f"{group}: {statistics.geometric_mean(speedups):.2f}x, worst {min(speedups):.2f}x")
    if options.chart:
        options.chart.write_text(chart(rows))


if __name__ == "__main__":
    main()
