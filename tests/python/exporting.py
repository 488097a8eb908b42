"""Exports modules and compares primref's results with eager's."""

import copy

import torch
from torch.utils import _pytree as pytree

import primref


class Function(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.forward = function


def save(path, model, args, kwargs=None, *, decompose=False, **options):
    module = model if isinstance(model, torch.nn.Module) else Function(model)
    program = torch.export.export(module, *copy.deepcopy((args, kwargs)), **options)
    torch.export.save(program.run_decompositions() if decompose else program, path)
    return path


def load(path, *args, **options):
    return primref.load(save(path, *args, **options))


def to_torch(results):
    return pytree.tree_map_only(primref.Array, torch.from_dlpack, results)


def assert_agrees(program, model, *args, **kwargs):
    with torch.no_grad():
        expected = model(*copy.deepcopy(args), **copy.deepcopy(kwargs))
    actual = to_torch(program(*args, **kwargs))
    assert pytree.tree_structure(actual) == pytree.tree_structure(expected)
    torch.testing.assert_close(actual, expected)
