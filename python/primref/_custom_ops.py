"""Registers Python functions as ops."""

import inspect
import types
import typing
from collections.abc import Callable, Sequence
from typing import Any

from primref._primref import Draw, DType, Registration, Tensor, argument_count
from primref.validate import dtype_names

InputRule = Callable[[Draw], Sequence[Any]]

_SCHEMA_TYPES: dict[Any, str] = {
    Tensor: "Tensor",
    int: "int",
    float: "float",
    complex: "complex",
    bool: "bool",
    str: "str",
    DType: "ScalarType",
}


def _schema_type(annotation: Any) -> str:
    if annotation in _SCHEMA_TYPES:
        return _SCHEMA_TYPES[annotation]
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (list, Sequence):
        return _schema_type(parts[0]) + "[]"
    if origin in (typing.Union, types.UnionType) and len(parts) == 2 and types.NoneType in parts:
        return _schema_type(next(part for part in parts if part is not types.NoneType)) + "?"
    raise TypeError(f"no schema has the type {annotation!r}; give the whole schema instead")


def _inferred_types(function: Callable[..., Any]) -> list[list[str]]:
    """The types of the parameters, and those of the results. What has no annotation is a tensor."""
    hints = typing.get_type_hints(function)
    parameters = [hints.get(name, Tensor) for name in inspect.signature(function).parameters]
    result = hints.get("return", Tensor)
    results = typing.get_args(result) if typing.get_origin(result) is tuple else [result]
    return [
        [_schema_type(parameter) for parameter in parameters],
        [_schema_type(item) for item in results if item is not types.NoneType],
    ]


def _on_a_list(function: Callable[..., Any] | None, count: int) -> Callable[..., Any] | None:
    """`function`, taking `count` arguments as one list, with the keyword-only ones last."""
    if function is None:
        return None
    signature = inspect.signature(function)
    names = [each.name for each in signature.parameters.values() if each.kind is each.KEYWORD_ONLY]
    first = count - len(names)
    try:
        signature.bind(*range(first), **dict.fromkeys(names))
    except TypeError as error:
        raise TypeError(
            f"the schema has {count} arguments, but the function takes {signature}"
        ) from error
    return lambda values: function(*values[:first], **dict(zip(names, values[first:], strict=True)))


def _register(
    schema: str,
    reference: Callable[..., Any] | None,
    kernel: Callable[..., Any] | None,
    inputs: InputRule | None = None,
    dtypes: Any = None,
) -> Registration:
    function = kernel or reference
    inferred = None if "(" in schema or function is None else _inferred_types(function)
    count = len(inferred[0]) if inferred else argument_count(schema)
    return Registration(
        schema,
        inferred,
        _on_a_list(reference, count),
        _on_a_list(kernel, count),
        inputs,
        dtype_names(dtypes),
    )


def register_ref(
    schema: str,
    reference: Callable[..., Any],
    *,
    inputs: InputRule | None = None,
    dtypes: Any = None,
) -> Registration:
    """Registers an op that is written on `primref.call`. It decomposes, fuses and has shapes.

    `schema` may be just a name such as "foo::bar". The op lasts as long as the result. `inputs`
    draws valid arguments for the validator, and `dtypes` are those that the first tensor may have.
    """
    return _register(schema, reference, None, inputs, dtypes)


def register_kernel(
    schema: str, kernel: Callable[..., Any], shape_rule: Callable[..., Any] | None = None
) -> Registration:
    """Registers an op that works on data. It gets `Tensor`s, and may give any DLPack tensors.

    `shape_rule` has the same parameters, and gives tensors of the results' types.
    """
    return _register(schema, shape_rule, kernel)
