"""Runs ATen calls on both PyTorch eager and `primref.torch.call`."""

from collections.abc import Callable

import torch
from agreement import compare
from call_trees import attempt, base_name, deep_copy, describe, in_scope
from torch._C import DispatchKey, _SetExcludeDispatchKeyGuard
from torch._ops import OpOverload
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map

import primref.torch

# All that primref may ask of PyTorch while it hands tensors back and forth.
PLUMBING = {
    "_conj",
    "_neg_view",
    "alias",
    "as_strided",
    "as_strided_",
    "conj",
    "detach",
    "detach_",
    "empty",
    "empty_strided",
    "lift_fresh",
    "new_empty",
    "new_empty_strided",
    "resize_",
    "set_",
    "view",
    "view_as_complex",
    "view_as_real",
}


class PlumbingOnly(TorchDispatchMode):
    """Notes every op by which primref lets PyTorch compute for it."""

    def __init__(self) -> None:
        super().__init__()
        self.borrowed: list[OpOverload] = []

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        result = attempt(op, *args, **(kwargs or {}))
        idle = op.is_view and result is args[0]  # Such as the `to` inside `Tensor.numpy`.
        if base_name(op) not in PLUMBING and not idle:
            self.borrowed.append(op)
        if isinstance(result, Exception):
            raise result
        return result


class Judge(TorchDispatchMode):
    """Runs every ATen call under it twice, and notes where primref differs."""

    def __init__(self) -> None:
        super().__init__()
        self.wanted: Callable[[OpOverload], bool] = lambda op: True
        self.calls = 0
        # The first example of each, by a key such as "aten.add.Tensor values".
        self.differences: dict[str, str] = {}

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        # A mode runs with these keys off, so that kernels would overlook lazy conjugate bits.
        with (
            _SetExcludeDispatchKeyGuard(DispatchKey.Conjugate, False),
            _SetExcludeDispatchKeyGuard(DispatchKey.Negative, False),
            _SetExcludeDispatchKeyGuard(DispatchKey.ZeroTensor, False),
        ):
            return self.run_both(op, args, kwargs)

    def run_both(self, op, args, kwargs):
        call = (args, kwargs or {})
        if op.namespace != "aten" or not self.wanted(op) or not in_scope(call):
            return op(*args, **call[1])
        pristine, theirs = deep_copy(call), deep_copy(call)
        seeded = torch.Tag.nondeterministic_seeded in op.tags
        state = torch.get_rng_state() if seeded else None
        expected = attempt(op, *args, **call[1])
        random = seeded and not torch.equal(state, torch.get_rng_state())
        if in_scope(expected):
            verdict = attempt(self.verdict, op, pristine, call, expected, theirs, random)
            kind, detail = verdict if isinstance(verdict, tuple) else ("unjudged", repr(verdict))
            self.calls += 1
            if kind != "ok":
                example = f"{detail}; called with {describe(pristine)}"
                self.differences.setdefault(f"{op} {kind}", example)
        if isinstance(expected, Exception):
            raise expected
        return expected

    def verdict(self, op, pristine, call, expected, theirs, random) -> tuple[str, str]:
        args, kwargs = tree_map(lambda leaf: leaf, theirs)  # New lists, the same tensors.
        watch = PlumbingOnly()
        with watch:
            actual = attempt(primref.torch.call, op, *args, **kwargs)
        if watch.borrowed:
            return "borrowed", f"ran PyTorch's {watch.borrowed[0]}"
        if isinstance(expected, Exception):
            # A reference may cover a dtype that eager has no kernel for.
            excused = isinstance(expected, NotImplementedError) or "not implemented" in str(
                expected
            )
            if not excused and not isinstance(actual, Exception):
                return "no-error", f"eager raises: {str(expected)[:120]}"
            if excused or not isinstance(actual, NotImplementedError):
                return "ok", ""
        if isinstance(actual, NotImplementedError):
            return "missing", str(actual)[:120]
        if isinstance(actual, Exception):
            return "raises", repr(actual)[:200]
        return compare(op, pristine, call, expected, theirs, actual, random)
