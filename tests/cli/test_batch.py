"""--output-dir and --shard."""

import os
import pty
import shutil
import subprocess
import time
import unittest

from harness import Case
from pictures import Page, noise, png, pnm, tiff


class Batch(Case):
    def fill(self, count: int) -> list[str]:
        """Makes a folder of distinct pictures, and returns the names of its outputs."""
        for i in range(count):
            self.put(f"in/{i % 3}/p{i}.pgm", pnm(noise(20 + i, 10, seed=i)))
        return sorted(f"{i % 3}/p{i}.jph" for i in range(count))

    def assert_whole(self, folder: str, outputs: list[str]) -> None:
        self.assertEqual(self.files(folder), outputs)
        self.cli("decode", "--output-dir", "back", "--format", "pgm", "--force", folder)
        for name in outputs:
            self.assertEqual(self.get(f"back/{name[:-3]}pgm"), self.get(f"in/{name[:-3]}pgm"))

    def test_a_folder_keeps_its_layout(self) -> None:
        outputs = self.fill(7)
        for name in ("in/.hidden.pgm", "in/.cache/a.pgm", "in/notes.txt", "in/dump.raw"):
            self.put(name, b"not a picture")
        os.symlink("..", self.folder / "in/0/loop")
        said = self.says("encode", "--threads", 3, "--output-dir", "out", "in/")
        self.assertRegex(
            said, "passing over 2 files of other types, such as in/(notes.txt|dump.raw)\n.*7 done, 0 skipped, 0 failed"
        )
        self.assert_whole("out", outputs)

    def test_files_by_name_and_default_formats(self) -> None:
        self.put("x/A.PNG", png(noise(5, 5)))
        self.put("y/b.c.dat", pnm(noise(6, 6)))
        self.cli("encode", "--output-dir", "out/deep", "x", "y/b.c.dat", "x/A.PNG")
        self.cli("decode", "--output-dir", "out", "out")
        self.assertEqual(self.files("out"), ["deep/A.jph", "deep/A.tif", "deep/b.c.jph", "deep/b.c.tif"])

    def test_whole_outputs_are_skipped_unless_forced(self) -> None:
        outputs = self.fill(4)
        self.cli("encode", "--levels", 1, "--output-dir", "out/0", "in/0/p0.pgm")
        old = self.get("out/0/p0.jph")
        self.assertIn("3 done, 1 skipped", self.says("encode", "--output-dir", "out", "in"))
        self.assertEqual(self.get("out/0/p0.jph"), old)
        self.assertIn("4 done, 0 skipped", self.says("encode", "--output-dir", "out", "--force", "in"))
        self.assertNotEqual(self.get("out/0/p0.jph"), old)
        self.assert_whole("out", outputs)

    def test_an_output_that_is_cut_anywhere_is_made_again(self) -> None:
        self.put("in/a.tif", tiff(Page(noise(40, 30, 3), {315: "Zoe and friends"})))
        self.cli("encode", "--tile", "16x16", "in/a.tif", "in/a.jp2")
        runs = [("encode", "jph"), ("encode", "j2k"), ("transcode", "jph")]
        for command, extension in runs + [("decode", name) for name in ("tif", "png", "ppm", "pam", "pgx", "raw")]:
            words = (command, "--format", extension, "--output-dir", f"{command}-{extension}", "in")
            self.cli(*words)
            name = f"{words[-2]}/{self.files(words[-2])[-1]}"
            whole = self.get(name)
            self.assertIn("0 done, 1 skipped", self.says(*words))
            for size in (0, 1, 3, 9, 20, 60, len(whole) // 2, len(whole) - 2):
                with self.subTest(name=name, size=size):
                    self.put(name, whole[:size])
                    self.assertIn("1 done, 0 skipped", self.says(*words))
                    self.assertEqual(self.get(name), whole)

    def test_nothing_else_is_overwritten(self) -> None:
        words, name = ("encode", "--output-dir", "out", "in"), "out/0/p0.jph"
        self.fill(1)
        self.cli(*words)
        sound = self.get(name)
        self.cli("encode", "--quality", 50, "in/0/p0.pgm", "lossy.jph")
        self.cli("encode", self.put("other.pgm", pnm(noise(3, 3))), "other.jph")
        for content, fault in (
            (b"a letter to the editor", "cannot be read"),
            (self.get("lossy.jph"), "is lossy"),
            (self.get("other.jph"), "another size"),
            (sound, "is older"),
        ):
            os.utime(self.folder / self.put(name, content), (1, 1) if content == sound else None)
            self.refuses(f"{name} exists and.*{fault}.*--force", *words)
            self.assertEqual(self.get(name), content)
        self.assertIn("1 skipped", self.says(*words, "--verify"))

    def test_names_that_fold_together(self) -> None:
        """Links stand in for a file system that takes two names for one."""
        self.put("in/a.pgm", pnm(noise(5, 5, seed=1)))
        self.put("in/b.pgm", pnm(noise(5, 5, seed=2)))
        (self.folder / "out").mkdir()
        os.symlink("a.jph", self.folder / "out/b.jph")
        for more in ((), ("--force",)):
            words = ("encode", "--threads", 1, *more, "--output-dir", "out", "in")
            self.assertRegex(self.says(*words, status=1), "takes for the same\n.*1 done, 0 skipped, 1 failed")
            for shard in ((), ("--shard", "1/2")):
                self.refuses("would also become", *words, *shard)
            self.cli("compare", "in/a.pgm", "out/a.jph")
            (self.folder / "out/a.jph").unlink()

    def test_a_page_and_a_file_of_its_name(self) -> None:
        self.put("in/book.tif", tiff(Page(noise(5, 5)), Page(noise(6, 6))))
        self.put("in/book_2.pgm", pnm(noise(7, 7)))
        self.cli("encode", "--output-dir", "out", "in")
        self.assertEqual(self.files("out"), ["book_0.jph", "book_1.jph", "book_2.jph"])
        self.put("in/book_1.pgm", pnm(noise(6, 6, seed=2)))
        self.refuses("book_1.pgm: not converted, because in/book.tif", "encode", "--output-dir", "out", "in")

    def test_verify_checks_outputs_that_exist(self) -> None:
        outputs = self.fill(3)
        for words in (("encode", "in", "--output-dir", "out"), ("transcode", "out", "--output-dir", "again")):
            self.cli(*words)
            self.assertRegex(self.says(*words, "--verify"), "were verified and left.*\n.*0 done, 3 skipped, 0 failed")
            first, second, third = (f"{words[-1]}/{name}" for name in outputs)
            sound = self.get(first), self.get(second)
            self.put(first, self.get(third))
            self.put(second, b"no picture")
            said = self.says(*words, "--verify", status=1)
            for name in (first, second):
                self.assertIn(f"{name} exists and was left as it is, but failed --verify", said)
            self.assertIn("0 done, 1 skipped, 2 failed", said)
            self.assertEqual(self.get(first), self.get(third))
            self.put(first, sound[0])
            self.put(second, sound[1])

    def test_hidden_pictures_are_counted(self) -> None:
        self.fill(1)
        for name in ("in/.a.pgm", "in/.old/b.pgm", "in/.DS_Store", "in/0/._p0.pgm"):
            self.put(name, pnm(noise(4, 4)))
        self.assertIn("passing over 2 hidden pictures or folders", self.says("encode", "--output-dir", "out", "in"))

    def test_numbered_outputs_are_skipped_too(self) -> None:
        self.put("in/a.tif", tiff(Page(noise(5, 5)), Page(noise(6, 6))))
        for counts in ("1 done, 0 skipped", "0 done, 1 skipped"):
            self.assertIn(counts, self.says("encode", "--page", "all", "--output-dir", "out", "in"))
            self.assertEqual(self.files("out"), ["a_0.jph", "a_1.jph"])
        (self.folder / "out/a_1.jph").unlink()
        first = (self.folder / "out/a_0.jph").stat().st_ino
        self.assertIn("1 done", self.says("encode", "--output-dir", "out", "in"))
        self.assertEqual(
            (self.components("out/a_1.jph"), (self.folder / "out/a_0.jph").stat().st_ino), (noise(6, 6), first)
        )

    def test_a_bad_file_does_not_stop_the_rest(self) -> None:
        outputs = self.fill(9)
        self.put("in/1/broken.pgm", b"P5 9 9 255\nshort")
        lines = self.says("encode", "--output-dir", "out", "in", "gone.png", status=1).splitlines()
        self.assertRegex("\n".join(sorted(lines)), "gone.png: cannot open.*\n.*broken.pgm: the file is cut short")
        self.assertIn("9 done, 0 skipped, 2 failed", lines[-1])
        self.assert_whole("out", outputs)

    def test_the_last_line_counts_warnings(self) -> None:
        self.fill(2)
        self.put("in/odd.pgm", b"P2 1 1 255 7 and more")
        self.assertRegex(
            self.says("encode", "--verify", "--output-dir", "out", "in").splitlines()[-1],
            "3 done, 0 skipped, 0 failed; 1 of those done had warnings; .* written and verified",
        )

    def test_a_clash_is_named_before_work_starts(self) -> None:
        outputs = self.fill(2)
        self.put("in/z.png", png(noise(5, 5)))
        self.put("in/z.tif", tiff(Page(noise(5, 5))))
        lines = self.says("encode", "--verbose", "--output-dir", "out", "in", status=1).splitlines()
        self.assertRegex(lines[0], "in/z.png.*in/z.tif.*out/z.jph")
        self.assertIn("2 done, 0 skipped, 2 failed", lines[-1])
        self.assert_whole("out", outputs)

    def test_a_memory_limit_makes_workers_take_turns(self) -> None:
        for i in range(4):
            self.put(f"in/p{i}.pgm", b"P5\n2048 2048\n255\n" + bytes([i]) * 2048**2)
        self.cli("encode", "--threads", 4, "--max-memory", "48M", "--output-dir", "out", "in")
        self.assert_whole("out", [f"p{i}.jph" for i in range(4)])

    def test_a_killed_run_is_started_again(self) -> None:
        self.fill(6)
        self.cli("encode", "--output-dir", "coded", "in")
        self.cli("encode", self.put("colour.ppm", pnm(noise(8, 8, 3))), "coded/1/colour.jph")
        words = ("decode", "--threads", 1, "--format", "pgx", "coded", "--output-dir")
        self.cli(*words, "whole")
        (self.folder / "out/1").mkdir(parents=True)
        os.mkfifo(self.folder / "out/1/colour_1.pgx")  # where the run stalls, with a temporary file made
        process = self.start(*words, "out")
        self.wait_until(lambda: list(self.folder.glob("out/1/.dwt-*")) and len(list(self.folder.glob("out/0/p*"))) == 2)
        process.kill()
        process.wait()
        (self.folder / "out/1/colour_1.pgx").unlink()
        self.assertIn("5 done, 2 skipped, 0 failed", self.says(*words, "out"))
        self.assertEqual(self.files("out"), self.files("whole"))
        for name in self.files("whole"):
            self.assertEqual(self.get(f"out/{name}"), self.get(f"whole/{name}"))

    def test_three_shards_cover_every_file_once(self) -> None:
        outputs, shares = self.fill(10), []
        for index in range(3):
            self.cli("encode", "--shard", f"{index}/3", "--output-dir", f"out{index}", "in")
            shares.append(self.files(f"out{index}"))
            # What other shards have finished does not move a file between shards.
            said = self.says("encode", "--shard", f"{index}/3", "--output-dir", "all", "in")
            self.assertIn(f"{len(shares[-1])} done, 0 skipped", said)
        self.assertEqual([len(share) for share in shares], [4, 3, 3])
        self.assertEqual(sorted(name for share in shares for name in share), outputs)

    def test_rank_from_slurm(self) -> None:
        outputs = self.fill(5)
        self.environment.update(SLURM_PROCID="1", SLURM_NTASKS="2", SLURM_LOCALID="1")
        self.assertIn("[rank 1]: 2 done", self.says("encode", "--shard", "auto", "--output-dir", "out", "in"))
        self.assertEqual(self.files("out"), outputs[1::2])
        self.environment["SLURM_JOB_ID"] = "7"  # with no step, as in the batch script itself
        self.refuses("srun", "encode", "--shard", "auto", "--output-dir", "out", "in", status=2)
        for shell in ({"SLURM_STEP_ID": "4294967290"}, {"SLURM_STEP_ID": "0", "SLURM_PTY_PORT": "1234"}):
            self.environment.update(shell)
            self.refuses("srun", "encode", "--shard", "auto", "--output-dir", "out", "in", status=2)

    @unittest.skipUnless(shutil.which("mpirun.openmpi"), "needs Open MPI")
    def test_under_mpirun(self) -> None:
        outputs = self.fill(9)
        launcher = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--mca", "plm_rsh_agent", "", "-n", "3"]
        command = launcher + self.command(("encode", "--shard", "auto", "--output-dir", "out", "in"))
        result = subprocess.run(
            command, cwd=self.folder, env=self.environment, capture_output=True, text=True, timeout=120, check=True
        )
        for rank in range(3):
            self.assertIn(f"[rank {rank}]: 3 done, 0 skipped, 0 failed", result.stderr)
        self.assert_whole("out", outputs)

    def test_progress_on_a_terminal(self) -> None:
        self.fill(2)
        os.mkfifo(self.folder / "0.pgm")
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        process = self.start("encode", "--threads", 1, "--output-dir", "out", "in", "0.pgm", stderr=terminal)
        os.close(terminal)
        with open(self.folder / "0.pgm", "wb") as slow_input:
            time.sleep(1.05)
            slow_input.write(pnm(noise(4, 4)))
        self.assertEqual(process.wait(), 0)
        shown = b""
        while b"failed" not in shown:
            shown += os.read(screen, 4096)
        self.assertRegex(shown.decode(), r"1 of 3 files, [\d.]+ a second, .* left\r.*3 done")
