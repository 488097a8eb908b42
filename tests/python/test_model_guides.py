"""The examples in the guides to exported models and to PyTorch run as they are written."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["running-models.md", "inside-pytorch.md"])
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", np.ones((3, 8), np.float32))
    blocks = re.findall(r"```(python|sh)\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    assert len(blocks) >= 2
    for language, code in blocks:
        if language == "python":
            exec(code, {"__name__": "example"})
        else:
            subprocess.run(["sh", "-e", "-c", code], check=True, capture_output=True)
