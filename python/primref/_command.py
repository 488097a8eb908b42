"""The `primref` command of a wheel, which keeps the real program inside the package."""

import os
import sys
from pathlib import Path


def main() -> None:
    os.execv(Path(__file__).with_name("primref"), ["primref", *sys.argv[1:]])
