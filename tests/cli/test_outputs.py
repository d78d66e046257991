"""Outputs appear whole or not at all, and harm nothing else."""

import os
import re
import resource
import signal
import stat
import subprocess

from harness import Case, needs
from pictures import Page, noise, parse_pgx, pnm, tiff


def limit_file_size() -> None:
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))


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
        for output in ("b.jph", "b.jp2", "b.png", "b.tif", "b.ppm", "b.pgx"):
            with self.subTest(output=output):
                old = self.put(output.replace(".pgx", "_0.pgx"), b"precious")
                before = self.files()
                words = {"b.jph": ("encode", "a.ppm"), "b.jp2": ("transcode", "a.jph")}.get(output, ("decode", "a.jph"))
                result = self.cli(*words, output, status=1, preexec_fn=limit_file_size)
                self.assertIn(f"cannot write {old}: File too large", result.stderr.decode())
                self.assertEqual((self.files(), self.get(old)), (before, b"precious"))

    def test_failed_write_of_a_tiffs_metadata(self) -> None:
        self.cli("encode", self.put("a.tif", tiff(Page(noise(4, 4), {700: bytes(3000)}))), "a.jph")
        result = self.cli("decode", "a.jph", "b.tif", status=1, preexec_fn=limit_file_size)
        self.assertIn(b"cannot write b.tif: File too large", result.stderr)
        self.assertEqual(self.files(), ["a.jph", "a.ppm", "a.tif"])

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

    def test_a_link_to_nothing_is_written_through(self) -> None:
        (self.folder / "real").mkdir()
        os.symlink("b.jph", self.folder / "real/second.jph")
        os.symlink("real/second.jph", self.folder / "link.jph")
        self.cli("encode", "a.ppm", "link.jph")
        self.assertEqual((self.get("real/b.jph"), (self.folder / "link.jph").is_symlink()), (self.get("a.jph"), True))

    def test_closed_standard_streams_reach_no_output(self) -> None:
        self.cli("encode", self.put("a.pgm", pnm(noise(4, 4, bits=12))), "deep.jph")
        self.assertIn("scaled", self.warnings("decode", "deep.jph", "usual.png"))
        self.cli("decode", "deep.jph", "b.png", preexec_fn=lambda: os.closerange(0, 3))
        self.assertEqual(self.get("b.png"), self.get("usual.png"))
        self.cli("info", "a.jph", status=1, preexec_fn=lambda: os.close(1))

    def test_a_rival_run_does_no_harm(self) -> None:
        os.mkfifo(self.folder / "b_1.pgx")
        first = self.stall()
        self.cli("encode", self.put("other.ppm", pnm(noise(9, 9, 3, seed=7))), "other.jph")
        second = self.start("decode", "other.jph", "b.pgx")
        self.wait_until(lambda: len(list(self.folder.glob(".dwt-*"))) == 2)
        second.kill()
        second.wait()
        self.get("b_1.pgx")
        self.assertEqual(first.wait(), 0)
        self.assertEqual(parse_pgx([self.get("b_0.pgx")]), self.picture.plane(0))

    def test_an_input_that_changes_while_in_use(self) -> None:
        os.mkfifo(self.folder / "b_1.pgx")
        before, process = self.files(), self.stall()
        with open(self.folder / "a.jph", "ab") as file:
            file.write(b"\0")
        self.get("b_1.pgx")
        self.assertEqual((process.wait(), self.files()), (1, before))

    @needs("strace")
    def test_bytes_are_synced_before_they_get_a_name_and_names_after(self) -> None:
        for i in range(20):
            self.put(f"in/{i}.pgm", pnm(noise(4, 4, seed=i)))
        for words, count in ((("a.ppm", "a.jph"), 1), (("--output-dir", "out", "in"), 20)):
            tracer = ("strace", "-f", "-o", "calls", "-e", "trace=fsync,syncfs,rename,renameat,renameat2")
            self.peer("env", "ASAN_OPTIONS=detect_leaks=0", *tracer, *self.command(("encode", *words)))
            calls = "".join(name[0] for name in re.findall(r"(sync|rename)\w*\(", self.get("calls").decode()))
            self.assertRegex(calls, "^(s+r+s+)+$")
            self.assertEqual(calls.count("r"), count)
            self.assertLess(calls.count("s"), 20)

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
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1):
            process = self.stall()
            process.send_signal(number)
            self.assertEqual(process.wait(), -number)
            self.assertEqual((self.files(), self.get("b_0.pgx")), (before, b"precious"))

    def test_a_closed_pipe_leaves_no_debris(self) -> None:
        """As under `2>&1 | head`. The warning comes while the output is still temporary."""
        self.put("a.tif", tiff(Page(noise(4, 4), {315: "Zoe"})))
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        self.assertEqual(self.start("encode", "a.tif", "b.j2k", stderr=writer).wait(), -signal.SIGPIPE)
        self.assertEqual(self.files(), ["a.jph", "a.ppm", "a.tif"])

    def test_an_input_that_shrinks_while_in_use(self) -> None:
        self.put("a.tif", tiff(Page(self.picture), Page(self.picture)))
        os.mkfifo(self.folder / "b_1.jph")
        before = self.files()
        process = self.start("encode", "--page", "all", "a.tif", "b.jph", stderr=subprocess.PIPE)
        self.wait_until(lambda: list(self.folder.glob(".dwt-*")))
        os.truncate(self.folder / "a.tif", 0)
        self.addCleanup(os.close, os.open(self.folder / "b_1.jph", os.O_RDONLY | os.O_NONBLOCK))
        self.assertIn(b"cut short while in use", process.communicate()[1])
        self.assertEqual((process.returncode, self.files()), (1, before))

    def test_the_next_run_clears_up_after_a_kill(self) -> None:
        os.mkfifo(self.folder / "b_1.pgx")
        reaped, zombie = self.stall(), self.stall()
        self.wait_until(lambda: len(list(self.folder.glob(".dwt-*"))) == 2)
        reaped.kill()
        reaped.wait()
        zombie.kill()
        os.waitid(os.P_PID, zombie.pid, os.WEXITED | os.WNOWAIT)
        (self.folder / "b_1.pgx").unlink()
        self.cli("decode", "a.jph", "b.pgx")
        self.assertEqual(self.files(), ["a.jph", "a.ppm", "b_0.pgx", "b_1.pgx", "b_2.pgx"])
