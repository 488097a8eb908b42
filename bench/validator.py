"""Cases per second of the validator, against `torch._refs` with `assert_close` on the same cases.

Both sides run PyTorch's kernel in float32 on one thread, and are timed in process CPU time. The
validator's time includes generating the cases; the other side gets them ready-made.

./dev run python bench/validator.py
"""

import contextlib
import time
from collections.abc import Callable
from typing import Any

import torch
import torch._refs
import torch._refs.nn.functional
from torch._prims.context import TorchRefsMode

import primref.torch

aten = torch.ops.aten
refs = torch._refs
OPS = {
    aten.add.Tensor: refs.add,
    aten.exp.default: refs.exp,
    aten.gelu.default: lambda x, approximate="none": refs.nn.functional.gelu(x, approximate),
    aten.sum.dim_IntList: refs.sum,
    aten.var.correction: refs.var,
    aten.softmax.int: refs.softmax,
    aten.native_layer_norm.default: refs.native_layer_norm,
    aten.tril.default: refs.tril,
}
CLAIMS = primref.torch.Claims(refuses_invalid_calls=False)

Call = tuple[tuple[Any, ...], dict[str, Any]]


def check(op: Any, kernel: Callable[..., Any] | None = None) -> int:
    report = primref.torch.check(op, kernel, "float32", claims=CLAIMS, isolate=False, shrink=False)
    return report.checked


def cases_of(op: Any) -> list[Call]:
    calls: list[Call] = []

    def record(*args: Any, **kwargs: Any) -> None:
        calls.append((args, kwargs))
        raise NotImplementedError

    check(op, record)
    return calls


def check_with_refs(op: Any, calls: list[Call]) -> int:
    for args, kwargs in calls:
        got = op(*args, **kwargs)
        # Its false alarms, and the few calls that a ref refuses, cost the time that they cost.
        with contextlib.suppress(AssertionError, RuntimeError, IndexError, ValueError):
            with TorchRefsMode(strict=False):
                expected = OPS[op](*args, **kwargs)
            torch.testing.assert_close(got, expected, equal_nan=True)
    return len(calls)


def rate(run: Callable[..., int], *arguments: Any) -> float:
    start = time.process_time()
    return run(*arguments) / (time.process_time() - start)


def main() -> None:
    torch.set_num_threads(1)
    print(f"{'op':32}{'primref/s':>10}{'_refs/s':>10}{'ratio':>7}")
    for op in OPS:
        calls = cases_of(op)
        check_with_refs(op, calls[:20])  # Its first calls import and cache much.
        ours, theirs = rate(check, op), rate(check_with_refs, op, calls)
        print(f"{op!s:32}{ours:10.0f}{theirs:10.0f}{ours / theirs:7.1f}")


if __name__ == "__main__":
    main()
