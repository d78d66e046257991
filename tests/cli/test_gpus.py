"""Several GPUs, in a dwt-cli that is linked with the stand-in for CUDA."""

import re

from harness import Case
from pictures import Page, noise, tiff


class Gpus(Case):
    def setUp(self) -> None:
        super().setUp()
        self.environment["DWT_SIMT_DEVICES"] = "2"
        for i in range(6):
            self.put(f"in/p{i}.tif", tiff(Page(noise(24 + i, 16, 3, seed=i), planar=i % 2 == 1)))

    def devices_used(self, *words: object) -> set[str]:
        said = self.says(*words, "--verbose", "--force")
        return set(re.findall(r"bpp\), (?:verified exact, )?[\d.]+ s on (\S+)", said))

    def test_both_are_listed(self) -> None:
        self.assertRegex(self.cli("devices").stdout.decode(), r"\Acpu .*\ncuda:0 .*\ncuda:1 .*\n\Z")

    def test_files_are_dealt_out_and_equal_the_cpus(self) -> None:
        self.cli("encode", "--device", "cpu", "--output-dir", "cpu", "in")
        for device, used in (("cuda:all", {"cuda:0", "cuda:1"}), ("cuda:1,1", {"cuda:1"}), ("cuda", {"cuda:0"})):
            with self.subTest(device=device):
                words = ("--threads", 1, "--device", device, "--output-dir")
                self.assertEqual(self.devices_used("encode", *words, "gpu", "in"), used)
                self.assertEqual(self.devices_used("decode", *words, "back", "gpu"), used)
                for i in range(6):
                    self.assertEqual(self.get(f"gpu/p{i}.jph"), self.get(f"cpu/p{i}.jph"))
                    self.cli("compare", f"in/p{i}.tif", f"back/p{i}.tif")

    def test_transcoding_gives_the_cpus_bytes(self) -> None:
        self.cli("encode", "--device", "cpu", "--format", "jp2", "--ratio", 2, "--output-dir", "cut", "in")
        for source, extension in (("cut", "jph"), ("cpu-jph", "jp2")):
            words = ("transcode", "--verify", "--threads", 1, "--format", extension, source, "--output-dir")
            self.assertEqual(self.devices_used(*words, f"cpu-{extension}", "--device", "cpu"), {"cpu"})
            self.assertEqual(self.devices_used(*words, "gpu", "--device", "cuda:all"), {"cuda:0", "cuda:1"})
            for i in range(6):
                self.assertEqual(self.get(f"gpu/p{i}.{extension}"), self.get(f"cpu-{extension}/p{i}.{extension}"))

    def test_auto_transcodes_a_large_folder_on_the_gpu(self) -> None:
        self.put("flat.pgm", b"P5 1500 1500 255\n" + b"\x80" * 1500 * 1500)  # so that the stand-in has little to do
        self.cli("encode", "--device", "cpu", "flat.pgm", "flat.jp2")
        for i in range(8):
            self.put(f"large/p{i}.jp2", self.get("flat.jp2"))
        self.assertEqual(self.devices_used("transcode", "--threads", 1, "flat.jp2", "flat.jph"), {"cpu"})
        words = ("transcode", "--threads", 1, "--output-dir", "ht", "large")
        self.assertEqual(self.devices_used(*words, "--max-memory", "8M"), {"cpu"})
        self.assertEqual(self.devices_used(*words), {"cuda:0"})
        self.assertEqual(self.get("ht/p7.jph"), self.get("flat.jph"))

    def test_a_rank_takes_the_gpu_of_its_local_rank(self) -> None:
        for local_rank, device, used in ((1, "cuda", "cuda:1"), (2, "cuda:all", "cuda:0"), (0, "cuda:1,0", "cuda:1")):
            self.environment.update(SLURM_PROCID="2", SLURM_NTASKS="3", SLURM_LOCALID=str(local_rank))
            words = ("encode", "--shard", "auto", "--device", device, "--output-dir", "out", "in")
            self.assertEqual(self.devices_used(*words), {used})

    def test_one_file_goes_to_the_first_gpu_named(self) -> None:
        self.assertIn("on cuda:1", self.says("encode", "--device", "cuda:1,0", "in/p0.tif", "a.jph"))

    def test_a_gpu_that_is_not_there(self) -> None:
        self.refuses("2", "encode", "--device", "cuda:2", "in/p0.tif", "a.jph")
        self.assertRegex(
            self.says("encode", "--device", "cuda:0,2", "--output-dir", "out", "in", status=1), "[1-6] failed"
        )
