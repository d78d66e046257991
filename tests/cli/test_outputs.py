"""Outputs appear whole or not at all, and harm nothing else."""

import os
import resource
import signal
import stat
import subprocess

from harness import Case
from pictures import noise, pnm


class Outputs(Case):
    picture = noise(64, 64, 3)

    def setUp(self) -> None:
        super().setUp()
        self.cli("encode", self.put("a.ppm", pnm(self.picture)), "a.jph")

    def test_standard_input_and_output(self) -> None:
        self.assertEqual(self.cli("encode", "-", "-", input=self.get("a.ppm")).stdout, self.get("a.jph"))
        for extension in ("ppm", "png", "tif", "raw"):
            self.cli("decode", "a.jph", f"b.{extension}")
            piped = self.cli("decode", "--format", extension, "-", "-", input=self.get("a.jph")).stdout
            self.assertEqual(piped, self.get(f"b.{extension}"))
        self.refuses("--components", "decode", "--format", "pgx", "a.jph", "-")

    def test_a_pipe_is_written_directly_and_kept(self) -> None:
        os.mkfifo(self.folder / "pipe.jph")
        process = self.start("encode", "a.ppm", "pipe.jph")
        self.assertEqual(self.get("pipe.jph"), self.get("a.jph"))
        self.assertEqual(process.wait(), 0)
        self.assertTrue((self.folder / "pipe.jph").is_fifo())

    def test_failed_write(self) -> None:
        def limit_file_size() -> None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

        for output in ("b.jph", "b.png", "b.tif", "b.ppm", "b.pgx"):
            with self.subTest(output=output):
                old = self.put(output.replace(".pgx", "_0.pgx"), b"precious")
                before = self.files()
                words = ("encode", "a.ppm") if output == "b.jph" else ("decode", "a.jph")
                result = self.cli(*words, output, status=1, preexec_fn=limit_file_size)
                self.assertIn(f"cannot write {old}: File too large", result.stderr.decode())
                self.assertEqual((self.files(), self.get(old)), (before, b"precious"))

    def test_all_components_or_none(self) -> None:
        (self.folder / "b_2.pgx").mkdir()
        self.refuses("cannot write b_2.pgx", "decode", "a.jph", "b.pgx")

    def test_input_is_output(self) -> None:
        os.link(self.folder / "a.ppm", self.folder / "hard.jph")
        os.symlink("a.ppm", self.folder / "soft.jph")
        for output in ("hard.jph", "soft.jph", "./a.ppm"):
            self.refuses("same file as the input", "encode", "--format", "jph", "a.ppm", output)
        self.assertEqual(self.get("a.ppm"), pnm(self.picture))

    def test_a_link_and_the_permissions_survive(self) -> None:
        target = self.folder / self.put("real/b.jph", b"old")
        target.chmod(0o640)
        os.symlink("real/b.jph", self.folder / "link.jph")
        self.cli("encode", "a.ppm", "link.jph")
        self.assertTrue((self.folder / "link.jph").is_symlink())
        self.assertEqual((target.read_bytes(), stat.S_IMODE(target.stat().st_mode)), (self.get("a.jph"), 0o640))

    def test_the_longest_name(self) -> None:
        name = "n" * 251 + ".jph"
        self.cli("encode", "a.ppm", name)
        self.assertEqual(self.get(name), self.get("a.jph"))

    def stall(self) -> "subprocess.Popen[bytes]":
        """A decode that has written b_0.pgx to a temporary file, and waits for a reader of the pipe b_1.pgx."""
        process = self.start(
            "decode", "a.jph", "b.pgx", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        )
        self.wait_until(lambda: list(self.folder.glob(".dwt-*")))
        return process

    def test_a_signal_leaves_the_old_file_and_no_debris(self) -> None:
        os.mkfifo(self.folder / "b_1.pgx")
        self.put("b_0.pgx", b"precious")
        before = self.files()
        for number in (signal.SIGINT, signal.SIGTERM):
            process = self.stall()
            process.send_signal(number)
            self.assertEqual(process.wait(), -number)
            self.assertEqual((self.files(), self.get("b_0.pgx")), (before, b"precious"))

    def test_the_next_run_clears_up_after_a_kill(self) -> None:
        os.mkfifo(self.folder / "b_1.pgx")
        process = self.stall()
        process.kill()
        process.wait()
        (self.folder / "b_1.pgx").unlink()
        self.cli("decode", "a.jph", "b.pgx")
        self.assertEqual(self.files(), ["a.jph", "a.ppm", "b_0.pgx", "b_1.pgx", "b_2.pgx"])
