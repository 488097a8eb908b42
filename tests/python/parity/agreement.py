"""Says whether primref's outcome of one call agrees with eager's, and if not, how it differs."""

import re
from collections.abc import Callable
from typing import Any

import torch
from call_trees import attempt, base_name, deep_copy, describe, tensors_in
from torch._ops import OpOverload
from torch.utils._pytree import tree_leaves, tree_map

# (rtol, atol), as in torch.testing.assert_close, but too tight for float32 to pass as float64.
TOLERANCES = {
    torch.float16: (1e-3, 1e-5),
    torch.bfloat16: (1.6e-2, 1e-5),
    torch.float32: (1.3e-6, 1e-5),
    torch.float64: (1e-8, 1e-8),
    torch.complex64: (1.3e-6, 1e-5),
    torch.complex128: (1e-8, 1e-8),
}

UNINITIALISED = {
    "empty",
    "empty_like",
    "empty_permuted",
    "empty_strided",
    "new_empty",
    "new_empty_strided",
    "resize_",
    "resize_as_",
}
# Later results are scratch space, or indices that ties leave open.
FIRST_RESULT_ONLY = {
    "_ctc_loss",
    "_embedding_bag",
    "_embedding_bag_forward_only",
    "embedding_bag",
    "kthvalue",
    "log_sigmoid_forward",
    "median",
    "mode",
    "nanmedian",
    "topk",
}
RETURNS_INDICES = {"kthvalue", "median", "mode", "nanmedian", "topk"}
# Eager's float64 results are only good to about 1e-6.
SINGLE_PRECISION = re.compile(r"special_(airy_ai|bessel_[jy][01])")
# Strides of size-0 and size-1 dimensions count too for these.
EXACT_STRIDES = {"clone", "contiguous", "empty", "empty_like", "empty_strided", "expand"}


def widen(leaf: Any) -> Any:
    dtype = leaf.dtype if isinstance(leaf, torch.Tensor) else leaf
    if not isinstance(dtype, torch.dtype) or dtype not in TOLERANCES:
        return leaf
    wide = torch.complex128 if dtype.is_complex else torch.float64
    return leaf.to(wide) if isinstance(leaf, torch.Tensor) else wide


def densify(leaf: Any) -> Any:
    return leaf.contiguous() if isinstance(leaf, torch.Tensor) else leaf


def values_agree(
    actual: torch.Tensor, expected: torch.Tensor, precise: Callable[[], Any], pointwise: bool
) -> bool:
    """Close to eager, or else about as close to the float64 result as eager is."""
    if expected.dtype not in TOLERANCES:
        return torch.equal(actual, expected)
    rtol, atol = TOLERANCES[expected.dtype]
    got, want = widen(actual), widen(expected)
    if atol == 0 and not got.is_complex() and (1 / got == -1 / want)[want == 0].any():
        return False  # With no absolute tolerance, the sign of a zero counts.
    good = torch.isclose(got, want, rtol, atol, equal_nan=True)
    if good.all():
        return True
    exact = precise()
    usable = isinstance(exact, torch.Tensor) and exact.shape == expected.shape
    exact = widen(exact) if usable and exact.dtype in TOLERANCES else want
    good |= torch.isclose(got, widen(exact.to(expected.dtype)), rtol, atol, equal_nan=True)
    slack = 2 * (want - exact).abs().nan_to_num(0, 0, 0)
    if not pointwise:  # Sums cancel, so their error scales with the largest result.
        slack = slack.max() + rtol * exact.abs().nan_to_num(0, 0, 0).max()
    return bool((good | ((got - exact).abs() <= slack + atol)).all())


def alias_of(result: torch.Tensor, inputs: list[torch.Tensor]) -> tuple[int, int] | None:
    """The first input whose storage holds `result`, and the byte offset into it."""
    for index, tensor in enumerate(inputs):
        storage = tensor.untyped_storage()
        offset = result.data_ptr() - storage.data_ptr()
        if 0 <= offset < storage.nbytes():
            return index, offset
    return None


def strides_agree(op: OpOverload, actual: torch.Tensor, expected: torch.Tensor) -> bool:
    if base_name(op) in EXACT_STRIDES:
        return actual.stride() == expected.stride()
    pairs = zip(expected.shape, actual.stride(), expected.stride(), strict=True)
    return expected.numel() == 0 or all(size == 1 or a == b for size, a, b in pairs)


def gaps(tensor: torch.Tensor) -> torch.Tensor:
    """The bytes of its storage that `tensor` does not cover."""
    raw = torch.empty(0, dtype=torch.uint8).set_(tensor.untyped_storage().clone())
    size = tensor.element_size()
    strides = [stride * size for stride in tensor.stride()]
    raw.as_strided((*tensor.shape, size), (*strides, 1), tensor.storage_offset() * size).zero_()
    return raw


def named_arguments(op: OpOverload, args: tuple, kwargs: dict) -> dict[str, Any]:
    named = {argument.name: argument.default_value for argument in op._schema.arguments}
    return named | dict(zip(named, args, strict=False)) | kwargs


def indices_agree(named: dict[str, Any], values: torch.Tensor, indices: torch.Tensor) -> bool:
    source, dim = named["self"], named["dim"]
    if source.ndim == 0 or values.numel() == 0:
        return not indices.any()
    if values.ndim < source.ndim:
        values, indices = values.unsqueeze(dim), indices.unsqueeze(dim)
    picked = attempt(source.gather, dim, indices)
    if isinstance(picked, Exception) or not indices.sort(dim).values.diff(dim=dim).all():
        return False
    return bool(((picked == values) | (picked.isnan() & values.isnan())).all())


def compare(op, pristine, call, expected, theirs, actual, random) -> tuple[str, str]:
    """Compares the results, then the inputs as the call left them. Strides are reported last."""
    name, named = base_name(op), named_arguments(op, *pristine)
    inputs, their_inputs = tensors_in(call), tensors_in(theirs)
    results, their_results = tree_leaves(expected), tree_leaves(actual)
    if len(results) != len(their_results):
        return "shape", f"{len(their_results)} results, eager has {len(results)}"
    lazy = any(t.is_conj() or t.is_neg() for t in inputs + tensors_in(expected))
    pointwise = torch.Tag.pointwise in op.tags
    # How an unstable sort orders ties depends on the processor.
    is_unstable_sort = name == "sort" and not named.get("stable")
    first_result_only = name in FIRST_RESULT_ONLY or is_unstable_sort
    returns_indices = name in RETURNS_INDICES or is_unstable_sort
    verdict = ("ok", "")

    def rerun(index: int, convert: Callable[[Any], Any]) -> Any:
        again = tree_map(convert, deep_copy(pristine))
        leaves = tree_leaves(attempt(op, *again[0], **again[1])) + tensors_in(again)
        return leaves[index] if len(leaves) == len(results) + len(inputs) else None

    def precise(index: int) -> Any:
        torch.set_default_dtype(torch.float64)
        result = rerun(index, widen)
        torch.set_default_dtype(torch.float32)
        return result

    def agrees(got: torch.Tensor, want: torch.Tensor, index: int) -> bool:
        if values_agree(got, want, lambda: precise(index), pointwise):
            return True
        # A few eager kernels misread strides; their answer on dense copies is then the right one.
        dense = None if name.startswith("as_strided") else rerun(index, densify)
        comparable = isinstance(dense, torch.Tensor) and dense.shape == got.shape
        return comparable and values_agree(got, dense, lambda: precise(index), pointwise)

    for index, (got, want) in enumerate(
        zip(their_results + their_inputs, results + inputs, strict=True)
    ):
        is_result = index < len(results)
        where = f"result {index}" if is_result else f"input {index - len(results)} afterwards"
        if not isinstance(want, torch.Tensor):
            if type(got) is not type(want) or not (got == want or (got != got and want != want)):
                return "values", f"{where} is {got!r}, eager has {want!r}"
            continue
        if not isinstance(got, torch.Tensor) or got.shape != want.shape:
            return "shape", f"{where} is {describe(got)}, eager has {describe(want)}"
        if got.dtype != want.dtype:
            return "dtype", f"{where} is {got.dtype}, eager has {want.dtype}"
        if is_result and want.numel() and not lazy:
            if alias_of(got, their_inputs) != alias_of(want, inputs):
                return "aliasing", f"{where} should alias {alias_of(want, inputs)}"
        if not lazy and not strides_agree(op, got, want):
            verdict = "strides", f"{where} has {got.stride()}, eager has {want.stride()}"
        if first_result_only and any(want is later for later in results[1:]):
            continue
        if random or name in UNINITIALISED:
            continue
        if is_result and op._schema.is_mutable and want.numel() and got.stride() == want.stride():
            if any(want is tensor for tensor in inputs) and not torch.equal(gaps(got), gaps(want)):
                return "values", f"memory around {where} was overwritten"
        if name == "topk" and not named["sorted"] and want is results[0]:
            got, want = got.sort(named["dim"]).values, want.sort(named["dim"]).values
        if SINGLE_PRECISION.match(name) and want.dtype == torch.float64:
            got, want = got.float(), want.float()
        if not agrees(got, want, index):
            return "values", f"{where} starts {head(got)}, eager's {head(want)}"
    if returns_indices and len(results) == 2 and not indices_agree(named, *their_results):
        return "values", "the indices do not point at the values"
    return verdict


def head(tensor: torch.Tensor) -> list:
    return tensor.resolve_conj().resolve_neg().flatten()[:6].tolist()
