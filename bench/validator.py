"""Cases per second of the validator, against `torch._refs` with `assert_close` on the same cases.

It takes every op that returns new tensors, and whose references on both sides take all its cases.
Both run PyTorch's kernel in float32 on one thread, and are timed in process CPU time. The
validator's time includes generating the cases; the other side gets them ready-made.

./dev run python bench/validator.py
"""

import argparse
import contextlib
import gc
import re
import statistics
import time
import warnings
from collections.abc import Callable
from typing import Any

import torch
import torch._refs.nn.functional
import torch._refs.special
from torch._decomp import decomposition_table
from torch._prims.context import TorchRefsMode

import primref.torch

CLAIMS = primref.torch.Claims(refuses_invalid_calls=False)
# PyTorch's own kernels for these crash or hang on some valid cases.
UNSAFE = re.compile("polygamma|zeta")

Call = tuple[tuple[Any, ...], dict[str, Any]]


def shared_ops(pattern: str) -> list[Any]:
    names = {schema.partition("(")[0] for schema in primref.schemas()}
    return [
        op
        for op, ref in decomposition_table.items()
        if ref.__module__.startswith("torch._refs")
        and op.name() in names
        and torch._C._dispatch_has_kernel(op.name())
        and not (
            op._schema.is_mutable or op.is_view or torch.Tag.nondeterministic_seeded in op.tags
        )
        and re.search(pattern, op.name())
        and not UNSAFE.search(op.name())
    ]


def check(op: Any, cases: int, kernel: Callable[..., Any] | None = None) -> None:
    primref.torch.check(
        op, kernel, "float32", claims=CLAIMS, cases=cases, isolate=False, shrink=False
    )


def cases_of(op: Any, cases: int) -> list[Call]:
    calls: list[Call] = []

    def record(*args: Any, **kwargs: Any) -> None:
        calls.append((args, kwargs))
        raise NotImplementedError

    check(op, cases, record)
    return calls


def check_with_refs(op: Any, calls: list[Call]) -> None:
    for args, kwargs in calls:
        got = op(*args, **kwargs)
        with TorchRefsMode(strict=False):
            expected = decomposition_table[op](*args, **kwargs)
        with contextlib.suppress(AssertionError):  # Its false alarms cost the time that they cost.
            torch.testing.assert_close(got, expected, equal_nan=True)


def seconds(run: Callable[..., None], *arguments: Any) -> float:
    start = time.process_time()
    run(*arguments)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ops", default="", help="a pattern that an op's name must contain")
    parser.add_argument("--cases", type=int, default=128)
    options = parser.parse_args()
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    gc.freeze()  # Or collections, which walk all of PyTorch's objects, would fall on either side.
    rows = []
    for op in shared_ops(options.ops):
        calls = cases_of(op, options.cases)
        try:
            check_with_refs(op, calls)  # Its first calls import and cache much.
        except Exception:
            continue  # An error is no check.
        if calls:
            ours, theirs = seconds(check, op, options.cases), seconds(check_with_refs, op, calls)
            rows.append((theirs / ours, op.name(), len(calls), ours, theirs))
    rows.sort()
    print(f"{'op':36}{'primref/s':>10}{'_refs/s':>10}{'ratio':>7}")
    for ratio, name, count, ours, theirs in rows:
        print(f"{name:36}{count / ours:10.0f}{count / theirs:10.0f}{ratio:7.1f}")
    count = sum(row[2] for row in rows)
    ours, theirs = sum(row[3] for row in rows), sum(row[4] for row in rows)
    print(
        f"{f'all {len(rows)} ops':36}{count / ours:10.0f}{count / theirs:10.0f}{theirs / ours:7.1f}"
    )
    print(f"Median ratio {statistics.median(row[0] for row in rows):.1f}")


if __name__ == "__main__":
    main()
