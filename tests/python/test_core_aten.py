"""A backend that writes the core prims gets all of Core ATen."""

import subprocess

import pytest
import torch

import primref


def run_prims(*arguments):
    return subprocess.check_output(["primref", "prims", *arguments], text=True).splitlines()


def prims_needed(names):
    lines = (line.split() for line in run_prims("--cases", "4", *names))
    return {name.removesuffix(":"): set(prims) for name, *prims in lines}


@pytest.fixture(scope="module")
def core_overloads():
    names = set()
    for schema in torch._C._jit_get_all_schemas():
        if schema.name.startswith("aten::"):
            *_, tags = torch._C._get_operation_overload(schema.name, schema.overload_name)
            if torch.Tag.core in tags:
                names.add(f"{schema.name}.{schema.overload_name}".removesuffix("."))
    assert len(names) >= 193
    return names


def test_there_are_at_most_64_core_prims():
    assert 0 < len(run_prims()) <= 64


def test_every_core_overload_has_a_reference(core_overloads):
    assert core_overloads - {schema.split("(")[0] for schema in primref.schemas()} == set()


def test_every_core_overload_decomposes_to_core_prims(core_overloads):
    core_prims = set(run_prims())
    needed = prims_needed(sorted(core_overloads))
    assert needed.keys() == core_overloads
    assert {name: prims - core_prims for name, prims in needed.items() if prims - core_prims} == {}


def test_a_host_prim_would_be_noticed():
    assert "lgamma" in prims_needed(["lgamma"])["aten::lgamma"] - set(run_prims())
