"""The README's example runs, and every link between the pages leads somewhere."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_example_finds_the_dropped_nan(capsys):
    readme = (ROOT / "README.md").read_text()
    (code,) = re.findall(r"```python\n(.*?)```", readme, re.DOTALL)
    (shown,) = re.findall(r"```text\n(.*?)```", readme, re.DOTALL)
    exec(code, {})
    assert shown in capsys.readouterr().out


def test_relative_links_resolve():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    links = [
        page.parent / target
        for page in pages
        for target in re.findall(r"\]\((?!https?:)([\w./-]+\.\w+)[)#]", page.read_text())
    ]
    assert len(links) > len(pages)
    assert [link for link in links if not link.exists()] == []
