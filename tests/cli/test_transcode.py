"""Between classic and HT blocks, with no sample changed."""

from harness import Case
from pictures import Page, box, gradient, noise, pnm, tiff, with_boxes, with_palette


class Transcode(Case):
    picture = gradient(160, 120)

    def setUp(self) -> None:
        super().setUp()
        self.cli("encode", self.put("a.ppm", pnm(self.picture)), "a.jp2")

    def kind(self, name: str) -> tuple[str, str]:
        info = self.info(name)
        return info["container"], info["component_coding"][0]["coder"]

    def test_there_and_back_with_the_structure(self) -> None:
        keys = ("tile", "order", "markers", "tile_parts", "mct")
        for options in ("", "--ratio 12", "--profile iiif --tile 64x64 --quality 70", "--markers sop,eph --order CPRL"):
            with self.subTest(options=options):
                self.cli("encode", *options.split(), "a.ppm", "b.jp2")
                for source, output in (("b.jp2", "c.jph"), ("c.jph", "d.jp2")):
                    self.assertIn("verified exact", self.says("transcode", "--verify", source, output))
                    self.assertEqual(self.components(output), self.components("b.jp2"))
                    before, after = self.info(source), self.info(output)
                    self.assertEqual([after[key] for key in keys], [before[key] for key in keys])

    def test_the_extension_and_the_coder_choose_the_output(self) -> None:
        for line, expected in (
            ("a.jp2 b.JPH", ("jph", "ht")),
            ("a.jp2 b.jhc", ("bare", "ht")),
            ("--coder ht a.jp2 b.j2c", ("bare", "ht")),
            ("b.j2c b.j2k", ("bare", "classic")),
            ("b.jhc b.jp2", ("jp2", "classic")),
            ("--format jph b.j2k b", ("jph", "ht")),
        ):
            self.cli("transcode", "--verify", *line.split())
            self.assertEqual(self.kind(line.split()[-1]), expected, line)
            self.assertEqual(self.components(line.split()[-1]), self.picture)
        self.assertIn("give --coder ht", self.warnings("transcode", "b.j2k", "c.j2c"))
        self.assertEqual(self.cli("transcode", "-", "-", input=self.get("a.jp2")).stdout, self.get("b.JPH"))

    def test_layers_merge_with_a_warning(self) -> None:
        self.cli("encode", "--profile", "archive", "a.ppm", "b.jp2")
        self.assertRegex(self.warnings("transcode", "--verify", "b.jp2", "b.jph"), r"^.*6 quality layers are merged.*$")
        self.assertEqual((self.info("b.jph")["layers"], self.components("b.jph")), (1, self.picture))

    def test_boxes_are_kept_unless_stripped(self) -> None:
        self.cli("encode", self.put("a.tif", tiff(Page(noise(9, 9, 1, 1), {315: "Zoe"}))), "b.jp2")
        self.put("b.jp2", with_boxes(with_palette(self.get("b.jp2"), [(1, 2, 3), (4, 5, 6)]), box(b"xml ", b"<a/>")))
        self.assertEqual(self.warnings("transcode", "--verify", "b.jp2", "b.jph"), "")
        self.assertEqual(
            self.info("b.jph")["metadata"], {"artist": "Zoe", "others": [{"name": "the 'xml ' box", "bytes": 4}]}
        )
        self.cli("transcode", "--verify", "--strip", "b.jp2", "c.jph")
        self.assertEqual(self.info("c.jph")["metadata"], {})
        self.cli("compare", "b.jp2", "c.jph")
        self.refuses("would show other colours", "transcode", "b.jp2", "b.jhc")
        self.assertEqual(self.warnings("transcode", "--verify", "--strip", "b.jp2", "b.jhc"), "")
        self.cli("encode", "a.tif", "a.jp2")
        self.assertRegex(self.warnings("transcode", "--verify", "a.jp2", "a.jhc"), "metadata")

    def test_a_header_without_its_image_header_box(self) -> None:
        self.put("b.jp2", self.get("a.jp2").replace(b"ihdr", b"free"))
        self.cli("transcode", "--verify", "b.jp2", "b.jph")
        self.assertEqual((self.get("b.jph").count(b"jp2h"), self.shown("b.jph")), (1, self.picture))
        self.cli("encode", self.put("a.pgm", pnm(noise(9, 9))), "grey.jp2")
        self.put("c.jp2", with_palette(self.get("grey.jp2"), [(i, 0, 9) for i in range(256)]).replace(b"ihdr", b"free"))
        self.refuses("no image header box", "transcode", "c.jp2", "c.jph")

    def test_verify_in_strips(self) -> None:
        self.put("tall.pgm", b"P5 1000 3000 255\n" + bytes(range(250)) * 12000)
        self.cli("encode", "--tile", "1000x300", "tall.pgm", "tall.jp2")
        self.assertIn("verified exact", self.says("transcode", "--verify", "--max-memory=10M", "tall.jp2", "tall.jph"))

    def test_a_folder(self) -> None:
        self.put("in/deep/b.jpf", self.get("a.jp2"))
        self.put("in/a.jp2", self.get("a.jp2"))
        self.put("in/cut.jp2", self.get("a.jp2")[:9000])
        self.put("in/a.ppm", self.get("a.ppm"))
        self.assertIn("2 done, 0 skipped, 1 failed", self.says("transcode", "--output-dir", "ht", "in", status=1))
        self.assertEqual(self.files("ht"), ["a.jph", "deep/b.jph"])
        self.assertIn("0 done, 2 skipped", self.says("transcode", "--output-dir", "ht", "in", status=1))
        self.cli("transcode", "--verify", "--coder", "classic", "--output-dir", "back", "ht")
        self.assertEqual(self.files("back"), ["a.jp2", "deep/b.jp2"])
        self.assertEqual(self.components("back/deep/b.jp2"), self.picture)

    def test_refusals(self) -> None:
        self.refuses("is a Netpbm image, not JPEG 2000", "transcode", "a.ppm", "b.jph")
        self.refuses("same file as the input", "transcode", "a.jp2", "a.jp2")
        self.refuses("cut.jp2: .*--partial", "transcode", self.put("cut.jp2", self.get("a.jp2")[:9000]), "b.jph")
