"""Runs the validator over all of PyTorch's CPU kernels that have a reference.

./dev run python tools/check_eager.py --cases 16 --html eager.html
"""

import argparse
import re
import sys
from pathlib import Path

import torch

import primref
import primref.torch

BASELINE = Path(__file__).with_name("eager-baseline.txt")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ops", default="", help="a pattern that an op's name must contain")
    parser.add_argument("--dtypes", nargs="+")
    parser.add_argument("--cases", type=int, default=16, help="for each op and dtype")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=0)
    parser.add_argument("--no-shrink", action="store_true")
    parser.add_argument("--all", action="store_true", help="also show the known failures")
    parser.add_argument("--json", type=Path)
    parser.add_argument("--html", type=Path)
    options = parser.parse_args()

    torch.set_num_threads(1)
    ops = []
    for schema in primref.schemas():
        namespace, _, name = schema.partition("(")[0].partition("::")
        packet, _, overload = name.partition(".")
        # TorchScript's arithmetic on numbers has schemas too, but no kernels.
        if namespace == "aten" and re.search(options.ops, name):
            op = getattr(getattr(torch.ops.aten, packet), overload or "default")
            if torch._C._dispatch_has_kernel(op.name()):
                ops.append(op)
    report = primref.torch.check(
        ops,
        dtypes=options.dtypes,
        seed=options.seed,
        cases=options.cases,
        jobs=options.jobs,
        shrink=not options.no_shrink,
    )
    if not options.all:
        report.apply_baseline(BASELINE.read_text())
    print(report)
    if options.json:
        options.json.write_text(report.to_json())
    if options.html:
        options.html.write_text(report.to_html())
    return 0 if report.ok else 1


if __name__ == "__main__":
    sys.exit(main())
