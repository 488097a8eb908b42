"""The README's example runs, and every link between the pages leads somewhere."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_example_finds_the_dropped_nan(capsys):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    exec(code, {})
    assert "nan" in capsys.readouterr().out.lower()


def test_relative_links_resolve():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    links = [
        page.parent / target
        for page in pages
        for target in re.findall(r"\]\((?!https?:)([\w./-]+\.\w+)[)#]", page.read_text())
    ]
    assert len(links) > len(pages)
    assert [link for link in links if not link.exists()] == []
