"""How `meson setup` finds the CUDA toolkit."""

import json
import os
import re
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
        result = self.configure(self.nvcc_with(""))
        self.assertEqual(result.returncode, 0, result.stdout)
        self.assertTrue(self.builds_kernels())

    def nvcc_with(self, cases):
        if not (nvcc := shutil.which("nvcc")):
            self.skipTest("there is no nvcc")
        return f'case $1 in {cases} *) exec {shlex.quote(nvcc)} "$@";; esac'

    def test_an_old_toolkit_or_card_leaves_the_cpu_and_says_why(self):
        old = 'case $1 in --version) echo "tools, release 11.5, V11.5.119";; *) echo "#$ _HERE_=/x" >&2;; esac'
        new = old.replace("11.5", "12.4")
        for script, cards, words in ((old, "86", "CUDA 11.5, and libdwt needs 11.8"), (new, "61,70", "7.5 or later")):
            result = self.configure(script, f"-Dgpu_architectures={cards}")
            self.assertEqual(result.returncode, 0, result.stdout)
            self.assertRegex(result.stdout, f"for the CPU only.*{words}")
            self.assertFalse(self.builds_kernels())

    def test_cards_that_the_toolkit_lacks_get_ptx(self):
        script = self.nvcc_with("--list-gpu-code) echo sm_75 sm_86 sm_90;;")
        self.assertEqual(self.configure(script, "-Dgpu_architectures=70,86,120").returncode, 0)
        rules = (self.build / "build.ninja").read_text()
        self.assertEqual(set(re.findall(r",code=(\w+)", rules)), {"sm_86", "sm_90", "compute_90"})
        self.assertNotIn("-lineinfo", rules)

    def test_one_that_fails_leaves_the_cpu_and_says_why(self):
        result = self.configure("echo no toolkit >&2; exit 1")
        self.assertEqual(result.returncode, 0, result.stdout)
        self.assertIn("without CUDA, since nvcc does not run: no toolkit", result.stdout)
        self.assertFalse(self.builds_kernels())

    def test_one_that_fails_is_an_error_if_cuda_was_asked_for(self):
        result = self.configure("echo no toolkit >&2; exit 1", "-Dcuda=enabled")
        self.assertEqual(result.returncode, 1)
        self.assertIn("nvcc does not run: no toolkit", result.stdout)
