"""Runs ATen calls on PyTorch's tensors with primref's references."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from typing import Any

import torch
from torch._ops import OpOverload
from torch.utils._python_dispatch import TorchDispatchMode

from primref._cross_check import cross_check
from primref._primref import Runtime
from primref._torch_checks import check, replay
from primref.validate import Claims

__all__ = ["Claims", "call", "check", "cross_check", "replay", "use_backend"]

# Views that read a tensor's bytes as another dtype, or compute, cannot pass a lazy bit along.
_VIEWS_THAT_RESOLVE = frozenset(
    {"_conj", "_neg_view", "adjoint", "conj", "imag", "matrix_H", "mH", "positive", "real"}
    | {"resolve_conj", "resolve_neg", "to", "view_as_complex", "view_as_real"}
)


_backend: ContextVar[tuple[str, bool]] = ContextVar("backend", default=("onednn", False))


@cache
def _runtime_for(backend: str, strict: bool, default_dtype: torch.dtype) -> Runtime:
    return Runtime(backend, default_dtype == torch.float64, strict)


def _runtime(default_dtype: torch.dtype) -> Runtime:
    return _runtime_for(*_backend.get(), default_dtype)


class _OnPrimref(TorchDispatchMode):
    def __torch_dispatch__(
        self, op: OpOverload, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        # These compute nothing: they mark a tensor for autograd, or a span for the profiler.
        is_bookkeeping = op is torch.ops.aten.lift_fresh.default or op.namespace == "profiler"
        return (op if is_bookkeeping else partial(call, op))(*args, **(kwargs or {}))


@contextmanager
def use_backend(backend: str | os.PathLike[str], *, strict: bool = False) -> Iterator[None]:
    """Runs the eager code in a `with` block on "onednn", "interpreter" or a plug-in's path.

    An op without a reference raises NotImplementedError, and so with `strict` does a prim that the
    backend declines.
    """
    is_builtin = backend in ("onednn", "interpreter")
    choice = (str(backend) if is_builtin else os.path.abspath(backend), strict)
    _runtime_for(*choice, torch.get_default_dtype())  # A bad library is refused here, not later.
    token = _backend.set(choice)
    try:
        with _OnPrimref():
            yield
    finally:
        _backend.reset(token)


@cache
def _description(op: OpOverload) -> tuple[str, bool]:
    """Its name, and whether it only changes a layout, so that a lazy bit carries over."""
    only_layout = op.is_view or torch.Tag.inplace_view in op.tags
    reinterprets = op is torch.ops.aten.view.dtype
    resolves = reinterprets or op.overloadpacket.__name__ in _VIEWS_THAT_RESOLVE
    return op.name(), only_layout and not resolves


def call(op: OpOverload, /, *args: Any, **kwargs: Any) -> Any:
    """Does what the `torch.ops.aten` overload `op` does, views and mutation included.

    Raises NotImplementedError if primref has no reference for it.
    """
    runtime = _runtime(torch.get_default_dtype())
    # The calls that make the results' tensors are not the user's, so no dispatch mode sees them.
    with torch._C._DisableTorchDispatch():
        return runtime.call_torch_op(*_description(op), args, kwargs)
