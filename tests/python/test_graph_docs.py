"""The examples in the pages on graphs, shapes and custom ops run, and print what the pages show."""

import re
import subprocess
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["graphs.md", "shape-analysis.md", "custom-ops.md"])
def test_page(page):
    blocks = re.findall(r"^```(\w+) ?(.*)\n((?s:.*?))^```", (DOCS / page).read_text(), re.MULTILINE)
    assert blocks
    graph = None
    for kind, command, text in blocks:
        if kind == "ir":
            graph = text
        elif kind == "output":
            assert (
                subprocess.check_output(["primref", command, "-"], input=graph, text=True) == text
            )
        elif kind == "python":
            exec(text, {})
