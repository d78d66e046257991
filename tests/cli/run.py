"""Usage: run.py PROGRAM TEST..., where a TEST is test_MODULE[.Class[.method]]."""

import sys
import unittest
from pathlib import Path

import harness

if __name__ == "__main__":
    harness.Case.program = Path(sys.argv[1]).resolve()
    unittest.main(module=None, argv=[sys.argv[0], *sys.argv[2:]])
