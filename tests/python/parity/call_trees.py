"""Helpers for the nested arguments and results of ATen calls."""

from collections.abc import Callable
from typing import Any

import torch
from torch._ops import OpOverload
from torch.utils._pytree import tree_leaves, tree_map

DTYPES = {
    *(torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64),
    *(torch.float16, torch.bfloat16, torch.float32, torch.float64),
    *(torch.complex64, torch.complex128),
}


def base_name(op: OpOverload) -> str:
    return op.overloadpacket.__name__


def tensors_in(tree: Any) -> list[torch.Tensor]:
    return [leaf for leaf in tree_leaves(tree) if isinstance(leaf, torch.Tensor)]


def in_scope(tree: Any) -> bool:
    """Dense CPU tensors of the twelve ordinary dtypes."""
    for leaf in tree_leaves(tree):
        if isinstance(leaf, torch.Tensor):
            if leaf.layout != torch.strided or not leaf.is_cpu or leaf.dtype not in DTYPES:
                return False
            if leaf._is_zerotensor():
                return False
        elif isinstance(leaf, torch.dtype) and leaf not in DTYPES:
            return False
        elif isinstance(leaf, torch.device) and leaf.type != "cpu":
            return False
    return True


def deep_copy(tree: Any) -> Any:
    """Copies whole storages, so that strides, offsets and aliasing between arguments survive."""
    storages: dict[int, torch.UntypedStorage] = {}
    copies: dict[int, torch.Tensor] = {}

    def copy(leaf: Any) -> Any:
        if not isinstance(leaf, torch.Tensor):
            return leaf
        if id(leaf) not in copies:
            storage = leaf.untyped_storage()
            if storage._cdata not in storages:
                storages[storage._cdata] = storage.clone()
            twin = torch.empty(0, dtype=leaf.dtype)
            twin.set_(storages[storage._cdata], leaf.storage_offset(), leaf.shape, leaf.stride())
            torch._C._set_conj(twin, leaf.is_conj())
            torch._C._set_neg(twin, leaf.is_neg())
            copies[id(leaf)] = twin
        return copies[id(leaf)]

    return tree_map(copy, tree)


def attempt(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    try:
        return function(*args, **kwargs)
    except Exception as error:
        return error


def describe(tree: Any) -> str:
    def brief(leaf: Any) -> Any:
        if not isinstance(leaf, torch.Tensor):
            return leaf
        dtype = str(leaf.dtype).removeprefix("torch.")
        return f"{dtype}{list(leaf.shape)}:{list(leaf.stride())}+{leaf.storage_offset()}"

    return str(tree_map(brief, tree))[:400]
