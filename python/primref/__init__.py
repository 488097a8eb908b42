"""PyTorch's ATen ops as references on a few primitives. Importing this does not need torch."""

import os

from primref._custom_ops import register_kernel, register_ref
from primref._decompose import decompose
from primref._primref import (
    Array,
    Draw,
    DType,
    Graph,
    Program,
    Registration,
    ShapeAnalyzer,
    Tensor,
    Undecided,
    __version__,
    call,
    overloads,
    schemas,
)

__all__ = [
    "Array",
    "DType",
    "Draw",
    "Graph",
    "Program",
    "Registration",
    "ShapeAnalyzer",
    "Tensor",
    "Undecided",
    "__version__",
    "call",
    "decompose",
    "load",
    "overloads",
    "register_kernel",
    "register_ref",
    "schemas",
]


def load(path: str | os.PathLike[str], *, backend: str = "onednn", strict: bool = False) -> Program:
    """Opens a file from `torch.export.save`. The result takes and returns DLPack tensors.

    With `strict`, a prim that the backend declines is an error and does not go to the interpreter.
    """
    return Program(os.fspath(path), backend, strict)
