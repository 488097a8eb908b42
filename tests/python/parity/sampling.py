"""Takes a seeded sample of an OpInfo entry's calls, and varies their layouts and forms."""

import random
import re
import zlib
from typing import Any

import torch
from call_trees import DTYPES, attempt, deep_copy, in_scope, tensors_in
from judge import Judge
from torch._C import DispatchKey
from torch.utils._pytree import tree_map

PASSES = ("plain", "strided", "composite", "inplace", "out", "nan")
# Besides float32, each entry gets this many of its dtypes.
OTHER_DTYPES = 2
# Beside pointwise ops and reductions, these must carry a NaN through.
CARRY_NAN = re.compile(r"softmax|pool|_norm$|^cum|^(add|b)?mm$|^convolution$|^sort$|^topk$")
# Passes in which PyTorch 2.14.1 itself is wrong: it writes outside a strided `out`, reads attention
# inputs as if their last stride were 1, and hands a NaN to LAPACK unchecked.
EAGER_FAULTS = {
    "linalg.lstsq": "nan",
    "linalg.lstsq.grad_oriented": "nan",
    "narrow_copy": "out",
    "tril": "out",
    "triu": "out",
    "torch.ops.aten._scaled_dot_product_flash_attention_for_cpu": "strided",
}


def scramble(leaf: Any, rng: random.Random) -> Any:
    """The same values in a random dimension order, at an offset, sometimes with gaps."""
    if not isinstance(leaf, torch.Tensor) or not in_scope(leaf):
        return leaf
    strides, extent = [0] * leaf.ndim, rng.choice((1, 1, 2))
    for dim in rng.sample(range(leaf.ndim), leaf.ndim):
        strides[dim] = extent
        extent *= max(leaf.shape[dim], 1)
    offset = rng.randrange(4)
    storage = torch.ones(extent + offset, dtype=leaf.dtype)
    return storage.as_strided(leaf.shape, strides, offset).copy_(leaf)


def overlaps_itself(leaf: Any) -> bool:
    """Writing to such a tensor has no defined result."""
    if not isinstance(leaf, torch.Tensor):
        return False
    places = torch.arange(leaf.untyped_storage().nbytes()).as_strided(leaf.shape, leaf.stride())
    return places.unique().numel() < leaf.numel()


def poison(tensor: torch.Tensor, rng: random.Random) -> torch.Tensor:
    """A copy with one NaN in it."""
    tensor = tensor.clone()
    tensor[tuple(map(rng.randrange, tensor.shape))] = torch.nan
    return tensor


def is_composite(op: Any) -> bool:
    return op.has_kernel_for_dispatch_key(DispatchKey.CompositeImplicitAutograd)


def carries_nan(op: Any) -> bool:
    tagged = {torch.Tag.pointwise, torch.Tag.reduction} & set(op.tags)
    return bool(tagged or CARRY_NAN.search(op.overloadpacket.__name__))


def run_sample(entry: Any, call: Any, judge: Judge, passes: list[str], rng: random.Random) -> None:
    def judged(function: Any, call: Any, **extra: Any) -> Any:
        args, kwargs = deep_copy(call)
        with judge:
            return attempt(function, *args, **kwargs, **extra)

    layouts = [call] if "plain" in passes else []
    if "strided" in passes:
        layouts.append(tree_map(lambda leaf: scramble(leaf, rng), call))
    for layout in layouts:
        judged(entry, layout)
        if "composite" in passes:  # Inference mode shows the ops that torch.export keeps whole.
            judge.wanted = is_composite
            with torch.inference_mode():
                judged(entry, layout)
            judge.wanted = lambda op: True
    if "inplace" in passes and entry.inplace_variant:
        for layout in layouts or [call]:
            if not overlaps_itself(layout[0][0]):
                judged(entry.inplace_variant, layout)
    (first, *rest), keywords = call
    if "nan" in passes and torch.is_tensor(first) and first.is_floating_point() and first.numel():
        judge.wanted = carries_nan
        judged(entry, ((poison(first, rng), *rest), keywords))
        judge.wanted = lambda op: True
    if "out" in passes and entry.supports_out and "out" not in call[1]:
        args, kwargs = deep_copy(call)
        result = attempt(entry, *args, **kwargs)
        if isinstance(result, torch.Tensor):
            judged(entry, call, out=scramble(torch.zeros_like(result), rng))
        elif isinstance(result, tuple) and len(tensors_in(result)) == len(result):
            judged(entry, call, out=tuple(torch.zeros_like(part) for part in result))


def run_backward(entry: Any, call: Any, judge: Judge) -> None:
    args, kwargs = call
    outputs = [t for t in tensors_in(attempt(entry, *args, **kwargs)) if t.requires_grad]
    inputs = [t for t in tensors_in(call) if t.requires_grad]
    if outputs and inputs:
        seeds = [torch.randn_like(output) for output in outputs]
        with judge:
            attempt(torch.autograd.grad, outputs, inputs, seeds, allow_unused=True)


def calls(samples: Any, count: int, rng: random.Random) -> list[Any]:
    found = [((sample.input, *sample.args), sample.kwargs) for sample in samples]
    found = [call for call in found if all(t.layout == torch.strided for t in tensors_in(call))]
    return rng.sample(found, min(count, len(found)))


def judge_entry(entry: Any, samples: int) -> Judge:
    """Runs up to `samples` samples for each chosen dtype. The choice depends on the name alone."""
    seed = zlib.crc32(entry.full_name.encode())
    judge, rng = Judge(), random.Random(seed)
    torch.manual_seed(seed)
    passes = [name for name in PASSES if name != EAGER_FAULTS.get(entry.full_name)]
    supported = DTYPES & set(entry.supported_dtypes("cpu"))
    others = sorted(supported - {torch.float32}, key=str)
    rng.shuffle(others)
    for dtype in [*(supported & {torch.float32}), *others[:OTHER_DTYPES]]:
        for call in calls(entry.sample_inputs("cpu", dtype, set_seed=False), samples, rng):
            run_sample(entry, call, judge, passes, rng)
    if torch.float32 in supported and entry.supports_autograd:
        inputs = entry.sample_inputs("cpu", torch.float32, requires_grad=True, set_seed=False)
        for call in calls(inputs, samples, rng):
            run_backward(entry, call, judge)
    if entry.error_inputs_func:
        bad = (case.sample_input for case in entry.error_inputs("cpu"))
        for args, kwargs in calls(bad, 4 * samples, rng):
            with judge:
                attempt(entry, *args, **kwargs)
    return judge
