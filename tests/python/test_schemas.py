"""Each reference has the schema that PyTorch gives the op."""

import torch

import primref


def test_every_aten_schema_is_pytorchs():
    theirs = {str(schema) for schema in torch._C._jit_get_all_schemas()}
    ours = [schema for schema in primref.schemas() if schema.startswith("aten::")]
    assert len(ours) > 300
    assert [schema for schema in ours if schema not in theirs] == []
