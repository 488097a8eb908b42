"""Graphs and schemas against live PyTorch."""

import subprocess

import pytest
import torch
from torch.nn import functional

import primref
from primref._primref import canonical_schema


def test_every_aten_schema_round_trips():
    schemas = [
        str(each) for each in torch._C._jit_get_all_schemas() if each.name.startswith("aten::")
    ]
    assert len(schemas) > 3000
    assert [text for text in schemas if canonical_schema(text) != text] == []


def test_core_aten_is_what_pytorch_tags():
    ours = set(primref._primref.core_aten_ops())
    for schema in primref.schemas():
        name = schema[: schema.index("(")]
        if name.startswith("aten::"):
            packet, _, overload = name.removeprefix("aten::").partition(".")
            op = getattr(getattr(torch.ops.aten, packet), overload or "default")
            assert (name in ours) == (torch.Tag.core in op.tags), name


def sizes_and_views(x, index):
    first, second = x.split(2)
    y = torch.cat([second, first]).view(x.size(0) * 2, -1)[1:, 0]
    return y * 2 + 0.5, x[:, index].max(1)[1], torch.zeros(x.size(1), dtype=torch.float64)


def attention(x, _index):
    scores = (x @ x.t()).masked_fill(torch.ones(4, 4).triu(1) > 0, float("-inf"))
    return functional.gelu(scores.softmax(-1) @ x, approximate="tanh"), x.to(torch.float16).sum()


def layers(x, index):
    image = functional.conv2d(x[None, None], x.new_ones(2, 1, 3, 3), padding=1).relu_()
    pooled = functional.max_pool2d(image, 2).flatten(1)
    return functional.layer_norm(pooled, [12]), functional.embedding(index, x).mean(-1)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("function", [sizes_and_views, attention, layers])
def test_traced_graphs_parse_run_and_have_pytorchs_shapes(function):
    inputs = torch.randn(4, 6), torch.tensor([0, 3, 1])
    graph = primref.Graph(str(torch.jit.trace(function, inputs).graph))
    declared = str(graph)
    assert graph.infer_shapes() == []
    assert str(graph) == declared
    for form in graph, primref.Graph(graph.to_torchscript()), graph.decompose():
        torch.testing.assert_close([torch.from_dlpack(y) for y in form(*inputs)], function(*inputs))


@pytest.mark.filterwarnings("ignore")
def test_a_traced_graphs_rounded_constants_have_shapes_but_no_data():
    table = torch.rand(2, 1, 3)
    graph = primref.Graph(str(torch.jit.trace(lambda x: x + table, torch.ones(3)).graph))
    assert "Float(2, 1, 3) = prim::Constant[value=<Tensor>]" in str(graph)
    with pytest.raises(RuntimeError, match="has no data"):
        graph(torch.ones(3))


def test_decompose_a_function():
    inputs = torch.randn(4, 10), torch.tensor([1, 0, 9, 3])
    graph = primref.decompose(lambda x, t: functional.cross_entropy(x, t), *inputs)
    assert "prims::gather" in str(graph) and "aten::" not in str(graph)
    assert graph.to_graphviz().startswith("digraph")
    torch.testing.assert_close(torch.from_dlpack(graph(*inputs)), functional.cross_entropy(*inputs))
    assert "aten::tanh" in str(primref.decompose(torch.tanh, inputs[0], keep=["tanh"]))


def test_the_commands_read_a_dynamic_pt2(tmp_path):
    model = torch.nn.Sequential(torch.nn.Linear(3, 5), torch.nn.ReLU())
    batch = torch.export.Dim("batch")
    program = torch.export.export(model, (torch.ones(4, 3),), dynamic_shapes=[{0: batch}])
    torch.export.save(program, tmp_path / "model.pt2")

    def run(command):
        return subprocess.check_output(["primref", command, tmp_path / "model.pt2"], text=True)

    symbol = next(iter(program.range_constraints))
    assert f"%relu : Float({symbol}, 5) = aten::relu(%linear)" in run("shapes")
    x = torch.randn(7, 3)
    prims = primref.Graph(run("decompose"))
    assert "aten::linear" not in str(prims)
    actual = prims(*(weight.detach() for weight in model.parameters()), x)
    torch.testing.assert_close(torch.from_dlpack(actual), model(x))
