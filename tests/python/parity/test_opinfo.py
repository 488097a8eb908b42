"""A fixed sample of every OpInfo entry differs from eager in the known ways, and in no others."""

import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import survey

HERE = Path(__file__).parent
# Eager's random numbers, rounding and choice of kernels follow the processor and the thread count.
# These are read when the libraries load, so the survey needs a process of its own.
SAME_EVERYWHERE = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_CBWR": "COMPATIBLE",
    "MKL_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "PYTHONHASHSEED": "0",
}


@pytest.fixture(scope="module")
def outcomes():
    command = [sys.executable, HERE / "survey.py"]
    printed = subprocess.check_output(command, env=os.environ | SAME_EVERYWHERE, text=True)
    # MKL prints its complaints among them.
    return [json.loads(line) for line in printed.splitlines() if line.startswith("{")]


@pytest.fixture(scope="module")
def known():
    paragraphs = (HERE / "known_differences.txt").read_text().strip().split("\n\n")
    assert all(text.startswith("# ") for text in paragraphs), "a paragraph starts with its reason"
    return {line for text in paragraphs for line in text.splitlines() if not line.startswith("#")}


def test_the_sample_is_broad(outcomes):
    assert sum(outcome["calls"] > 0 for outcome in outcomes) >= 680


def test_there_is_no_new_difference(outcomes, known):
    new = [
        f"{key} (in {outcome['entry']}): {example}"
        for outcome in outcomes
        for key, example in outcome["differences"].items()
        if key not in known
    ]
    assert not new, "\n".join(new)


def test_each_known_difference_still_shows(outcomes, known):
    gone = known - {key for outcome in outcomes for key in outcome["differences"]}
    assert not gone, "take these out of known_differences.txt:\n" + "\n".join(sorted(gone))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_crash_costs_one_entry(monkeypatch):
    def judge_entry(entry, samples):
        return os._exit(3) if entry.full_name == "b" else SimpleNamespace(calls=1, differences={})

    monkeypatch.setattr(survey, "judge_entry", judge_entry)
    entries = [SimpleNamespace(full_name=name) for name in "abc"]
    found = [outcome["differences"] for outcome in survey.survey(entries, 1)]
    assert found == [{}, {"b crash": "exit status 3"}, {}]
