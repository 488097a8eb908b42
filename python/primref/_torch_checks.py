"""Checks kernels on PyTorch's tensors. `primref.torch` exports the public names."""

import warnings
from collections.abc import Sequence
from functools import cache
from typing import Any

import torch
from torch._ops import OpOverload, OpOverloadPacket

from primref import _primref
from primref._primref import Named, Report, Runtime, Strided
from primref.validate import (
    Case,
    Claims,
    Kernel,
    Options,
    call_like_op,
    case_text,
    dtype_name,
    dtype_names,
    kernel_name,
)

_DTYPES = {name: getattr(torch, name) for name in _primref.DType.__members__}


@cache
def _runtime_for(default_dtype: torch.dtype) -> Runtime:
    return Runtime("interpreter", default_dtype == torch.float64)


def reference_runtime() -> Runtime:
    return _runtime_for(torch.get_default_dtype())


def strided(tensor: torch.Tensor, storage: torch.UntypedStorage) -> Strided:
    """`tensor`'s layout over `storage`, which is on the CPU."""
    whole = torch.empty(0, dtype=torch.uint8, device="cpu").set_(storage)
    return Strided(
        whole, dtype_name(tensor.dtype), tensor.shape, tensor.stride(), tensor.storage_offset()
    )


def _spelling(name: str) -> str:
    return "torch.ops." + name.replace("::", ".") + ("" if "." in name else ".default")


@cache
def _overload(name: str) -> OpOverload:
    namespace, _, rest = name.partition("::")
    packet, _, overload = rest.partition(".")
    try:
        return getattr(getattr(getattr(torch.ops, namespace), packet), overload or "default")
    except AttributeError:
        raise NotImplementedError(f"PyTorch has no op {name}") from None


def _plain(result: Any) -> Any:
    if isinstance(result, torch.Tensor):
        if result._is_zerotensor():
            raise NotImplementedError("a lazy zero tensor has no memory to judge")
        if result.dtype not in _DTYPES.values():
            raise NotImplementedError(f"primref has no dtype like {result.dtype}")
        is_plain = not (result.requires_grad or result.is_conj() or result.is_neg())
        return result if is_plain else result.detach().resolve_conj().resolve_neg()
    if isinstance(result, list | tuple):
        return [_plain(item) for item in result]
    return Named(dtype_name(result)) if isinstance(result, torch.dtype) else result


class _Call:
    """The arguments of one call as PyTorch's tensors, on the validator's guarded memory."""

    def __init__(self, arguments: list[Any], *, resizable: bool = False) -> None:
        self._resizable = resizable
        self._storages: dict[int, torch.UntypedStorage] = {}
        self._tensors: list[tuple[list[Any], int, torch.Tensor]] = []
        self.arguments = self._convert(arguments)

    def _convert(self, values: list[Any]) -> list[Any]:
        converted = list(values)
        for i, value in enumerate(values):
            if isinstance(value, Strided):
                converted[i] = self._tensor(value)
                self._tensors.append((values, i, converted[i]))
            elif isinstance(value, Named):
                converted[i] = getattr(torch, value.name)
            elif isinstance(value, list):
                converted[i] = self._convert(value)
        return converted

    def _tensor(self, value: Strided) -> torch.Tensor:
        storage = torch._C._from_dlpack(value.storage.__dlpack__()).untyped_storage()
        own = storage.clone() if self._resizable else storage
        own = self._storages.setdefault(storage.data_ptr(), own) if storage.nbytes() else own
        empty = torch.empty(0, dtype=_DTYPES[value.dtype], device="cpu")
        return empty.set_(own, value.offset, value.sizes, value.strides)

    def report_layouts(self) -> None:
        """Tells the validator where each tensor is now, if it may have moved."""
        for values, i, tensor in self._tensors:
            if self._resizable or not values[i].is_at(
                tensor.data_ptr(), tensor.shape, tensor.stride()
            ):
                values[i] = strided(tensor, tensor.untyped_storage())


def _on_tensors(kernel: Kernel | None) -> Kernel:
    def run(op: str, arguments: list[Any]) -> Any:
        function = _overload(op) if kernel is None else kernel
        call = _Call(arguments)
        try:
            result = call_like_op(reference_runtime(), op, function, call.arguments)
        except RuntimeError as error:
            if "not resizable" not in str(error):
                raise
            # Only PyTorch's own memory can grow, and that has no guard bands.
            call = _Call(arguments, resizable=True)
            result = call_like_op(reference_runtime(), op, function, call.arguments)
        call.report_layouts()
        return _plain(result)

    return run


def _name_of(op: OpOverload | OpOverloadPacket) -> str:
    if isinstance(op, OpOverloadPacket):
        if "default" not in op.overloads():
            raise TypeError(f"name one overload of {op}: {', '.join(op.overloads())}")
        op = op.default
    if not isinstance(op, OpOverload):
        raise TypeError(f"expected an op such as torch.ops.aten.add.Tensor, but got {op!r}")
    return str(op.name())


def check(
    op: OpOverload | Sequence[OpOverload],
    kernel: Kernel | None = None,
    dtypes: Any = None,
    seed: int = 0,
    *,
    claims: Claims | None = None,
    **options: Any,
) -> Report:
    """Checks `kernel`, which is called like `op`, against the reference for `op`.

    Without a kernel it checks PyTorch's own, and `op` may be a list. A kernel declines a call by
    raising NotImplementedError. `options` are those of `primref.validate.check`.
    """
    names = [_name_of(each) for each in (op if isinstance(op, list | tuple) else [op])]
    shown = "None" if kernel is None else "kernel"
    chosen = Options(
        lambda name: f"primref.torch.check({_spelling(name)}, {shown}",
        dtype_names(dtypes),
        seed,
        **options,
    )
    name = f"PyTorch {torch.__version__}" if kernel is None else kernel_name(kernel)
    with warnings.catch_warnings(action="ignore"):  # Odd cases are the point.
        return _primref.check(
            reference_runtime(), names, name, _on_tensors(kernel), claims or Claims(), chosen
        )


def replay(
    case: Case, kernel: Kernel | None = None, *, claims: Claims | None = None, **options: Any
) -> Report:
    """Judges `kernel`, or else PyTorch's own, on a case file, given by its path or its text."""
    name = f"PyTorch {torch.__version__}" if kernel is None else kernel_name(kernel)
    return _primref.replay(
        reference_runtime(),
        case_text(case),
        name,
        _on_tensors(kernel),
        claims or Claims(),
        Options(str, **options),
    )
