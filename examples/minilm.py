"""Exports all-MiniLM-L6-v2, embeds sentences with `primref run`, and compares with PyTorch.

./dev run python examples/minilm.py
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

NAME = "sentence-transformers/all-MiniLM-L6-v2"
EXAMPLES = ["One sentence to export with.", "Another."]
SENTENCES = ["The cat sleeps on the sofa.", "A kitten naps on a couch.", "Rates rose."]
TOLERANCE = 1e-4


class Embedder(torch.nn.Module):
    """The mean over each sentence's tokens, scaled to unit length."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = AutoModel.from_pretrained(NAME)

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        tokens = self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        weights = mask.unsqueeze(-1)
        return torch.nn.functional.normalize((tokens * weights).sum(1) / weights.sum(1))


@torch.no_grad()
def main() -> int:
    tokenizer, model = AutoTokenizer.from_pretrained(NAME), Embedder().eval()

    def encode(texts: list[str]) -> tuple[torch.Tensor, torch.Tensor]:
        batch = tokenizer(texts, padding=True, return_tensors="pt")
        return batch.input_ids, batch.attention_mask

    free = dict.fromkeys((0, 1), torch.export.Dim.DYNAMIC)
    program = torch.export.export(model, encode(EXAMPLES), dynamic_shapes=(free, free))
    ids, mask = encode(SENTENCES)
    with tempfile.TemporaryDirectory() as folder:
        torch.export.save(program, Path(folder, "minilm.pt2"))
        np.save(Path(folder, "ids.npy"), ids.numpy())
        np.save(Path(folder, "mask.npy"), mask.numpy())
        command = "primref run minilm.pt2 ids.npy mask.npy --strict -o embeddings.npy"
        subprocess.run(command.split(), cwd=folder, check=True)
        embeddings = np.load(Path(folder, "embeddings.npy"))

    for sentence, similarity in zip(SENTENCES, embeddings @ embeddings[0], strict=True):
        print(f"{similarity:6.3f}  {sentence}")
    difference = np.abs(embeddings - model(ids, mask).numpy()).max()
    print(f"the largest difference from PyTorch is {difference:.1e}")
    return 0 if difference <= TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
