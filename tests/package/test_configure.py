"""How `meson setup` finds the CUDA toolkit."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class ScriptAsNvcc(unittest.TestCase):
    def configure(self, script, *options):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.build, nvcc = Path(scratch.name, "build"), Path(scratch.name, "bin/nvcc")
        nvcc.parent.mkdir()
        nvcc.write_text(f"#!/bin/sh\n{script}\n")
        nvcc.chmod(0o755)
        return subprocess.run(
            ["meson", "setup", "-Dtests=disabled", *options, self.build, ROOT],
            env={**os.environ, "PATH": f"{nvcc.parent}:{os.environ['PATH']}"},
            capture_output=True,
            text=True,
            check=False,
        )

    def builds_kernels(self):
        targets = json.loads((self.build / "meson-info/intro-targets.json").read_text())
        return any(
            name.endswith(".cu") for t in targets for part in t["target_sources"] for name in part.get("sources", ())
        )

    def test_the_toolkit_behind_it_is_found(self):
        if not (nvcc := shutil.which("nvcc")):
            self.skipTest("there is no nvcc")
        result = self.configure(f'exec {shlex.quote(nvcc)} "$@"')
        self.assertEqual(result.returncode, 0, result.stdout)
        self.assertTrue(self.builds_kernels())

    def test_one_that_fails_leaves_the_cpu_and_says_why(self):
        result = self.configure("echo no toolkit >&2; exit 1")
        self.assertEqual(result.returncode, 0, result.stdout)
        self.assertIn("without CUDA, since nvcc does not run: no toolkit", result.stdout)
        self.assertFalse(self.builds_kernels())

    def test_one_that_fails_is_an_error_if_cuda_was_asked_for(self):
        result = self.configure("echo no toolkit >&2; exit 1", "-Dcuda=enabled")
        self.assertEqual(result.returncode, 1)
        self.assertIn("nvcc does not run: no toolkit", result.stdout)
