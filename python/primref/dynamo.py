"""The backend behind `torch.compile(model, backend="primref")`.

AOTAutograd splits a model into forward and backward graphs of ATen ops. Each becomes one function
that primref fuses and runs; no op goes back to PyTorch.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import torch
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch._ops import OpOverload
from torch.fx import GraphModule, Node

from primref._primref import Assembler, Runtime, TorchFunction, has_reference


def _target_name(target: Any) -> str:
    """As `.pt2` files spell it."""
    if isinstance(target, OpOverload):
        return f"torch.ops.{target}"
    return f"{target.__module__}.{target.__name__}"


class _Translation:
    """One FX graph as a primref graph. Its constant tensors become inputs after its own."""

    def __init__(self, module: GraphModule, runtime: Runtime, unused_inputs: int = 0) -> None:
        self.graph = Assembler()
        self.constants: list[torch.Tensor] = []
        self._runtime = runtime
        # A node that gives several values has a list, for `getitem` to pick from.
        self._values: dict[Node, Any] = {}
        for node in module.graph.nodes:
            if node.op == "placeholder":
                self._values[node] = self.graph.input(node.name)
        self._add_unused_inputs(unused_inputs)
        for node in module.graph.nodes:
            if node.op == "get_attr":
                self._values[node] = self._attribute(operator.attrgetter(node.target)(module))
            elif node.op == "output":
                self.graph.finish([self._argument(output) for output in node.args[0]])
            elif node.op != "placeholder":
                self._values[node] = self._call(node)

    def _add_unused_inputs(self, count: int) -> None:
        for _ in range(count):
            self.graph.input("unused")

    def _attribute(self, attribute: Any) -> Any:
        if isinstance(attribute, GraphModule):
            return attribute
        self.constants.append(attribute)
        return self.graph.input("constant")

    def _argument(self, argument: Any) -> int:
        value = self._values[argument] if isinstance(argument, Node) else None
        if isinstance(value, int):
            return value
        if value is not None:
            return self.graph.pack(value)
        if isinstance(argument, list | tuple):
            return self.graph.pack([self._argument(item) for item in argument])
        return self.graph.constant(argument)

    def _call(self, node: Node) -> Any:
        if node.target is operator.getitem:
            return self._values[node.args[0]][node.args[1]]
        if node.target is torch.ops.higher_order.cond:
            return self._cond(*node.args)
        arguments = [("", argument) for argument in node.args] + list(node.kwargs.items())
        named = [(name, self._argument(argument)) for name, argument in arguments]
        results = self.graph.call(self._runtime, _target_name(node.target), named)
        if len(results) != 1:
            return results
        example = node.meta.get("val")
        if isinstance(example, list | tuple):
            return self.graph.unpack(results[0], len(example))
        return results[0]

    def _cond(self, condition: Any, if_true: Node, if_false: Node, operands: Any) -> list[int]:
        # Both branches take the same inputs: the operands, and then the constants of each.
        first = _Translation(self._values[if_true], self._runtime)
        second = _Translation(self._values[if_false], self._runtime, len(first.constants))
        first._add_unused_inputs(len(second.constants))
        inputs = [self._argument(operand) for operand in operands]
        inputs += [self._attribute(constant) for constant in first.constants + second.constants]
        return self.graph.cond(self._argument(condition), first.graph, second.graph, inputs)


def _refuse_missing_ops(module: GraphModule, runtime: Runtime) -> None:
    targets = {
        _target_name(node.target)
        for part in module.modules()
        if isinstance(part, GraphModule)
        for node in part.graph.nodes
        if node.op == "call_function"
        and node.target not in (operator.getitem, torch.ops.higher_order.cond)
    }
    if missing := sorted(target for target in targets if not has_reference(runtime, target)):
        raise NotImplementedError(f"primref has no reference for {', '.join(missing)}")


def _compile(
    runtime: Runtime, module: GraphModule, examples: Sequence[Any]
) -> Callable[[list[Any]], Any]:
    _refuse_missing_ops(module, runtime)
    translation = _Translation(module, runtime)
    function, constants = TorchFunction(translation.graph, runtime), translation.constants

    def run(inputs: list[Any]) -> Any:
        return function([*inputs, *constants])

    run._boxed_call = True  # type: ignore[attr-defined]  # It takes its inputs as one list.
    return run


def backend(
    module: GraphModule, examples: Sequence[Any], options: Mapping[str, Any] | None = None
) -> Any:
    """Compiles one graph of Dynamo's. The options are `backend` and `strict`, as for `load`."""
    options = options or {}
    if unknown := sorted(set(options) - {"backend", "strict"}):
        raise ValueError(f"primref's options are 'backend' and 'strict', but got {unknown}")
    runtime = Runtime(
        str(options.get("backend", "onednn")),
        torch.get_default_dtype() == torch.float64,
        bool(options.get("strict", False)),
    )
    compiler = partial(_compile, runtime)
    return aot_autograd(
        fw_compiler=compiler,
        bw_compiler=compiler,
        # Fusion makes it cheaper to compute pointwise results again than to keep them.
        partition_fn=min_cut_rematerialization_partition,
        keep_inference_input_mutations=True,
    )(module, examples)
