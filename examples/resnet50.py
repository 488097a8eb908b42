"""Exports ResNet-50, runs it with `primref.load`, and compares its logits with PyTorch's.

./dev run python examples/resnet50.py
"""

import sys
import tempfile
from pathlib import Path

import torch
from transformers import AutoModelForImageClassification

import primref

NAME = "microsoft/resnet-50"
TOLERANCE = 1e-4


@torch.no_grad()
def main() -> int:
    model = AutoModelForImageClassification.from_pretrained(NAME).eval()
    torch.manual_seed(0)
    image = torch.nn.functional.interpolate(torch.randn(1, 3, 14, 14), 224, mode="bicubic")
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "resnet50.pt2")
        torch.export.save(torch.export.export(model, (torch.zeros_like(image),)), archive)
        logits = torch.from_dlpack(primref.load(archive, strict=True)(image)["logits"])

    expected = model(image).logits
    difference = float((logits - expected).abs().max() / (expected.max() - expected.min()))
    print(f"the largest difference from PyTorch is {difference:.1e} of the logits' range")
    return 0 if difference <= TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
