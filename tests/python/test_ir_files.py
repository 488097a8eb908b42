"""Runs `primref` on each file in ir/, and compares its output with the file's comments.

`# RUN:` gives the command. Each `# CHECK:` text must be on a later line than the one before, and a
`# CHECK-NOT:` text on none of the lines between its neighbours.
"""

import re
import subprocess
from pathlib import Path

import pytest

FILES = sorted((Path(__file__).parent / "ir").glob("*.ir"))


def unmet_check(checks, output):
    lines, forbidden = output.splitlines(), []
    for kind, text in [*checks, ("CHECK", None)]:
        if kind == "CHECK-NOT":
            forbidden.append(text)
            continue
        found = (
            len(lines)
            if text is None
            else next((i for i, line in enumerate(lines) if text in line), None)
        )
        if found is None:
            return f"CHECK: {text}"
        for unwanted in forbidden:
            if any(unwanted in line for line in lines[:found]):
                return f"CHECK-NOT: {unwanted}"
        lines, forbidden = lines[found + 1 :], []
    return None


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_file(path):
    source = path.read_text()
    command = re.search(r"# RUN: (.*)", source)[1].split()
    status = re.search(r"# STATUS: (\d)", source)
    run = subprocess.run(["primref", *command, path], capture_output=True, text=True, check=False)
    output = run.stdout + run.stderr
    assert run.returncode == (int(status[1]) if status else 0), output
    checks = re.findall(r"# (CHECK|CHECK-NOT): (.*)", source)
    assert checks
    assert unmet_check(checks, output) is None, output


def test_checks_can_fail():
    assert unmet_check([("CHECK", "b"), ("CHECK", "a")], "a\nb") == "CHECK: a"
    assert unmet_check([("CHECK", "a"), ("CHECK-NOT", "b")], "a\nb") == "CHECK-NOT: b"
