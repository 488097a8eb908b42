"""Runs a sample of PyTorch's operator test suite (OpInfo) against primref.

Prints a line of JSON for each entry, with the calls that it made and where they differ from eager.
"""

import argparse
import json
import multiprocessing
import re
import signal
import sys
import types
import unittest
import warnings
from collections.abc import Iterator
from multiprocessing.connection import Connection
from typing import Any

import torch
from call_trees import DTYPES
from sampling import judge_entry

OUT_OF_SCOPE = re.compile(r"sparse|triton|_scaled_mm|jiterator|^chalf$")
SECONDS_PER_ENTRY = 300


def opinfo_entries(pattern: str) -> list[Any]:
    # PyTorch's suite imports expecttest for a base class alone, and conda-forge lacks the package.
    sys.modules.setdefault("expecttest", types.SimpleNamespace(TestCase=unittest.TestCase))
    from torch.testing._internal.common_methods_invocations import op_db

    return [
        entry
        for entry in op_db
        if DTYPES & set(entry.supported_dtypes("cpu"))
        and not OUT_OF_SCOPE.search(entry.full_name)
        and re.search(pattern, entry.full_name)
    ]


def work(entries: list[Any], samples: int, pipe: Connection) -> None:
    for entry in entries:
        signal.alarm(SECONDS_PER_ENTRY)
        judge = judge_entry(entry, samples)
        pipe.send((judge.calls, judge.differences))


def survey(entries: list[Any], samples: int) -> Iterator[dict[str, Any]]:
    """A child process does the work. If it dies, that costs one entry, and another goes on."""
    context = multiprocessing.get_context("fork")
    while entries:
        reader, writer = context.Pipe(duplex=False)
        child = context.Process(target=work, args=(entries, samples, writer))
        child.start()
        writer.close()
        is_alive = True
        while entries and is_alive:
            name, entries = entries[0].full_name, entries[1:]
            try:
                calls, differences = reader.recv()
            except EOFError:
                child.join()
                is_alive = False
                calls, differences = 0, {f"{name} crash": f"exit status {child.exitcode}"}
            yield {"entry": name, "calls": calls, "differences": differences}
        child.join()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", default="", help="regular expression for entry names")
    parser.add_argument("--samples", type=int, default=3, help="for each entry and dtype")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    for outcome in survey(opinfo_entries(options.entries), options.samples):
        print(json.dumps(outcome), flush=True)


if __name__ == "__main__":
    main()
