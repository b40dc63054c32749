"""Public test vectors. They are other people's data, so they live beside the checkout."""

import json
import os
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[2] / "shared" / "vectors"


def load_vectors(name):
    path = FOLDER / name
    if not path.exists():
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"the public vectors are not at {path}")
    return json.loads(path.read_text())
