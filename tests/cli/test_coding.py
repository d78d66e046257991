"""That each option of encode and decode has its effect, as info and compare see it."""

import json
import math
import re
from dataclasses import replace

from harness import Case
from pictures import Picture, gradient, noise, pnm


class Coding(Case):
    picture = gradient(96, 80)

    def setUp(self) -> None:
        super().setUp()
        self.put("a.ppm", pnm(self.picture))

    def psnr(self, name: str) -> float:
        found = re.search(rb"PSNR ([\d.]+)", self.cli("compare", "a.ppm", name, status=1).stdout)
        assert found
        return float(found[1])

    def test_defaults(self) -> None:
        line = self.says("encode", "a.ppm", "a.jph")
        self.assertRegex(line, rf"\A[^\n]*96x80x3.* {len(self.get('a.jph'))} bytes, ratio .* s on cpu\n\Z")
        info = self.info("a.jph")
        self.assertEqual(
            [info[key] for key in ("format", "container", "width", "height", "bits", "order", "mct", "tiles")],
            ["HTJ2K", "jph", 96, 80, 8, "RPCL", True, [1, 1]],
        )
        coding = info["component_coding"]
        self.assertEqual([(c["wavelet"], c["levels"], c["block"]) for c in coding], [("5/3", 5, [64, 64])] * 3)
        self.assertEqual(self.components("a.jph"), self.picture)

    def test_tiny_pictures(self) -> None:
        for width, height in ((1, 1), (17, 3), (31, 31)):
            picture = noise(width, height, 3)
            self.assertEqual(self.read_back(self.put("t.ppm", pnm(picture))), picture)

    def test_structure(self) -> None:
        options = "--levels 2 --block=32x16 --tile 64x48 --precincts 64x64,32x32 --order rlcp --mct off"
        self.cli(
            "encode", "a.ppm", "a.jph", *options.split(), "--markers", "sop,EPH,plt,tlm", "--tile-parts=resolution"
        )
        info = self.info("a.jph")
        self.assertEqual(
            [info[key] for key in ("tile", "tiles", "tile_parts", "order", "mct", "markers")],
            [[64, 48], [2, 2], 12, "RLCP", False, ["sop", "eph", "plt", "tlm"]],
        )
        coding = info["component_coding"][0]
        self.assertEqual((coding["block"], coding["precincts"]), ([32, 16], [[64, 64], [32, 32], [32, 32]]))
        self.assertEqual(self.components("a.jph"), self.picture)

    def test_the_extension_or_format_gives_the_container(self) -> None:
        for words, container in (
            (["b.JHC"], "bare"),
            (["--coder", "ht", "b.j2c"], "bare"),
            (["--format", "jph", "b.bin"], "jph"),
        ):
            self.cli("encode", "a.ppm", *words)
            info = self.info(words[-1])
            self.assertEqual((info["format"], info["container"]), ("HTJ2K", container))

    def test_lossy(self) -> None:
        for option, coarse, fine in (("--quality", 30, 99), ("--step", 0.05, 0.005)):
            self.cli("encode", option, coarse, "a.ppm", "coarse.jph")
            self.cli("encode", option, fine, "a.ppm", "fine.jph")
            self.assertLess(len(self.get("coarse.jph")), len(self.get("fine.jph")))
            self.assertLess(self.psnr("coarse.jph") + 2, self.psnr("fine.jph"))
            self.assertEqual(self.info("fine.jph")["component_coding"][0]["wavelet"], "9/7")

    def test_parts_of_a_picture(self) -> None:
        self.cli("encode", "a.ppm", "a.jph")
        self.assertEqual(self.components("a.jph", "--region", "10,20,33,17"), self.picture.crop(10, 20, 33, 17))
        chosen = self.components("a.jph", "--components", "2,0", "--layers", 1)
        self.assertEqual([chosen.plane(0), chosen.plane(1)], [self.picture.plane(2), self.picture.plane(0)])
        reduced = self.components("a.jph", "--reduce", 2)
        self.assertEqual((reduced.width, reduced.height), (24, 20))
        self.refuses("a.jph: ", "decode", "--reduce", 6, "a.jph", "b.png")
        self.refuses("a.jph: ", "decode", "--region", "200,0,5,5", "a.jph", "b.png")
        self.refuses("a.jph: ", "decode", "--components", 3, "a.jph", "b.png")

    def test_half_a_codestream(self) -> None:
        self.cli("encode", "a.ppm", "a.jph")
        self.put("cut.jph", self.get("a.jph")[: len(self.get("a.jph")) // 2])
        self.put("old.ppm", b"precious")
        self.refuses("cut.jph: .*--partial", "decode", "cut.jph", "old.ppm")
        self.assertEqual(self.get("old.ppm"), b"precious")
        self.assertRegex(self.says("decode", "--partial", "cut.jph", "b.ppm"), "warning: cut.jph: ")
        self.assertGreater(self.psnr("b.ppm"), 30)

    def test_limits_name_their_option(self) -> None:
        self.cli("encode", "a.ppm", "a.jph")
        for words in (("encode", "a.ppm", "b.jph"), ("decode", "a.jph", "b.png")):
            self.refuses("--max-pixels", *words, "--max-pixels", "7K")
            self.refuses("--max-memory", *words, "--max-memory", "4K")
            self.cli(*words, "--max-pixels", 96 * 80, "--max-memory", "1G")

    def test_compare(self) -> None:
        self.assertIn(b"peak error 0", self.cli("compare", "a.ppm", "a.ppm").stdout)
        first = Picture(2, 2, 1, 8, False, (0, 10, 20, 30))
        self.put("first", pnm(first))
        self.put("second", pnm(replace(first, samples=(0, 13, 16, 30))))
        report = self.cli("compare", "first", "second", status=1).stdout.decode()
        self.assertIn(f"peak error 4, PSNR {10 * math.log10(255**2 / 6.25):.2f} dB", report)
        self.assertIn("2 of 4 differ; the peak is at (0, 1)", report)
        self.assertIn(b"different sizes", self.cli("compare", "first", "a.ppm", status=1).stdout)
        self.put("deeper", pnm(replace(first, bits=9)))
        self.assertIn(b"different depths", self.cli("compare", "first", "deeper", status=1).stdout)
        self.cli("compare", first.raw_option(), "first", self.put("first.raw", first.raw()))
        self.refuses("missing: cannot open", "compare", "first", "missing")

    def test_info_goes_on_after_a_bad_file(self) -> None:
        self.cli("encode", "a.ppm", "a.jph")
        result = self.cli("info", "a.jph", "missing", "a.ppm", status=1)
        self.assertRegex(
            result.stdout.decode(), r"(?s)a.jph\n.*components 0 to 2.*block +64x64.*a.ppm\n +format +Netpbm"
        )
        self.assertIn(b"missing: cannot open", result.stderr)

    def test_file_names_stay_text(self) -> None:
        name = self.put('q"\\\n\x1b[2J\u00e9\udcff.ppm', self.get("a.ppm"))
        self.assertEqual(json.loads(self.cli("info", "--json", name).stdout.decode())["file"], name)
        self.assertIn("\\x0a\\x1b[2J\u00e9\\xff.ppm\n", self.cli("info", name).stdout.decode())
        self.assertNotIn("\x1b", self.says("decode", name, "b.png", status=1))

    def test_cuda_never_falls_back(self) -> None:
        self.environment["CUDA_VISIBLE_DEVICES"] = ""
        listing = self.cli("devices").stdout.decode()
        self.assertRegex(listing, r"\Acpu .* core")
        reason = re.escape(listing.split("unavailable: ")[1].strip())
        self.refuses(reason, "encode", "--device", "cuda", "a.ppm", "a.jph")
        self.refuses(reason, "encode", "--device", "cuda:all", "--output-dir", "out", "a.ppm")
        self.assertRegex(
            self.says("encode", "--verbose", "a.ppm", "a.jph"), r"(?s)using the CPU, .*on cpu.* wavelet \d"
        )

    def test_quiet(self) -> None:
        self.assertEqual(self.says("encode", "--quiet", "a.ppm", "a.jph"), "")
