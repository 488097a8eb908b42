"""Runs the validator over all of PyTorch's CPU kernels that have a reference.

Each failure must be confirmed by a witness (witnesses.py), or be in baseline.txt.

./dev run python tools/eager/check.py --ops '^tril' --reproductions failures
"""

import argparse
import re
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path

import torch
from reproduction import script
from torch._ops import OpOverload
from witnesses import WITNESSES

import primref
import primref.torch
from primref.validate import Claims, Failure, Report

BASELINE = Path(__file__).with_name("baseline.txt")
UNSETTLED = "Not settled."


def kernels(pattern: str, core_only: bool) -> dict[str, OpOverload]:
    ops = {}
    for schema in primref.schemas():
        namespace, _, name = schema.partition("(")[0].partition("::")
        packet, _, overload = name.partition(".")
        if namespace == "aten" and re.search(pattern, name):
            op = getattr(getattr(torch.ops.aten, packet), overload or "default")
            # TorchScript's arithmetic on numbers has schemas too, but no kernels.
            if torch._C._dispatch_has_kernel(op.name()):
                ops[op.name()] = op
    return {name: op for name, op in ops.items() if not core_only or torch.Tag.core in op.tags}


def is_listed(op: OpOverload, failure: Failure) -> bool:
    """A line of the baseline stands for all overloads of an op, and its in-place form."""
    name = op.overloadpacket.__name__.removesuffix("_")
    lines = (line.partition("#")[0].split() for line in BASELINE.read_text().splitlines())
    return any(name in words[1:] and failure.fault in words[0].split(",") for words in lines)


def verdict(op: OpOverload, failure: Failure) -> str:
    # A result's strides are no fault of eager's, but those of an `out=` argument must stay.
    is_own_layout = failure.fault == "strides" and failure.message.startswith("result")
    if (
        failure.case_file
        and failure.fault not in ("accepted-invalid-call", "hang")
        and not is_own_layout
    ):
        claims = Claims(eager_strides=False, repeatable=False)
        for witness in WITNESSES:
            if primref.torch.replay(failure.case_file, partial(witness, op), claims=claims).ok:
                return str(witness.__doc__)
    return "It is in the baseline." if is_listed(op, failure) else UNSETTLED


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ops", default="", help="a pattern that an op's name must contain")
    parser.add_argument("--core", action="store_true", help="only Core ATen ops")
    parser.add_argument("--dtypes", nargs="+")
    parser.add_argument("--cases", type=int, default=16, help="for each op and dtype")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--report", type=Path, help="keep the report as JSON, or reuse it if it exists"
    )
    parser.add_argument("--reproductions", type=Path, help="a folder for a script of each failure")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    torch.set_num_threads(1)
    ops = kernels(options.ops, options.core)
    if options.report and options.report.exists():
        report = Report.from_json(options.report.read_text())
    else:
        report = primref.torch.check(
            list(ops.values()),
            None,
            options.dtypes,
            options.seed,
            cases=options.cases,
            jobs=0,
            timeout=2,
        )
        if options.report:
            options.report.write_text(report.to_json())

    names = defaultdict(set)
    for result in report.results:
        for failure in result.failures:
            op = ops[result.op]
            said = verdict(op, failure)
            names[said].add(op.overloadpacket.__name__.removesuffix("_"))
            story = f"{op} in {result.dtype}, {failure.fault}: {failure.message}\n{said}"
            if said == UNSETTLED:
                print(f"{story} {failure.call}", file=sys.stderr)
            if options.reproductions and failure.case_file:
                options.reproductions.mkdir(exist_ok=True)
                path = options.reproductions / f"{op}.{result.dtype}.{failure.fault}.py"
                path.write_text(script(op, failure.case_file, story))
    print(f"{report.checked} cases of {len(ops)} overloads, {len(report.failures)} failures")
    for said, members in sorted(names.items()):
        print(f"\n{said}\n{', '.join(f'`{name}`' for name in sorted(members))}")
    return int(UNSETTLED in names)


if __name__ == "__main__":
    sys.exit(main())
