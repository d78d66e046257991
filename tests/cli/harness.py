"""Runs the program under test in a fresh folder."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar

from pictures import Picture, parse_pgx

Result = subprocess.CompletedProcess[bytes]


def version_of(program: str) -> tuple[int, ...]:
    """Of jpylyzer, or of OpenJPH, which states it only in the files that it writes."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.pgm").write_bytes(b"P5 8 8 255\n" + bytes(64))
        words = ["--version"] if program == "jpylyzer" else ["-i", "a.pgm", "-o", "a.j2c"]
        result = subprocess.run([program, *words], cwd=folder, capture_output=True, check=False)
        written = b"".join(path.read_bytes() for path in Path(folder).glob("*.j2c"))
    found = re.search(rb"(?:^|Ver )(\d+)\.(\d+)", written or result.stdout or result.stderr)
    return tuple(map(int, found.groups())) if found else ()


def lack_of(program: str) -> str:
    """Why a test cannot use this program, or "". With DWT_TEST_ALL_PEERS set that is an error, and never a skip."""
    least = {"jpylyzer": (2, 2), "ojph_compress": (0, 31)}.get(program)
    reason = ""
    if not shutil.which(program):
        reason = f"{program} is not on the PATH"
    elif least and version_of(program) < least:
        reason = f"{program} is older than {least[0]}.{least[1]}"
    if reason and os.environ.get("DWT_TEST_ALL_PEERS"):
        raise AssertionError(reason)
    return reason


def needs(program: str) -> Callable[..., Any]:
    reason = lack_of(program)
    return unittest.skipIf(reason, reason)


class Case(unittest.TestCase):
    program: ClassVar[Path]

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        # Launchers' variables would change what --shard auto does.
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("OMPI_", "PMI_", "MV2_", "SLURM_"))
        }

    def put(self, name: str, content: bytes) -> str:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return name

    def get(self, name: str) -> bytes:
        return (self.folder / name).read_bytes()

    def files(self, under: str = ".") -> list[str]:
        """Hidden ones too."""
        root = self.folder / under
        return sorted(str(p.relative_to(root)) for p in root.rglob("*") if not p.is_dir())

    def command(self, words: tuple[object, ...]) -> list[str]:
        return [str(self.program), *map(str, words)]

    def cli(self, *words: object, status: int = 0, **options: Any) -> Result:
        result = subprocess.run(
            self.command(words),
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            timeout=120,
            check=False,
            **options,
        )
        self.assertEqual(result.returncode, status, result.stderr.decode(errors="replace"))
        return result

    def peer(self, *words: object) -> str:
        """What another program prints."""
        result = subprocess.run(
            list(map(str, words)), cwd=self.folder, capture_output=True, text=True, timeout=120, check=False
        )
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def start(self, *words: object, **options: Any) -> "subprocess.Popen[bytes]":
        options.setdefault("stderr", subprocess.DEVNULL)
        process = subprocess.Popen(self.command(words), cwd=self.folder, env=self.environment, **options)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def wait_until(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline, "waited in vain")
            time.sleep(0.002)

    def says(self, *words: object, status: int = 0) -> str:
        return self.cli(*words, status=status).stderr.decode()

    def warnings(self, *words: object) -> str:
        return "\n".join(line for line in self.says(*words).splitlines() if "warning: " in line)

    def refuses(self, cause: str, *words: object, status: int = 1) -> None:
        """The command fails, names the cause, and leaves the folder as it was."""
        before = self.files()
        self.assertRegex(self.says(*words, status=status), cause)
        self.assertEqual(self.files(), before)

    def info(self, name: str) -> dict[str, Any]:
        return dict(json.loads(self.cli("info", "--json", name).stdout))

    def components(self, name: str, *options: object) -> Picture:
        """What a coded file holds, by way of PGX."""
        with tempfile.TemporaryDirectory() as scratch:
            self.cli("decode", *options, name, Path(scratch, "c.pgx"))
            count = len(os.listdir(scratch))
            return parse_pgx([Path(scratch, f"c_{c}.pgx").read_bytes() for c in range(count)])

    def shown(self, name: str, *options: object) -> Picture:
        """The picture that decode gives, by way of TIFF."""
        with tempfile.TemporaryDirectory() as scratch:
            self.cli("decode", *options, name, Path(scratch, "a.tif"))
            return self.samples_of(Path(scratch, "a.tif"))

    def samples_of(self, name: object) -> Picture:
        """An image file's, with any palette applied."""
        with tempfile.TemporaryDirectory() as scratch:
            self.cli("encode", name, Path(scratch, "a.jhc"))
            return self.components(str(Path(scratch, "a.jhc")))

    def assert_close(self, found: Picture, expected: Sequence[float], within: float) -> None:
        self.assertLessEqual(max(abs(a - b) for a, b in zip(found.samples, expected, strict=True)), within)

    def read_back(self, name: str, *options: object) -> Picture:
        """What an image file holds, by way of the codec."""
        self.cli("encode", *options, name, "coded.jph")
        return self.components("coded.jph")
