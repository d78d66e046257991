"""Size and PSNR targets, the classic coder, profiles and --verify."""

import re
from typing import Any

from harness import Case
from pictures import Page, Picture, gradient, noise, pnm, tiff


class Targets(Case):
    picture = gradient(160, 120)

    def setUp(self) -> None:
        super().setUp()
        self.put("a.ppm", pnm(self.picture))

    def settings(self, name: str, *keys: str) -> list[Any]:
        info = self.info(name)
        return [{**info, **info["component_coding"][0]}[key] for key in keys]

    def test_three_ways_to_give_a_size(self) -> None:
        for output in ("a.jph", "a.jp2"):
            for option, ceiling in (("--size=6K", 6144), ("--bpp=2", 4800), ("--ratio=8", 7200)):
                self.cli("encode", option, "a.ppm", output)
                self.assertTrue(0.95 * ceiling <= len(self.get(output)) <= ceiling, (option, len(self.get(output))))
        self.refuses(r"a.ppm: .*\d+ bytes", "encode", "--size", 20, "a.ppm", "b.jph")

    def test_psnr(self) -> None:
        verified = re.search(
            r"verified at ([\d.]+) dB", self.says("encode", "--psnr", 42, "--verify", "a.ppm", "a.jph")
        )
        assert verified
        self.assertAlmostEqual(float(verified[1]), 42.1, delta=0.11)
        self.assertIn(f"PSNR {verified[1]} dB", self.cli("compare", "a.ppm", "a.jph", status=1).stdout.decode())

    def test_classic(self) -> None:
        self.cli("encode", "--layers", 3, "--style", "bypass,segsym", "a.ppm", "a.j2k")
        self.assertEqual(
            self.settings("a.j2k", "coder", "container", "layers", "style"),
            ["classic", "bare", 3, ["bypass", "segsym"]],
        )
        self.assertEqual(self.components("a.j2k"), self.picture)
        self.assertNotEqual(self.components("a.j2k", "--layers", 1), self.picture)
        self.cli("encode", "--coder", "classic", "--output-dir", "out", "a.ppm")
        self.assertEqual(self.files("out"), ["a.jp2"])

    def test_every_option_of_a_classic_file(self) -> None:
        structure = "--levels 3 --block 32x16 --tile 96x64 --precincts 64x64,32x32 --order RLCP --mct off --layers 2"
        extras = "--markers sop,eph,plt,tlm --tile-parts resolution --style bypass,reset,termall,causal,pterm,segsym"
        keys = ("levels", "block", "tile", "precincts", "order", "mct", "layers", "tile_parts", "markers", "style")
        expected = [3, [32, 16], [96, 64], [[64, 64]] + [[32, 32]] * 3, "RLCP", False, 2, 16]
        expected += [extras.split()[1].split(","), extras.split()[-1].split(",")]
        for name, container in (("a.jp2", "jp2"), ("a.j2k", "bare")):
            self.cli("encode", *structure.split(), *extras.split(), "a.ppm", name)
            self.assertEqual(self.settings(name, "coder", "container", *keys), ["classic", container, *expected])
            self.assertEqual(self.components(name), self.picture)

    def test_every_lossy_option_of_a_classic_file(self) -> None:
        for option, lowest, highest in (("--quality=90", 36, 48), ("--step=0.002", 50, 65), ("--psnr=40", 40, 40.2)):
            said = self.says("encode", "--verify", "--profile", "iiif", option, "a.ppm", "a.jp2")
            self.assertTrue(lowest <= float(re.findall(r"at ([\d.]+) dB", said)[0]) <= highest, said)
            self.assertEqual(self.settings("a.jp2", "coder", "wavelet", "levels"), ["classic", "9/7", 6])
        self.assertIn(
            "--profile archive is not", self.warnings("encode", "--profile=archive", "--bpp=2", "a.ppm", "a.jp2")
        )

    def test_rate_with_markers(self) -> None:
        self.put("b.ppm", pnm(gradient(514, 514)))
        self.cli("encode", "--tile=256x256", "--markers=sop,eph", "--layers=6", "--ratio=20", "b.ppm", "b.jp2")
        self.assertTrue(0.99 <= len(self.get("b.jp2")) / (514 * 514 * 3 / 20) <= 1)
        words = ("encode", "--tile=64x64", "--markers=sop,eph", "b.ppm", "c.jp2")
        least = int(re.findall(r"the least is (\d+)", self.says(*words, "--ratio=200", status=1))[0])
        self.refuses("too small", *words, "--size", least - 1)
        self.cli(*words, "--size", least)
        self.assertEqual(len(self.get("c.jp2")), least)

    def test_dicom(self) -> None:
        self.put("wide.pgm", pnm(noise(4097, 2)))
        self.cli("encode", "--profile", "dicom", "--output-dir", ".", "wide.pgm")
        self.cli("encode", "--profile", "dicom", "a.ppm", "a.j2c")
        for name, levels in (("wide.jhc", 7), ("a.j2c", 5)):
            self.assertEqual(
                self.settings(name, "coder", "container", "wavelet", "order", "markers", "levels", "tile_parts"),
                ["ht", "bare", "5/3", "RPCL", ["tlm"], levels, levels + 1],
            )

    def test_iiif_and_options_that_override_it(self) -> None:
        keys = ("levels", "order", "markers", "tile_parts")
        self.put("wide.pgm", pnm(noise(600, 4)))
        self.cli("encode", "--profile", "iiif", "wide.pgm", "a.jph")
        self.assertEqual(self.settings("a.jph", *keys), [6, "RPCL", ["plt", "tlm"], 14])
        self.assertEqual(self.settings("a.jph", "precincts")[0], [[256, 256]] * 2 + [[128, 128]] * 5)
        self.cli(
            "encode", "--levels", 2, "--order", "CPRL", "--profile", "iiif", "--markers", "sop", "wide.pgm", "a.jph"
        )
        self.assertEqual(self.settings("a.jph", *keys), [2, "CPRL", ["sop"], 2])

    def test_none_turns_a_profiles_choices_off(self) -> None:
        self.cli("encode", "--profile", "archive", "--markers", "none", "--style", "NONE", "a.ppm", "a.jp2")
        self.assertEqual(self.settings("a.jp2", "layers", "style", "markers"), [6, [], []])

    def test_archive(self) -> None:
        self.assertIn("verified exact", self.says("encode", "--profile", "archive", "a.ppm", "a.jp2"))
        self.assertEqual(
            self.settings("a.jp2", "coder", "layers", "levels", "style", "markers"),
            ["classic", 6, 6, ["segsym"], ["sop", "eph", "plt", "tlm"]],
        )

    def test_quality_follows_the_range_in_use(self) -> None:
        values = tuple(16 * value + 5 for value in gradient(256, 256, 1).samples)
        errors = []
        for bits, signed, offset in ((12, False, 0), (16, False, 0), (16, True, -1024), (24, False, 70000)):
            picture = Picture(256, 256, 1, bits, signed, tuple(value + offset for value in values))
            words = (
                "encode",
                "--quality",
                90,
                picture.raw_option(),
                "--tile",
                "64x16",
                self.put("a.raw", picture.raw()),
            )
            self.cli(*words, "a.jph")
            self.cli(*words, "--max-memory", "500K", "--threads", 1, "streamed.jph")
            self.assertEqual(self.get("streamed.jph"), self.get("a.jph"))
            found = self.components("a.jph").samples
            errors.append(sum((a - b) ** 2 for a, b in zip(found, picture.samples, strict=True)))
        self.assertLess(max(errors), 1.2 * errors[0])

    def test_verify(self) -> None:
        self.assertIn("verified exact", self.says("encode", "--verify", "a.ppm", "a.jph"))
        self.assertEqual(self.cli("encode", "--verify", "a.ppm", "-").stdout, self.get("a.jph"))
        self.put("a.tif", tiff(Page(noise(9, 9, 5, 12, True)), Page(noise(8, 8, 3), planar=True)))
        self.refuses("2 pages", "encode", "--verify", "a.tif", "b.jph")
        self.assertIn("verified exact", self.says("encode", "--verify", "--page", "all", "a.tif", "b.jph"))
