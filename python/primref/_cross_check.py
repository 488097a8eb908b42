"""Judges the eager ops of a running program. `primref.torch` exports `cross_check`."""

import contextlib
import os
import sys
from collections import Counter
from collections.abc import Iterator
from types import FrameType
from typing import Any

import torch
from torch._ops import OpOverload
from torch.utils._python_dispatch import TorchDispatchMode

from primref._primref import CallLog, Named, Report
from primref._torch_checks import reference_runtime, strided
from primref.validate import Claims, dtype_name

_LIBRARIES = (
    os.path.dirname(torch.__file__) + os.sep,
    os.path.dirname(__file__) + os.sep,
    contextlib.__file__,
)


def _place() -> str:
    """The innermost line of the user's code, outside any other dispatch mode."""
    frame: FrameType | None = sys._getframe()
    while frame and (
        frame.f_code.co_filename.startswith(_LIBRARIES)
        or frame.f_code.co_name == "__torch_dispatch__"
    ):
        frame = frame.f_back
    place = f"at {frame.f_code.co_filename}:{frame.f_lineno}" if frame else "inside PyTorch"
    node = torch._C._current_autograd_node()
    return place if node is None else f"{place}, in {node.name()}"


class _Snapshot:
    """Values as the validator takes them. Storages on other devices are copied to the host."""

    def __init__(self) -> None:
        self._on_host: dict[int, torch.UntypedStorage] = {}

    def __call__(self, value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            return self._tensor(value)
        if isinstance(value, list | tuple):
            return [self(item) for item in value]
        if isinstance(value, torch.dtype | torch.memory_format):
            return Named(dtype_name(value))
        if isinstance(value, torch.device):
            return "cpu"
        if isinstance(value, torch.layout):
            return int(value != torch.strided)
        return None if isinstance(value, torch.Generator) else value

    def _tensor(self, tensor: torch.Tensor) -> Any:
        if tensor.layout != torch.strided or tensor.is_meta or tensor.is_nested:
            raise NotImplementedError("a tensor is not strided, or has no data")
        if tensor.is_conj() or tensor.is_neg() or tensor._is_zerotensor():
            raise NotImplementedError("a tensor is a lazy conjugate, negation or zero")
        if type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
            raise NotImplementedError("a tensor is of a subclass with its own dispatch")
        storage = tensor.untyped_storage()
        if storage._cdata not in self._on_host:
            self._on_host[storage._cdata] = storage.cpu()
        return strided(tensor, self._on_host[storage._cdata])


class _CrossCheck(TorchDispatchMode):
    def __init__(self, log: CallLog, repeats: int | None) -> None:
        super().__init__()
        self._log = log
        self._repeats = repeats
        self._seen: Counter[tuple[Any, ...]] = Counter()

    def __torch_dispatch__(
        self, op: OpOverload, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        place = _place()
        arguments = [
            args[i] if i < len(args) else kwargs.get(parameter.name, parameter.default_value)
            for i, parameter in enumerate(op._schema.arguments)
        ]
        if self._is_repeat(op, place, arguments):
            return op(*args, **kwargs)
        pending = None
        with self._skipping(op):
            pending = self._log.before(reference_runtime(), op.name(), _Snapshot()(arguments))
        result = op(*args, **kwargs)
        if pending is not None:
            with self._skipping(op):
                snapshot = _Snapshot()
                self._log.after(pending, snapshot(arguments), snapshot(result), place)
        return result

    def _is_repeat(self, op: OpOverload, place: str, arguments: list[Any]) -> bool:
        if self._repeats is None:
            return False
        kinds = [(x.dtype, x.shape) for x in arguments if isinstance(x, torch.Tensor)]
        key = (op, place, *kinds)
        self._seen[key] += 1
        return self._seen[key] > self._repeats

    @contextlib.contextmanager
    def _skipping(self, op: OpOverload) -> Iterator[None]:
        """Hides the validator's tensor ops from other modes, and notes what it cannot judge."""
        try:
            with torch._C._DisableTorchDispatch():
                yield
        except NotImplementedError as error:
            self._log.skip(op.name(), str(error))


@contextlib.contextmanager
def cross_check(
    *,
    save: str | os.PathLike[str] | None = None,
    claims: Claims | None = None,
    repeats: int | None = None,
) -> Iterator[Report]:
    """Judges every eager op that runs inside against its reference, on the program's own values.

    The report fills as ops run. `save` is a folder for a case file of each failure. With `repeats`,
    an op is only judged that often for each line of source and set of shapes.
    """
    log = CallLog("eager", claims or Claims())
    try:
        with _CrossCheck(log, repeats):
            yield log.report
    finally:
        if save is not None:
            log.report.save_cases(save)
