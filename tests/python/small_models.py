"""A small BERT and a small ResNet with random weights, which backends are tried on."""

from functools import cache

import torch
from exporting import assert_agrees, save
from transformers import BertConfig, BertModel, ResNetConfig, ResNetModel

import primref


class Features(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model.eval().requires_grad_(False)

    def forward(self, *inputs):
        outputs = self.model(*inputs)
        return outputs.last_hidden_state, outputs.pooler_output


def bert():
    config = BertConfig(
        vocab_size=50,
        hidden_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=16,
        initializer_range=0.2,
    )
    mask = torch.tensor([[1] * 6, [1] * 4 + [0] * 2])
    return BertModel(config), (torch.randint(50, (2, 6)), mask)


def resnet():
    config = ResNetConfig(embedding_size=4, hidden_sizes=[8, 16], depths=[1, 2])
    return ResNetModel(config), (torch.randn(2, 3, 20, 20),)


@cache
def exported(make, folder):
    model, inputs = make()
    model = Features(model)
    return save(folder / f"{make.__name__}.pt2", model, inputs), model, inputs


def assert_runs_strictly(make, backend, folder):
    path, model, inputs = exported(make, folder)
    assert_agrees(primref.load(path, backend=str(backend), strict=True), model, *inputs)
