"""Turns a case file into a few lines that make the same call with PyTorch alone."""

import json
from typing import Any

import torch


def _source_of(value: Any, storages: list[str]) -> str:
    if value is None or isinstance(value, list):
        return "None" if value is None else f"[{', '.join(_source_of(x, storages) for x in value)}]"
    [(kind, content)] = value.items()
    if kind == "tensor":
        data, dtype = bytearray.fromhex(storages[content["storage"]]), content["dtype"]
        numbers = torch.frombuffer(data, dtype=getattr(torch, dtype)).tolist() if data else []
        layout = f"{content['sizes']}, {content['strides']}, {content['offset']}"
        return f"torch.tensor({numbers}, dtype=torch.{dtype}).as_strided({layout})"
    if kind in ("dtype", "memory_format"):
        return f"torch.{content}"
    if kind == "complex":
        return f"complex({content[0]}, {content[1]})"
    return repr(float(content) if kind == "float" else content)


def script(op: torch._ops.OpOverload, case_file: str, comment: str) -> str:
    case = json.loads(case_file)
    values = {name: _source_of(x, case["storages"]) for name, x in case["arguments"].items()}
    passed = [
        f"{each.name}={values[each.name]}" if each.kwarg_only else values[each.name]
        for each in op._schema.arguments
    ]
    lines = [f"# {line}" for line in comment.splitlines()]
    lines += ["from cmath import inf, infj, nan, nanj", "import torch"]
    return "\n".join([*lines, f"print(torch.ops.{op}(", *(f"    {x}," for x in passed), "))\n"])
