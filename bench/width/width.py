"""Times every op that has a reference beside PyTorch eager, and prints the worst first.

    ./dev run python bench/width/width.py --core --sizes large --layouts contiguous --dtypes float32

Eager is called through `torch.ops.aten`, so its time includes a few microseconds of Python, like
that of `primref.torch.call`. The C++ column is the cached `Runtime::call`, repeated inside C++.
"""

import argparse
import importlib
import itertools
import multiprocessing
import re
import signal
import sys
import time
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import torch

import primref._primref
import primref.torch

sys.path.append(str(Path(primref.__file__).parents[2] / "bench" / "width"))
Case = importlib.import_module("width_cases").Case

ELEMENTS = {"small": 64, "large": 1 << 20}
LAYOUTS = ("contiguous", "strided")
DTYPES = ("float32", "float64", "bfloat16", "int64")
# A timing repeats its call for about this long, so that reading the clock does not count.
SECONDS_PER_TIMING = 2e-4
SECONDS_FOR_ONE_TIMING_ONLY = 0.5
SECONDS_FOR_ALL_ROUNDS = 0.06
# A case can be far more work than its size suggests, as attention over a million tokens is.
MOST_SECONDS_PER_CASE = 30


@dataclass
class Row:
    op: str
    is_core: bool
    group: str
    arguments: str
    explanation: str
    eager: float
    cpp: float
    python: float

    @property
    def ratio(self) -> float:
        return self.cpp / self.eager


def torch_op(name: str) -> Any:
    packet, _, overload = name.partition(".")
    return getattr(getattr(torch.ops.aten, packet), overload or "default")


def chosen_ops(pattern: str, core_only: bool) -> Iterator[str]:
    for schema in primref._primref.schemas():
        namespace, _, name = schema.partition("(")[0].partition("::")
        if namespace == "aten" and re.search(pattern, name):
            if not core_only or torch.Tag.core in torch_op(name).tags:
                yield name


def repeater(function: Callable[..., Any], op: Any, values: list[Any]) -> Callable[[int], None]:
    """Calls `function` on values that are in the order of the schema."""
    pairs = list(zip(op._schema.arguments, values, strict=True))
    args = [value for argument, value in pairs if not argument.kwarg_only]
    kwargs = {argument.name: value for argument, value in pairs if argument.kwarg_only}

    def run(repeats: int) -> None:
        for _ in range(repeats):
            function(*args, **kwargs)

    return run


def best_seconds(run: Callable[[int], None], clock: Callable[[], float], rounds: int) -> float:
    def timing(repeats: int) -> float:
        start = clock()
        run(repeats)
        return max(clock() - start, 1e-9) / repeats

    if (first := timing(1)) > SECONDS_FOR_ONE_TIMING_ONLY:
        return first
    repeats = max(1, int(SECONDS_PER_TIMING / timing(1)))
    # malloc takes about ten calls to settle on the memory that it reuses.
    timings = [timing(repeats)]
    while len(timings) < rounds and sum(timings) < SECONDS_FOR_ALL_ROUNDS:
        timings.append(timing(repeats))
    return min(timings)


def measure(name: str, size: str, layout: str, dtype: str, options: argparse.Namespace) -> Row:
    signal.alarm(MOST_SECONDS_PER_CASE)
    op = torch_op(name)
    case = Case(op.name(), dtype, ELEMENTS[size], layout == "strided", options.seed)
    # On one thread, CPU time leaves out what else the machine is doing.
    clock = time.thread_time if options.threads == 1 else time.perf_counter
    runs = (
        repeater(op, op, case.arguments()),
        case.run,
        repeater(lambda *a, **k: primref.torch.call(op, *a, **k), op, case.arguments()),
    )
    eager, cpp, python = (best_seconds(run, clock, options.rounds) for run in runs)
    explanation = case.explain()
    # Views and the like take no time to speak of, and would drown the ops that compute.
    is_idle = size == "large" and max(eager, cpp) < 2e-5
    group = f"{size} {layout} {dtype}" + (", nothing to compute" if is_idle else "")
    return Row(name, torch.Tag.core in op.tags, group, str(case), explanation, eager, cpp, python)


def report(rows: list[Row], options: argparse.Namespace) -> None:
    print(f"{'C++/eager':>9} {'eager us':>10} {'C++ us':>10} {'Python us':>10}")
    groups = defaultdict(list)
    for row in rows:
        groups[row.group].append(row)
    for row in sorted(rows, key=lambda row: -row.ratio)[: options.worst]:
        times = " ".join(f"{seconds * 1e6:10.1f}" for seconds in (row.eager, row.cpp, row.python))
        print(f"{row.ratio:9.2f} {times}  {row.op}({row.arguments})")
        if options.explain:
            print(row.explanation)
    print("\nGeometric means of primref's time over eager's:")
    for group, members in sorted(groups.items()):
        cpp = geometric_mean(row.ratio for row in members)
        python = geometric_mean(row.python / row.eager for row in members)
        core = [row for row in members if row.is_core]
        print(
            f"{group}: {len(members)} ops, C++ {cpp:.2f}, Python {python:.2f}; "
            f"{sum(row.ratio > 2 for row in core)} of {len(core)} Core ATen ops above 2 in C++"
        )


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--ops", default="", help="regular expression for names like add.Tensor")
    parser.add_argument("--core", action="store_true", help="only Core ATen ops")
    parser.add_argument("--sizes", nargs="+", choices=list(ELEMENTS), default=list(ELEMENTS))
    parser.add_argument("--layouts", nargs="+", choices=LAYOUTS, default=LAYOUTS)
    parser.add_argument("--dtypes", nargs="+", default=DTYPES, help="any of primref's")
    parser.add_argument("--seed", type=int, default=0, help="picks ranks, dimensions and options")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=14, help="most timings to take the best of")
    parser.add_argument("--worst", type=int, default=40, help="rows to print")
    parser.add_argument("--explain", action="store_true", help="show each row's kernels")
    parser.add_argument("--verbose", action="store_true", help="print each case as it ends")
    return parser.parse_args()


def measure_all(options: argparse.Namespace) -> tuple[list[Row], Counter[str]]:
    """The rows, and the number of cases left out. A child process measures, as eager may crash."""
    rows, left_out = [], Counter[str]()
    context = multiprocessing.get_context("fork")
    child = ProcessPoolExecutor(1, context)
    for name, size, layout, dtype in itertools.product(
        chosen_ops(options.ops, options.core), options.sizes, options.layouts, options.dtypes
    ):
        try:
            rows.append(child.submit(measure, name, size, layout, dtype, options).result())
            outcome = f"{rows[-1].ratio:.2f} ({rows[-1].cpp * 1e6:.0f} us) on {rows[-1].arguments}"
        except BrokenProcessPool:
            child = ProcessPoolExecutor(1, context)
            outcome = "crashed or timed out"
            left_out[outcome] += 1
        except (RuntimeError, IndexError, TypeError, ValueError) as error:
            left_out[dtype] += 1
            outcome = str(error).partition("\n")[0]
        if options.verbose or outcome.startswith("crashed"):
            print(f"{name}, {size} {layout} {dtype}: {outcome}", file=sys.stderr)
    child.shutdown()
    return rows, left_out


def main() -> None:
    options = parse_options()
    warnings.simplefilter("ignore")
    torch.set_num_threads(options.threads)  # primref uses the same OpenMP runtime.
    rows, left_out = measure_all(options)
    report(rows, options)
    print(f"Left out, for want of a size to choose or because a side refuses: {dict(left_out)}")


if __name__ == "__main__":
    main()
