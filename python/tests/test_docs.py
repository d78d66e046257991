"""The examples of the manual run as they are written."""

import importlib.util
import re
from pathlib import Path

import pytest
from pictures import photo, run_python

import libdwt

ROOT = Path(__file__).parents[2]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


def check(blocks, folder):
    """A line that prints has what it prints in its comment."""
    script = "".join(blocks)
    promised = re.findall(r"^ *print\(.*\)  # (.*)", script, re.MULTILINE)
    assert promised
    assert run_python(script, cwd=folder).splitlines() == promised


def test_on_the_host(tmp_path):
    check([block for block in examples("docs/python.md") if "cuda" not in block], tmp_path)


@pytest.mark.parametrize("library", ["torch", "cupy", "jax"])
def test_on_a_gpu(tmp_path, monkeypatch, library):
    if libdwt.devices() == ["cpu"]:
        pytest.skip("there is no GPU")
    if not importlib.util.find_spec(library):
        pytest.skip(f"{library} is not installed")
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    first, *rest = examples("docs/python.md")
    own = [block for block in rest if f"import {library}" in block]
    assert own
    check([first, *own], tmp_path)


def test_the_readme(tmp_path):
    libdwt.imwrite(tmp_path / "scan.jp2", photo(40, 60))
    run_python("".join(examples("README.md")), cwd=tmp_path)
    assert libdwt.imread(tmp_path / "half.jph").shape == (20, 30, 3)
