"""Checks kernels on DLPack arrays against the references. docs/checking-kernels.md is the guide."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from primref import _primref
from primref._primref import Failure, Named, Report, Result, Runtime, Strided

__all__ = ["Claims", "Failure", "Report", "Result", "check", "replay"]

Kernel = Callable[..., Any]
Case = str | os.PathLike[str]


def dtype_name(dtype: object) -> str:
    """For "float32", `torch.float32`, `numpy.float32` and the like."""
    return str(getattr(dtype, "__name__", dtype)).rpartition(".")[2]


def dtype_names(dtypes: Any) -> tuple[str, ...] | None:
    if dtypes is None:
        return None
    several = isinstance(dtypes, Iterable) and not isinstance(dtypes, str)
    return tuple(map(dtype_name, dtypes if several else [dtypes]))


@dataclass(frozen=True, kw_only=True)
class Claims:
    """What a kernel says that it does. A report lists whatever was left out because of this."""

    dtypes: Iterable[object] | None = None
    mixed_dtypes: bool = True
    strided_layouts: bool = True
    storage_offsets: bool = True
    empty_tensors: bool = True
    special_values: bool = True
    refuses_invalid_calls: bool = True
    eager_strides: bool = True
    repeatable: bool = True
    working_precision: object = None
    rounds_half_once: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "dtypes", dtype_names(self.dtypes))
        if self.working_precision is not None:
            object.__setattr__(self, "working_precision", dtype_name(self.working_precision))


@dataclass(frozen=True)
class Options:
    """What `check` takes as keywords, beside the claims."""

    spelling: Callable[[str], str]
    dtypes: tuple[str, ...] | None = None
    seed: int = 0
    cases: int = 512
    shrink: bool = True
    isolate: bool = True
    timeout: float = 10.0
    jobs: int = 1
    shard_index: int = 0
    shard_count: int = 1

    def repeat(self, op: str, dtype: str) -> str:
        return f"{self.spelling(op)}, dtypes=[{dtype!r}], seed={self.seed}, cases={self.cases})"


@cache
def _parameters(runtime: Runtime, op: str) -> list[tuple[str, bool, bool, Any]]:
    return _primref.parameters(runtime, op)


def call_like_op(runtime: Runtime, op: str, kernel: Kernel, arguments: list[Any]) -> Any:
    """Passes keyword-only arguments by name, and only if they differ from their defaults."""
    positional = []
    keywords = {}
    for (name, keyword_only, has_default, default), value in zip(
        _parameters(runtime, op), arguments, strict=True
    ):
        if not keyword_only:
            positional.append(value)
        elif not (has_default and type(value) is type(default) and value == default):
            keywords[name] = value
    return kernel(*positional, **keywords)


def case_text(case: Case) -> str:
    is_text = isinstance(case, str) and case.lstrip().startswith("{")
    return str(case) if is_text else Path(case).read_text(encoding="utf-8-sig")


def kernel_name(kernel: Kernel) -> str:
    return str(getattr(kernel, "__name__", "kernel"))


@cache
def _runtime() -> Runtime:
    return Runtime("interpreter", False)


def _on_arrays(kernel: Kernel, from_dlpack: Kernel | None) -> Kernel:
    def convert(value: Any) -> Any:
        if isinstance(value, Strided):
            return from_dlpack(value.array()) if from_dlpack else value.array()
        if isinstance(value, list):
            return [convert(item) for item in value]
        return value.name if isinstance(value, Named) else value

    return lambda op, arguments: call_like_op(_runtime(), op, kernel, convert(arguments))


def check(
    op: str,
    kernel: Kernel,
    dtypes: Any = None,
    seed: int = 0,
    *,
    from_dlpack: Kernel | None = None,
    claims: Claims | None = None,
    **options: Any,
) -> Report:
    """Checks `kernel` against the op called `op`, such as "add.Tensor".

    The kernel gets tensors as `from_dlpack` makes them, and dtypes as their names. It returns any
    DLPack arrays. `options` are cases, shrink, isolate, timeout, jobs, shard_index and shard_count.
    """
    chosen = Options(
        lambda name: f"primref.validate.check({name!r}, kernel",
        dtype_names(dtypes),
        seed,
        **options,
    )
    run = _on_arrays(kernel, from_dlpack)
    return _primref.check(_runtime(), [op], kernel_name(kernel), run, claims or Claims(), chosen)


def replay(
    case: Case,
    kernel: Kernel,
    *,
    from_dlpack: Kernel | None = None,
    claims: Claims | None = None,
    **options: Any,
) -> Report:
    """Judges `kernel` on a case file, given by its path or its text."""
    run = _on_arrays(kernel, from_dlpack)
    return _primref.replay(
        _runtime(),
        case_text(case),
        kernel_name(kernel),
        run,
        claims or Claims(),
        Options(str, **options),
    )
