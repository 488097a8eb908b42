"""A `.pt2` file that was repacked runs as before. A damaged one is refused, and nothing crashes."""

import io
import json
import random
import zipfile

import pytest
import torch
from exporting import assert_agrees, save
from torch import nn

import primref

REFUSALS = (OSError, RuntimeError, IndexError, TypeError)
PROGRAM = "model/models/model.json"
WEIGHTS = "model/data/weights/model_weights_config.json"
X = torch.arange(12.0).view(3, 4)


class Model(nn.Linear):
    def forward(self, x):
        with torch.no_grad():
            low, high = super().forward(x).split(2, 1)
        with torch.autocast("cpu"):
            low = low[:, [1, 0]].softmax(1)
        y = torch.cond(x.sum() > 0, torch.sin, torch.cos, (high,))
        return {"y": torch.cat([y, low]).reshape(x.shape[0] * 4), "top": x.max(0)[1]}


@pytest.fixture(scope="module")
def model():
    torch.manual_seed(0)
    return Model(4, 4)


@pytest.fixture(scope="module")
def entries(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("clean") / "model.pt2"
    save(path, model, (X,), dynamic_shapes=({0: torch.export.Dim.DYNAMIC},))
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def packed(entries, compression=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, data in entries.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def load_bytes(path, data):
    path.unlink(missing_ok=True)
    path.write_bytes(data)
    return primref.load(path)


def is_refused(path, data):
    try:
        load_bytes(path, data)(X)
    except REFUSALS as error:
        assert not str(error).startswith(("std::", "vector", "map::", "basic_string")), error
        return True
    return False


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("root", ["", "a folder/renamed/"])
def test_a_repacked_archive_runs(path, model, entries, compression, root):
    moved = {"__MACOSX/._archive_format": b"x"}
    moved |= {root + name.removeprefix("model/"): data for name, data in entries.items()}
    assert_agrees(load_bytes(path, packed(moved, compression)), model, X)


@pytest.mark.parametrize(
    ("entry", "old", "new", "message"),
    [
        (PROGRAM, b'"major": 8', b'"major": 9', r"schema version is 9\.\d+, and primref reads 8"),
        (PROGRAM, b'"nodes"', b'"nodes', "model.json is not valid JSON"),
        (PROGRAM, b"_operator.mul", b"os.system", r"no reference for \[os.system\]"),
        (WEIGHTS, b'"use_pickle": false', b'"use_pickle": true', "never runs a pickle"),
        (WEIGHTS, b'{"as_int": 0}', b'{"as_int": 1}', "weight 'weight'.* the storage has 64"),
        (WEIGHTS, b'"weight_0"', b'"../../../x"', "the archive has no"),
        ("model/byteorder", b"little", b"big", "not little-endian"),
    ],
)
def test_the_cause_is_named(path, entries, entry, old, new, message):
    with pytest.raises(REFUSALS, match=f"model.pt2: .*{message}"):
        load_bytes(path, packed(entries | {entry: entries[entry].replace(old, new)}))


def test_other_files_are_recognised(path):
    torch.save({}, path)
    with pytest.raises(OSError, match="write it with torch.export.save"):
        primref.load(path)
    with pytest.raises(OSError, match="not a ZIP archive"):
        load_bytes(path, b"version https://example.com/spec\n")
    with pytest.raises(OSError, match="not a regular file"):
        primref.load(path.parent)


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_damaged_bytes(path, entries, compression):
    clean, rng, refused = packed(entries, compression), random.Random(0), 0
    for trial in range(400):
        data = bytearray(clean)
        # Half of the changes hit the directory at the end.
        place = rng.randrange(len(data) - 1000 if trial % 2 else 0, len(data))
        data[place] = rng.choice([0, 0x7F, 0xFF, rng.randrange(256)])
        refused += is_refused(path, data[:place] if trial % 10 == 0 else data)
    assert refused > 100


def test_an_error_may_quote_bytes_that_are_not_utf8(path, entries):
    data = packed(entries | {"model/archive_format": b"caf\xe9"})
    with pytest.raises(REFUSALS, match="caf\ufffd"):
        load_bytes(path, data)


def slots(node):
    """Each container in a JSON document, with each of its keys."""
    if isinstance(node, dict | list):
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            if key != "metadata":
                yield node, key
                yield from slots(node[key])


def test_hostile_json(path, entries):
    rng, refused = random.Random(0), 0
    for trial in range(1500):
        entry = WEIGHTS if trial % 8 == 0 else PROGRAM
        document = json.loads(entries[entry])
        places = list(slots(document))
        node, key = rng.choice(places)
        alike = [other[name] for other, name in places if name == key]
        odd = [None, -1, 0, 1, 5, 2**62, -(2**63), 1.5, "", "x", [], {}, True]
        if trial % 5 == 0:
            del node[key]
        else:
            node[key] = json.loads(json.dumps(rng.choice(alike if trial % 2 else odd)))
        refused += is_refused(path, packed(entries | {entry: json.dumps(document)}))
    assert refused > 400
