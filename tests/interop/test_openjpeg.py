"""OpenJPEG reads what we write, and writes what we read."""

import struct
from dataclasses import replace

from peers import (
    BOXED_SUFFIXES,
    DEEP,
    EXTREMES,
    ORDERS,
    PHOTO,
    SIGNED,
    STRUCTURES,
    TINY,
    PeerCase,
    chosen,
    planar,
    require,
)
from pictures import Picture, box, gradient, noise, parse_pgx, png, pnm

require("opj_compress", "opj_decompress")


class OpenJpegCase(PeerCase):
    def their_decoding(self, name: str, options: str = "") -> Picture:
        self.peer("opj_decompress", "-i", name, "-o", "theirs.pgx", *options.split())
        paths = sorted(self.folder.glob("theirs_*.pgx"), key=lambda path: int(path.stem.split("_")[1]))
        picture = parse_pgx([path.read_bytes() for path in paths])
        for path in paths:
            path.unlink()
        return picture

    def their_encoding(self, picture: Picture, options: str = "", name: str = "theirs.j2k") -> str:
        sign = "s" if picture.signed else "u"
        shape = f"{picture.width},{picture.height},{picture.components},{picture.bits},{sign}"
        self.peer("opj_compress", "-i", self.put("in.rawl", planar(picture)), "-F", shape, "-o", name, *options.split())
        return name


class ReadsOurs(OpenJpegCase):
    def check(self, picture: Picture, options: str = "") -> None:
        for suffix in BOXED_SUFFIXES:
            with self.subTest(shape=picture.raw_option(), options=options, suffix=suffix):
                self.assert_within(self.their_decoding(self.encode(picture, "ours" + suffix, options)), picture)

    def test_sizes_depths_and_signs(self) -> None:
        for picture in [PHOTO, *TINY, *SIGNED, *DEEP]:
            self.check(picture)

    def test_no_decomposition(self) -> None:
        for picture in EXTREMES:
            self.check(picture, "--levels 0")

    def test_structures(self) -> None:
        for options in STRUCTURES:
            self.check(PHOTO, options)

    def test_many_bands(self) -> None:
        for bands in (4, 8, 13):
            self.check(noise(20, 20, bands))

    def test_alpha(self) -> None:
        for suffix in BOXED_SUFFIXES:
            for picture in (noise(20, 20, 2), noise(20, 20, 4)):
                self.cli("encode", self.put("in.png", png(picture)), "ours" + suffix)
                self.assert_within(self.their_decoding("ours" + suffix), picture)

    def test_lossy_and_reduced(self) -> None:
        for suffix in BOXED_SUFFIXES:
            for quality in (30, 90):
                name = self.encode(PHOTO, "ours" + suffix, f"--quality {quality}")
                self.assert_within(self.components(name), self.their_decoding(name), peak=1)
                self.assert_within(self.components(name, "--reduce", 2), self.their_decoding(name, "-r 2"), peak=1)


class WritesOurs(OpenJpegCase):
    def check(self, picture: Picture, options: str = "") -> None:
        with self.subTest(shape=picture.raw_option(), options=options):
            self.assert_within(self.components(self.their_encoding(picture, options)), picture)

    def test_sizes_depths_and_signs(self) -> None:
        for picture in [PHOTO, *SIGNED, *DEEP]:
            self.check(picture, "-n 4")
        for picture in [*TINY, *EXTREMES]:
            self.check(picture, "-n 1")

    def test_block_styles(self) -> None:
        for style in (1, 2, 4, 8, 16, 32, 63):
            self.check(PHOTO, f"-M {style}")
            self.check(DEEP[0], f"-M {style} -n 3 -r 20,5,1")

    def test_markers_and_regions_of_interest(self) -> None:
        for options in ("-SOP", "-EPH", "-SOP -EPH -PLT -TLM -r 30,1", "-ROI c=1,U=6"):
            self.check(PHOTO, options)

    def test_orders_with_offsets_and_tile_parts(self) -> None:
        for order, parts in zip(ORDERS, "LRRCC", strict=True):
            self.check(PHOTO, f"-p {order} -TP {parts} -n 3 -t 50,40 -d 7,9 -T 2,3 -c [32,16] -b 8,8 -r 30,8,1")

    def test_order_changes(self) -> None:
        self.check(PHOTO, "-n 4 -POC T1=0,0,1,2,3,CPRL/T1=2,0,1,4,3,RLCP")

    def test_lossy(self) -> None:
        for options in ("-I", "-I -r 20", "-r 20"):
            name = self.their_encoding(PHOTO, options)
            self.assert_within(self.components(name), self.their_decoding(name), peak=1)

    def test_parts_of_a_picture(self) -> None:
        parts = [(("--layers", 2), "-l 2"), (("--reduce", 2), "-r 2"), (("--region", "70,50,40,33"), "-d 70,50,110,83")]
        for markers in ("", "-PLT -TLM"):
            name = self.their_encoding(PHOTO, f"-p PCRL -n 4 -t 100,70 -c [32,32] -b 8,8 -r 40,10,1 {markers}")
            for ours, theirs in parts:
                with self.subTest(markers=markers, part=theirs):
                    self.assert_within(self.components(name, *ours), self.their_decoding(name, theirs))

    def test_cut_file(self) -> None:
        whole = self.get(self.their_encoding(PHOTO, "-r 40,10,1"))
        name = self.put("cut.j2k", whole[: len(whole) // 2])
        self.refuses("cut.j2k.*byte", "decode", name, "out.ppm")
        self.assert_within(self.components(name, "--partial", "--layers", 2), self.their_decoding("theirs.j2k", "-l 2"))


class Boxes(OpenJpegCase):
    """Its codestreams in boxes that are spelt here."""

    def boxed(self, picture: Picture, boxes: bytes) -> str:
        codestream = self.get(self.their_encoding(picture, "-n 2 -mct 0"))
        size = struct.pack(">IIHBBxx", picture.height, picture.width, picture.components, picture.bits - 1, 7)
        header = box(b"ihdr", size) + box(b"colr", struct.pack(">BxxI", 1, 16)) + boxes
        start = box(b"jP  ", b"\r\n\x87\n") + box(b"ftyp", b"jp2 \0\0\0\0jp2 ")
        return self.put("boxed.jp2", start + box(b"jp2h", header) + box(b"jp2c", codestream))

    def with_channels(self, picture: Picture, roles: list[tuple[int, int]]) -> str:
        entries = b"".join(struct.pack(">3H", channel, *role) for channel, role in enumerate(roles))
        return self.boxed(picture, box(b"cdef", struct.pack(">H", len(roles)) + entries))

    def test_palette_gives_colours(self) -> None:
        indices, colours = noise(30, 20, 1, 4), noise(16, 1, 3, seed=2)
        palette = box(b"pclr", struct.pack(">H4B", 16, 3, 7, 7, 7) + colours.raw())
        name = self.boxed(indices, palette + box(b"cmap", b"".join(struct.pack(">HBB", 0, 1, c) for c in range(3))))
        samples = tuple(value for index in indices.samples for value in colours.samples[3 * index : 3 * index + 3])
        expected = replace(indices, components=3, bits=8, samples=samples)
        self.assert_within(self.their_decoding(name), expected)
        for output in ("out.png", "out.tif"):
            self.cli("decode", name, output)
            self.assert_within(self.read_back(output), expected)

    def test_alpha_keeps_its_kind_and_comes_last(self) -> None:
        picture = gradient(30, 20, 4)
        for kind, word in ((1, "straight"), (2, "premultiplied")):
            name = self.with_channels(picture, [(kind, 0), (0, 3), (0, 2), (0, 1)])
            self.cli("decode", name, "out.tif")
            self.assert_within(self.read_back("out.tif"), chosen(picture, (3, 2, 1, 0)))
            self.assertEqual(self.info("coded.jph")["alpha"], word)

    def test_an_opacity_for_each_colour_is_kept_and_reported(self) -> None:
        picture = gradient(30, 20, 6)
        name = self.with_channels(picture, [(kind, colour) for colour in (1, 2, 3) for kind in (0, 1)])
        self.assertIn("opacity", self.says("decode", name, "out.tif"))
        self.assert_within(self.read_back("out.tif"), chosen(picture, (0, 2, 4, 1, 3, 5)))

    def test_its_own_boxes(self) -> None:
        self.peer("opj_compress", "-i", self.put("in.ppm", pnm(PHOTO)), "-o", "theirs.jp2")
        self.cli("decode", "theirs.jp2", "out.ppm")
        self.assertTrue(self.get("out.ppm").endswith(PHOTO.raw()))
