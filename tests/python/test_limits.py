"""The command, when memory or the disk runs out."""

import shlex

import numpy as np
import torch
from building import FAULTY, run
from exporting import save


def limited(limits, *command, **options):
    script = f"trap '' XFSZ; ulimit {limits}; exec {shlex.join(map(str, command))}"
    return run("bash", "-c", script, **options)


def test_in_four_gigabytes_a_small_job_runs_and_a_large_one_is_refused(tmp_path):
    np.save(tmp_path / "x.npy", np.ones(1, np.float32))
    for name, count in {"small": 1 << 20, "large": 1 << 31}.items():
        save(tmp_path / name, lambda x, n=count: x.expand(n) + 1, (torch.ones(1),))
    cap, x = f"-v {4 << 20}", tmp_path / "x.npy"
    limited(cap, "primref", "run", tmp_path / "small", x)
    limited(cap, "primref", "check", "softmax.int", "--dtype=float32")
    assert "out of memory" in limited(cap, "primref", "run", tmp_path / "large", x, status=2)


def test_a_full_disk_leaves_the_old_file(tmp_path):
    model = save(tmp_path / "model.pt2", lambda x: x + 1, (torch.ones(10000),))
    np.save(tmp_path / "x.npy", np.ones(10000, np.float32))
    (tmp_path / "y.npy").write_text("old")
    arguments = [model, tmp_path / "x.npy", "-o", tmp_path / "y.npy"]
    assert "y.npy: cannot write" in limited("-f 8", "primref", "run", *arguments, status=2)
    assert (tmp_path / "y.npy").read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 3


def test_cases_are_saved_even_if_the_report_cannot_be(tmp_path):
    options = ["--backend", FAULTY, "--dtype=float32", "--save", tmp_path, "--html=/dev/full"]
    printed = run(
        "primref", "check", "prims::exp", *options, status=2, FAULT="error", FAULTY_OP="exp"
    )
    assert "No space left" in printed
    assert list(tmp_path.glob("*exp*.json"))
