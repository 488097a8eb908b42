"""Shows what a PyTorch function becomes."""

import inspect
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

from primref._primref import Graph


def decompose(
    fn: Callable[..., Any],
    *examples: Any,
    to: Literal["prims", "core"] = "prims",
    keep: Sequence[str] = (),
    dynamic_shapes: Any = None,
) -> Graph:
    """The graph of a PyTorch function or module on `examples`, decomposed to prims or Core ATen.

    Print the result, or draw its `to_graphviz()`. The ops named in `keep` stay whole, and
    `dynamic_shapes` is as for `torch.export.export`. Any weights are the graph's first inputs.
    """
    import torch

    module = fn if isinstance(fn, torch.nn.Module) else torch.nn.Module()
    if module is not fn:
        module.forward = fn if inspect.isfunction(fn) else lambda *inputs: fn(*inputs)
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "function.pt2")
        torch.export.save(
            torch.export.export(module, examples, dynamic_shapes=dynamic_shapes), path
        )
        return Graph.from_pt2(path).decompose(to, [keep] if isinstance(keep, str) else list(keep))
