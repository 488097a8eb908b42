"""Other ways to make the same call with PyTorch alone.

If a call fails and one of these passes, PyTorch disagrees with itself, and the reference sides with
the other way. That confirms a fault of the kernel, and tells its kind.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch._ops import OpOverload
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only


def _on_copies(function: Callable[..., Any], arguments: Any, copy: Callable[..., Any]) -> Any:
    """Calls `function` on a `copy` of each tensor, and writes back to those that it changes."""
    copies: dict[int, tuple[Tensor, Tensor, Tensor]] = {}
    args, kwargs = tree_map_only(
        Tensor, lambda x: copies.setdefault(id(x), (x, copy(x), copy(x)))[1], arguments
    )
    result = function(*args, **kwargs)
    for original, now, before in copies.values():
        if now.shape != original.shape:
            original.resize_(now.shape).copy_(now)
        elif now._version > 0 or not now.isclose(before, 0, 0, equal_nan=True).all():
            original.copy_(now)
    originals = {id(now): original for original, now, _ in copies.values()}
    return tree_map_only(Tensor, lambda x: originals.get(id(x), x), result)


def contiguous(op: OpOverload, *args: Any, **kwargs: Any) -> Any:
    """The result depends on strides: the same values in contiguous tensors pass."""
    return _on_copies(op, (args, kwargs), lambda x: x.clone(memory_format=torch.contiguous_format))


def one_by_one(op: OpOverload, *args: Any, **kwargs: Any) -> Any:
    """The vector code differs from the scalar code: the same values in tensors with gaps pass."""
    return _on_copies(op, (args, kwargs), lambda x: torch.stack([x] * 3, -1)[..., 0])


def in_float64(op: OpOverload, *args: Any, **kwargs: Any) -> Any:
    """Accuracy or range is lost: the same values in double precision pass, when rounded back."""

    def wide(value: Any) -> Any:
        if isinstance(value, Tensor):
            return value.to(wide(value.dtype), copy=True)
        if isinstance(value, torch.dtype) and (value.is_complex or value.is_floating_point):
            return torch.promote_types(value, torch.float64)
        return value

    copies = tree_map_only(Tensor, torch.clone, (args, kwargs))
    dtypes = (x.dtype for x in tree_leaves(op(*copies[0], **copies[1])) if isinstance(x, Tensor))
    options = tree_map(lambda x: x if isinstance(x, Tensor) else wide(x), (args, kwargs))
    return tree_map_only(Tensor, lambda x: x.to(next(dtypes)), _on_copies(op, options, wide))


WITNESSES = (contiguous, one_by_one, in_float64)
