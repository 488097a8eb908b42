"""Writes inputs for the fuzz target "pt2" to start from: python pt2_seeds.py FOLDER"""

import io
import sys
import zipfile
from pathlib import Path

import torch

PARTS = ("models/model.json", "model_weights_config.json", "model_constants_config.json")


class Branching(torch.nn.Linear):
    def forward(self, x):
        with torch.no_grad():
            low, high = super().forward(x).split(2, 1)
        y = torch.cond(x.sum() > 0, torch.sin, torch.cos, (high,))
        return {"y": torch.cat([y, low[:, [1, 0]]]).reshape(x.shape[0] * 4)}


def parts_of(program):
    buffer = io.BytesIO()
    torch.export.save(program, buffer)
    with zipfile.ZipFile(buffer) as archive:
        names = [next(n for n in archive.namelist() if n.endswith(part)) for part in PARTS]
        return b"\1".join(map(archive.read, names))


def main():
    dynamic = ({0: torch.export.Dim("batch", max=64)},)
    for number, (model, example) in enumerate(
        [
            (Branching(4, 4), torch.ones(3, 4)),
            (torch.nn.Conv2d(1, 2, 3, padding=1), torch.ones(2, 1, 4, 4)),
            (torch.nn.BatchNorm1d(3, affine=False), torch.ones(2, 3, 2)),
        ]
    ):
        program = torch.export.export(model, (example,), dynamic_shapes=dynamic)
        for name, form in {"whole": program, "core": program.run_decompositions()}.items():
            Path(sys.argv[1], f"{name}{number}").write_bytes(parts_of(form))


if __name__ == "__main__":
    main()
