"""Lists of targets, added comments and XML, and the delivery profiles, as the command line takes them."""

from harness import Case
from pictures import PHOTOMETRIC, Page, gradient, icc_profile, noise, pnm, tiff, tile_parts

ICC_PROFILE = 34675


class Delivery(Case):
    def setUp(self):
        super().setUp()
        self.put("a.ppm", pnm(gradient(96, 80)))
        self.put("frame.ppm", pnm(noise(64, 48, 3, 12)))

    def test_lists(self):
        for option in ("--ratio=40, 20:1 ,LOSSLESS", "--size=1K,2K,lossless", "--psnr=20,30,lossless"):
            self.cli("encode", "--verify", option, "a.ppm", "a.jp2")
            self.assertEqual((self.info("a.jp2")["layers"], self.components("a.jp2")), (3, gradient(96, 80)))
        self.assertEqual(self.warnings("encode", "--profile", "archive", "--bpp", "1,lossless", "a.ppm", "b.jp2"), "")
        self.assertEqual(self.info("b.jp2")["layers"], 2)

    def test_contradictions(self):
        for cause, options in (
            ("must improve", "--ratio 10,40"),
            ("only the last", "--ratio lossless,10"),
            ("list of 2", "--ratio 40,10 --layers 3"),
            ("cannot be lossless", "--wavelet 97"),
            ("no step", "--wavelet 53 --quality 50"),
            ("tile offset", "--offset 4,4 --tile-offset 5,2"),
            ("first tile", "--offset 70,0 --tile 64x64"),
            ("need the order CPRL", "--tile-parts component"),
            ("--fps needs", "--fps 24"),
            ("--ratio takes", "--ratio " + ",".join(map(str, range(40, 7, -1)))),
        ):
            self.refuses(cause, "encode", *options.split(), "a.ppm", "a.jp2", status=2)
        self.refuses("list of targets and the HT", "encode", "--bpp", "1,2", "a.ppm", "a.jph", status=2)

    def test_comments_are_kept_as_typed(self):
        self.cli("encode", "--strip", "--comment", " one, two ", "--comment", "Národní", "a.ppm", "a.j2c")
        self.assertIn(b"\xff\x64\0\x0e\0\1 one, two \xff\x64\0\x0d\0\0" + "Národní".encode(), self.get("a.j2c"))
        self.refuses("at most 65531", "encode", "--comment", "x" * 65532, "a.ppm", "b.j2c", status=2)

    def test_xml(self):
        for document in (b"\xef\xbb\xbf<a>\r\n</a>\r\n", "<a>é</a>".encode("utf-16")):
            self.cli("encode", "--verify", "--xml", self.put("a, b.xml", document), "a.ppm", "a.jph")
            self.assertIn(b"xml " + document, self.get("a.jph"))
        self.refuses("well-formed", "encode", "--xml", self.put("bad.xml", b"<a>"), "a.ppm", "b.jp2")
        self.refuses("none.xml", "encode", "--xml", "none.xml", "a.ppm", "b.jp2")
        self.refuses("needs boxes", "encode", "--xml", "a, b.xml", "a.ppm", "b.j2c", status=2)

    def test_a_profile_names_the_rule(self):
        for cause, options in (
            ("code-block size", "--block 64x64"),
            ("at most 1302083 bytes", "--size 2M"),
            ("classic coder", "--coder ht"),
            ("no quality", "--quality 90"),
            ("TLM", "--markers sop,tlm"),
            ("cannot be lossless", "--ratio lossless"),
            ("one layer", "--ratio 40,20"),
        ):
            self.refuses(cause, "encode", "--profile", "cinema-2k", *options.split(), "frame.ppm", "a.j2c", status=2)
        self.refuses("12 or 16 bits", "encode", "--profile", "cinema-2k", "a.ppm", "a.j2c")
        self.refuses("one grey component", "encode", "--profile", "ndnp", "a.ppm", "a.jp2")

    def test_frames_in_a_folder(self):
        self.cli(
            "encode", "--profile", "cinema-4k", "--fps", "24000/1001", "--verify", "--output-dir", "o", "frame.ppm"
        )
        self.assertEqual((self.info("o/frame.j2c")["rsiz"], len(tile_parts(self.get("o/frame.j2c"))[1])), (4, 6))
        self.assertIn("1 skipped", self.says("encode", "--profile", "cinema-4k", "--output-dir", "o", "frame.ppm"))

    def test_a_profile_of_tables(self):
        profile = icc_profile(tables=True)
        self.put("a.tif", tiff(Page(gradient(40, 30), {PHOTOMETRIC: [2], ICC_PROFILE: profile})))
        self.refuses("ICC.*--strip.*jph", "encode", "--profile", "archive", "a.tif", "a.jp2")
        self.assertEqual(self.warnings("encode", "a.tif", "a.jph"), "")
        self.assertIn(b"colr\3\0\0" + profile, self.get("a.jph"))
        self.assertEqual(self.info("a.jph")["container"], "jph")
