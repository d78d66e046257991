"""Seeded pictures, and what the tests share."""

import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np


def noise(shape, dtype="u1", bits=None, seed=0):
    dtype = np.dtype(dtype)
    span = 1 << (bits or min(8 * dtype.itemsize, 24))
    low = -span // 2 if dtype.kind == "i" else 0
    return np.random.default_rng(seed).integers(low, low + span, shape).astype(dtype)


def photo(height, width, channels=3, seed=0):
    """Smooth enough for lossy coding to have something to gain."""
    y, x, c = np.ogrid[:height, :width, :channels]
    waves = 128 + 60 * np.sin(x / 9 + c + seed) + 50 * np.cos(y / 13 - c)
    picture = (waves + noise((height, width, channels), bits=3, seed=seed)).astype(np.uint8)
    return picture[..., 0] if channels == 1 else picture


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


def largest_error(actual, expected):
    assert actual.shape == expected.shape
    return np.abs(actual.astype(np.int64) - expected).max()


def psnr(actual, expected):
    return 10 * np.log10(255**2 / np.mean((actual.astype(float) - expected) ** 2))


def with_damaged_block(coded):
    """A lossless HT file whose headers are sound, and whose last code-block states an impossible suffix length."""
    return coded[:-4] + b"\x8f\xff" + coded[-2:]


def run_cli(*arguments, cwd):
    subprocess.run([Path(sys.executable).with_name("dwt-cli"), *arguments], cwd=cwd, check=True)


def run_python(script, *arguments, **options):
    """What a script prints in an interpreter of its own."""
    command = [sys.executable, "-c", textwrap.dedent(script), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()
