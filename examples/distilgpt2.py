"""Exports distilgpt2 once, generates text with examples/generate.cpp, and compares with PyTorch.

./dev run python examples/distilgpt2.py
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

NAME = "distilbert/distilgpt2"
PROMPT = "A compiler turns a program into"
NEW_TOKENS = 20
GENERATE = Path(__file__).parent.parent / "build/examples/generate"


class NextToken(torch.nn.Module):
    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.model(ids, use_cache=False, logits_to_keep=1).logits


def main() -> int:
    tokenizer = AutoTokenizer.from_pretrained(NAME)
    model = AutoModelForCausalLM.from_pretrained(NAME).eval()
    prompt = tokenizer(PROMPT, return_tensors="pt")
    ids = prompt.input_ids
    greedy = model.generate(**prompt, max_new_tokens=NEW_TOKENS, do_sample=False)
    expected = greedy[0, ids.shape[1] :].tolist()

    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "distilgpt2.pt2")
        length = {1: torch.export.Dim.DYNAMIC}
        program = torch.export.export(NextToken(model), (ids,), dynamic_shapes=(length,))
        torch.export.save(program, archive)
        command = [GENERATE, archive, len(expected), *ids[0].tolist()]
        tokens = [int(line) for line in subprocess.check_output(list(map(str, command))).split()]

    print(PROMPT + tokenizer.decode(tokens))
    agreeing = sum(ours == theirs for ours, theirs in zip(tokens, expected, strict=True))
    print(f"{agreeing} of {len(expected)} tokens are PyTorch's")
    return 0 if tokens == expected else 1


if __name__ == "__main__":
    sys.exit(main())
