"""The pages that `primref docs` generates are complete, and the copies in docs/ are current."""

import re
import subprocess
from pathlib import Path

import pytest

import primref

DOCS = Path(__file__).parents[2] / "docs"


def generated(page):
    return subprocess.check_output(["primref", "docs", page], text=True)


@pytest.mark.parametrize("path", [DOCS / f"{page}.md" for page in ("commands", "ops", "prims")])
def test_the_page_is_current(path):
    is_current = path.read_text() == generated(path.stem)
    assert is_current, f"run: ./dev run primref docs {path.stem} > docs/{path.name}"


def test_every_prim_has_a_section_with_its_meaning():
    sections = re.findall(r"^### (\w+)\n\n`\1\(.*`\n\n[^#\n]+$", generated("prims"), re.MULTILINE)
    prims = re.findall(r"^prims::(\w+)", "\n".join(primref.schemas()), re.MULTILINE)
    assert sorted(sections) == sorted(prims)


def test_every_overload_is_listed_once_under_a_file_that_exists():
    listed = []
    for link, ops in re.findall(
        r"^\| \[\w+\]\((.+?)\) \| (.*) \|$", generated("ops"), re.MULTILINE
    ):
        assert (DOCS / link).is_file()
        for name, overloads in re.findall(r"`(\w+)`(?: \((.*?)\))?", ops):
            listed += [f"{name}.{overload or 'default'}" for overload in overloads.split(", ")]
    names = re.findall(r"^aten::([\w.]+)", "\n".join(primref.schemas()), re.MULTILINE)
    assert sorted(listed) == sorted(name if "." in name else f"{name}.default" for name in names)
