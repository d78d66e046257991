"""Every image format, in and out."""

import itertools
import struct
import zlib
from dataclasses import replace

from harness import Case
from pictures import (
    COLOUR_MAP,
    EXTRA_SAMPLES,
    PHOTOMETRIC,
    SAMPLE_FORMAT,
    Page,
    Picture,
    looked_up,
    noise,
    pack,
    png,
    png_chunk,
    pnm,
    tiff,
)
from tiff_tags import Shorts, read_tags, tiff_directory


def inverted(picture: Picture) -> Picture:
    return replace(picture, samples=tuple((1 << picture.bits) - 1 - value for value in picture.samples))


class Png(Case):
    def test_every_type_and_depth(self) -> None:
        kinds = [(1, 1), (1, 2), (1, 4), *itertools.product((1, 2, 3, 4), (8, 16))]
        for (components, bits), interlaced in itertools.product(kinds, (False, True)):
            with self.subTest(components=components, bits=bits, interlaced=interlaced):
                picture = noise(13, 9, components, bits)
                self.assertEqual(self.read_back(self.put("a.png", png(picture, interlaced=interlaced))), picture)
                self.cli("decode", "coded.jph", "b.png")
                self.assertEqual(self.read_back("b.png"), picture)

    def test_gamma_and_significant_bits_change_no_sample(self) -> None:
        picture = noise(8, 8, 3)
        chunks = png_chunk(b"gAMA", struct.pack(">I", 45455)) + png_chunk(b"sBIT", b"\5\5\5")
        self.assertEqual(self.read_back(self.put("a.png", png(picture, chunks))), picture)

    def test_palette_with_transparency(self) -> None:
        indices, colours = noise(9, 5, bits=2), noise(1, 4, 4)
        chunks = png_chunk(b"PLTE", b"".join(bytes(row[:3]) for row in colours.rows()))
        chunks += png_chunk(b"tRNS", colours.plane(3).raw())
        name = self.put("a.png", png(indices, chunks, indexed=True))
        self.assertEqual(self.samples_of(name), looked_up(indices, colours))
        self.assertEqual(self.read_back(name), indices)
        self.assertEqual(self.shown("coded.jph"), looked_up(indices, colours))
        self.assertEqual(self.info("coded.jph")["alpha"], "straight")
        self.assertEqual(self.warnings("decode", "--colour", "as-coded", "coded.jph", "b.png"), "")
        self.assertIn(chunks, self.get("b.png"))
        self.assertEqual(self.read_back("b.png"), indices)
        self.put("a.png", png(indices, png_chunk(b"PLTE", bytes(9)), indexed=True))
        self.refuses("past the end of the palette", "encode", "a.png", "b.jph")

    def test_transparent_grey_becomes_alpha_of_the_same_depth(self) -> None:
        grey = noise(9, 5, bits=2)
        found = self.read_back(self.put("a.png", png(grey, png_chunk(b"tRNS", b"\0\2"))))
        self.assertEqual(found.plane(0), grey)
        self.assertEqual(found.plane(1).samples, tuple(0 if value == 2 else 3 for value in grey.samples))

    def test_other_depths_are_scaled_and_marked(self) -> None:
        self.cli("encode", self.put("a.pgm", pnm(Picture(3, 1, 1, 12, False, (0, 2048, 4095)))), "a.jph")
        self.assertRegex(self.says("decode", "a.jph", "b.png"), "warning: .*12-bit samples are scaled to 16")
        self.assertIn(png_chunk(b"sBIT", b"\x0c"), self.get("b.png"))
        self.assertEqual(self.read_back("b.png").samples, (0, 32776, 65535))

    def test_damage(self) -> None:
        whole = png(noise(64, 64))
        self.refuses("cut.png: .*cut short", "encode", self.put("cut.png", whole[: len(whole) // 2]), "a.jph")
        flipped = whole[:500] + bytes([whole[500] ^ 1]) + whole[501:]
        self.refuses("bad.png: PNG: ", "encode", self.put("bad.png", flipped), "a.jph")


class Tiff(Case):
    def test_every_layout(self) -> None:
        for bits, (order, planar, tiled) in itertools.product(
            (1, 8, 12, 16, 24), itertools.product("<>", (False, True), (False, True))
        ):
            with self.subTest(bits=bits, order=order, planar=planar, tiled=tiled):
                picture = noise(21, 18, 3, bits)
                page = Page(picture, planar=planar, tiled=tiled, deflate=planar and order == ">")
                self.assertEqual(self.read_back(self.put("a.tif", tiff(page, order=order))), picture)

    def test_written_at_true_depth_with_any_compression(self) -> None:
        depths = [(1, False), (5, True), (8, False), (12, True), (16, False), (20, False), (24, True)]
        for (bits, signed), scheme in zip(depths * 2, itertools.cycle(("none", "deflate", "lzw", "zstd"))):
            with self.subTest(bits=bits, signed=signed, scheme=scheme):
                picture = noise(19, 7, 2, bits, signed)
                self.cli("encode", picture.raw_option(), self.put("a.raw", picture.raw()), "a.jph")
                self.cli("decode", "--compress", scheme, "a.jph", "b.tif")
                self.assertEqual(self.read_back("b.tif"), picture)

    def test_several_strips_are_written(self) -> None:
        self.put("a.pgm", b"P5 1000 1100 255\n" + bytes(i % 251 for i in range(1100000)))
        self.cli("encode", "a.pgm", "a.jph")
        for scheme in ("none", "deflate"):
            self.cli("decode", "--compress", scheme, "a.jph", "b.tif")
            self.cli("compare", "a.pgm", "b.tif")

    def test_signed_samples(self) -> None:
        picture = Picture(64, 64, 1, 16, True, (-1000, -1, 0, 1000) * 1024)
        self.assertEqual(self.read_back(self.put("a.tif", tiff(Page(picture)))), picture)
        self.refuses("PNG cannot hold signed samples.*use .tif", "decode", "coded.jph", "a.png")

    def test_many_bands_stay_bands(self) -> None:
        for bands in (4, 8, 13):
            with self.subTest(bands=bands):
                picture = noise(17, 11, bands, 16)
                self.assertEqual(self.read_back(self.put("a.tif", tiff(Page(picture)))), picture)
                info = self.info("coded.jph")
                self.assertEqual((info["mct"], info["alpha"], info["colour"]), (False, "none", "grey"))
                if bands > 4:
                    self.refuses("PNG cannot hold.*use .tif", "decode", "coded.jph", "a.png")

    def test_the_kind_of_alpha_is_kept(self) -> None:
        picture = noise(9, 9, 4)
        for code, kind in ((2, "straight"), (1, "premultiplied")):
            name = self.put("a.tif", tiff(Page(picture, {PHOTOMETRIC: [2], EXTRA_SAMPLES: [code]})))
            self.assertEqual(self.read_back(name), picture)
            self.cli("decode", "coded.jph", "b.tif")
            self.assertEqual(self.info("b.tif")["alpha"], kind)
        self.refuses("PPM cannot hold.*use .png", "decode", "coded.jph", "b.ppm")

    def test_cmyk_and_lab_are_kept(self) -> None:
        for code, components, colour in ((5, 4, "CMYK"), (8, 3, "Lab")):
            self.cli("encode", self.put("a.tif", tiff(Page(noise(9, 9, components), {PHOTOMETRIC: [code]}))), "a.jph")
            self.cli("decode", "a.jph", "b.tif")
            self.assertEqual(self.info("b.tif")["colour"], colour)
            self.assertIn(noise(9, 9, components).raw(), self.get("b.tif"))

    def test_white_as_zero_is_inverted(self) -> None:
        for bits in (1, 8):
            picture = noise(11, 7, bits=bits)
            name = self.put("a.tif", tiff(Page(picture, {PHOTOMETRIC: [0]})))
            self.assertEqual(self.read_back(name), inverted(picture))

    def test_palette_takes_the_depth_that_loses_nothing(self) -> None:
        indices = noise(11, 7, bits=4)
        for bits, factor in ((8, 257), (8, 256), (8, 1), (16, 1)):
            colours = noise(1, 16, 3, bits)
            table = [factor * value for c in range(3) for value in colours.plane(c).samples]
            name = self.put("a.tif", tiff(Page(indices, {PHOTOMETRIC: [3], COLOUR_MAP: table})))
            self.assertEqual(self.samples_of(name), looked_up(indices, colours))
            self.assertEqual(self.read_back(name), indices)
            self.assertEqual(self.shown("coded.jph"), looked_up(indices, colours))

    def test_a_fax_whose_lines_end_early(self) -> None:
        end_of_line, white_then_black = "000000000001", "10011" + "000101"  # runs of 8, from T.4
        pairs = [2, 1, 2, 2, 2]
        code = "".join(end_of_line + white_then_black * count for count in pairs) + end_of_line * 6
        strip = pack([int(bit) for bit in code], 1)
        fields = {256: [32], 257: [5], 258: [1], 259: [3], PHOTOMETRIC: [0], 273: [98], 279: [len(strip)]}
        fax = b"II*\0\x08\0\0\0" + tiff_directory(fields, 8, "<") + strip
        self.assertIn("end early", self.warnings("encode", self.put("a.tif", fax), "a.jph"))
        white = tuple(int(x % 16 < 8 or x >= 16 * count) for count in pairs for x in range(32))
        self.assertEqual(self.components("a.jph").samples, white)
        self.refuses("cut short", "encode", self.put("a.tif", fax[:-12]), "b.jph")

    def test_what_libtiff_cannot_read_is_not_called_damaged(self) -> None:
        self.put("a.tif", tiff(Page(noise(8, 8, 3), {PHOTOMETRIC: [6], 530: Shorts([2, 2])}, planar=True)))
        self.refuses("subsampled YCbCr in separate planes is not supported", "encode", "a.tif", "a.jph")

    def test_all_pages_or_none(self) -> None:
        self.put("a.tif", tiff(Page(noise(9, 8)), Page(noise(40, 40)))[:-100])
        self.refuses("cut short", "encode", "--page", "all", "a.tif", "p.jph")

    def test_unknown_tags_and_trailing_bytes_are_harmless(self) -> None:
        picture = noise(9, 8)
        self.put("a.tif", tiff(Page(picture, {65000: [1, 2, 3]})) + b"more")
        self.assertNotIn("warning", self.says("encode", "a.tif", "a.jph"))
        self.assertEqual(self.components("a.jph"), picture)

    def test_a_tile_that_was_left_out_is_blank(self) -> None:
        self.put("a.tif", tiff(Page(noise(9, 8), {324: [0], 325: [0]}, tiled=True, deflate=True)))
        self.assertIn("never written", self.says("encode", "a.tif", "a.jph"))
        self.assertEqual(set(self.components("a.jph").samples), {0})

    def test_a_part_that_was_left_out_holds_the_no_data_value(self) -> None:
        for bits, signed, text, value in (
            (16, False, "65535", 65535),
            (16, True, "-9999", -9999),
            (12, False, "4000", 4000),
            (24, True, "-70000", -70000),
            (8, False, "-1", 0),
            (8, False, "nan", 0),
        ):
            for tiled in (False, True):
                with self.subTest(text=text, tiled=tiled):
                    hole = {324: [0], 325: [0]} if tiled else {273: [0], 279: [0]}
                    page = Page(noise(9, 5, 3, bits, signed=signed), {**hole, 42113: text}, tiled=tiled, deflate=True)
                    self.assertIn(f"read as {value}\n", self.says("encode", self.put("a.tif", tiff(page)), "a.jph"))
                    self.assertEqual(set(self.components("a.jph").samples), {value})

    def with_deflated(self, picture: Picture, stream: bytes, tiled: bool) -> str:
        """A TIFF whose one strip or tile is this stream."""
        offset = 1024
        place = {324: [offset], 325: [len(stream)]} if tiled else {273: [offset], 279: [len(stream)]}
        content = tiff(Page(picture, {**place, 278: [picture.height]}, tiled=tiled, deflate=True))
        return self.put("a.tif", content[:offset].ljust(offset, b"\0") + stream)

    def test_a_deflate_stream_that_runs_long_needs_its_checksum(self) -> None:
        picture = noise(16, 16)
        stream = zlib.compress(picture.raw() + bytes(40))
        for tiled in (False, True):
            self.assertEqual(self.read_back(self.with_deflated(picture, stream, tiled)), picture)
            for damaged in (stream[:-1] + bytes([stream[-1] ^ 1]), stream[:-4]):
                self.refuses("damaged", "encode", self.with_deflated(picture, damaged, tiled), "a.jph")

    def test_a_huge_deflate_strip_needs_its_checksum(self) -> None:
        shape = {256: [4200], 257: [4200], 278: [4200], 273: [1024]}
        stream = zlib.compress(bytes(4200 * 4200 + 40))
        head = tiff(Page(noise(1, 1), {**shape, 279: [len(stream)]}, deflate=True)).ljust(1024, b"\0")
        self.cli("encode", self.put("a.tif", head + stream), "a.jph")
        self.refuses("strip 0 fails its checksum", "encode", self.put("a.tif", head + stream[:-2] + b"no"), "b.jph")

    def test_what_cannot_be_coded_is_named(self) -> None:
        deep = noise(4, 4, bits=32)
        self.refuses("64-bit", "encode", self.put("a.tif", tiff(Page(deep, {258: [64]}))), "a.jph")
        self.refuses("complex", "encode", self.put("a.tif", tiff(Page(deep, {SAMPLE_FORMAT: [5]}))), "a.jph")

    def test_half_a_file(self) -> None:
        for tiled, deflate in itertools.product((False, True), repeat=2):
            whole = tiff(Page(noise(64, 64, 3), tiled=tiled, deflate=deflate))
            self.refuses("a.tif: .*cut short", "encode", self.put("a.tif", whole[: len(whole) // 2]), "a.jph")

    def test_tiles_that_dwarf_the_picture(self) -> None:
        page = Page(noise(4, 4), {323: [1 << 26]}, tiled=True, deflate=True)
        self.refuses("tiles dwarf", "encode", self.put("a.tif", tiff(page)), "a.jph")


class Netpbm(Case):
    def test_written_back_byte_for_byte(self) -> None:
        rgba = noise(5, 3, 4, 16)
        files = {
            "a.pbm": b"P4\n11 2\n" + pack([1, 0, 0, 1, 1, 1, 0, 1, 0, 1, 1], 1) * 2,
            "a.pgm": pnm(noise(5, 3, bits=12)),
            "a.ppm": pnm(noise(5, 3, 3)),
            "a.pnm": pnm(noise(5, 3, 3, 16)),
            "a.pam": b"P7\nWIDTH 5\nHEIGHT 3\nDEPTH 4\nMAXVAL 65535\nTUPLTYPE RGB_ALPHA\nENDHDR\n" + rgba.raw(">"),
        }
        for name, content in files.items():
            self.cli("encode", self.put(name, content), "a.jph")
            self.cli("decode", "a.jph", f"back-{name}")
            self.assertEqual(self.get(f"back-{name}"), content)
        self.assertEqual(self.read_back("a.pam"), rgba)
        self.assertEqual(self.read_back("a.pbm").samples[:4], (0, 1, 1, 0))

    def test_headers_as_people_write_them(self) -> None:
        picture = Picture(3, 2, 1, 8, False, (10, 13, 32, 35, 9, 255))  # samples that look like white space
        for header in (
            b"P5 3 2 255 ",
            b"P5\r3 2\r255\r",
            b"P5\r\n3 2\r\n255\r\n",
            b"P5\n# made by 7 elves\n3\t2 #size\n255\n",
            b"P5#c\n3 2\n255 # maximum\n",
            b"P7\rWIDTH 3\rHEIGHT 2\rDEPTH 1\rMAXVAL 255\rTUPLTYPE GRAYSCALE\rENDHDR\r",
            b"P7\r\n# c\r\nHEIGHT 2\r\nWIDTH 3\r\nDEPTH 1\r\nMAXVAL 255\r\nTUPLTYPE OTHER\r\nENDHDR\r\n",
        ):
            with self.subTest(header=header):
                self.assertEqual(self.read_back(self.put("A.TIF", header + picture.raw())), picture)

    def test_plain_text(self) -> None:
        self.assertEqual(self.read_back(self.put("a", b"P1 3 2 010\n1 1 0")).samples, (1, 0, 1, 0, 0, 1))
        self.assertEqual(self.read_back(self.put("a", b"\xef\xbb\xbfP2\r\n2 1\r\n511\r\n7 300\r\n")).samples, (7, 300))
        self.assertEqual(self.read_back(self.put("a", b"P3 1 1 15 1 #red\n2 3")).samples, (1, 2, 3))

    def test_what_is_dropped_is_named(self) -> None:
        self.assertIn("what follows", self.says("encode", self.put("a", pnm(noise(3, 3)) + b"more"), "a.jph"))

    def test_a_maximum_is_kept(self) -> None:
        for maximum, size in ((200, 1), (1000, 2), (4096, 2)):
            values = (0, maximum // 2, maximum, maximum, 0, maximum)
            content = b"P5\n3 2\n%d\n" % maximum + b"".join(value.to_bytes(size, "big") for value in values)
            for words in (("--verify", "a.jph"), ("--strip", "a.j2k")):
                self.assertEqual(self.warnings("encode", self.put("a.pgm", content), *words), "")
                self.cli("transcode", "--strip", words[1], "b.jp2")
                self.assertEqual(self.warnings("decode", "b.jp2", "b.pgm"), "")
                self.assertEqual(self.get("b.pgm"), content)
            self.cli("decode", "a.jph", "b.png")
            white = 256**size - 1
            self.assert_close(self.samples_of("b.png"), [value * white / maximum for value in values], 0.5)
            self.assert_close(self.shown("a.jph", "--bits", 8), [value * 255 / maximum for value in values], 0.5)
            self.cli("decode", "a.jph", "b.tif")
            self.assertEqual((self.samples_of("b.tif").samples, read_tags(self.get("b.tif"))[281]), (values, [maximum]))
            self.assertIn("the maximum value", self.warnings("decode", "a.jph", "b.raw"))
            self.cli("encode", "--quality", 10, "a.pgm", "a.jph")
            self.assertLessEqual(max(self.shown("a.jph").samples), maximum)

    def test_bad_files(self) -> None:
        for content, cause in (
            (pnm(Picture(2, 2, 1, 12, False, (0, 0, 0, 5000))), "x=1, y=1 .* is 5000"),
            (b"P2 2 1 255 1 256", r"\(1, 0\) is 256"),
            (b"P2 2 1 255 1 2.5", "not a valid sample"),
            (b"P2 2 2 255 1 2 3", "cut short"),
            (b"P5 2 2 255\nabc", "cut short"),
            (b"P5 2 2", "header is cut short"),
            (b"P5 0 2 255\n", "empty"),
            (b"P5 2 2 70000\n", "65535"),
            (b"P5 99999999999 2 255\n", "header is not valid"),
            (b"P6 2000000 2000000 255\n", "cut short"),
            (b"\xff\xd8\xff\xe0", "is a JPEG"),
            (b"hello", "not a PNG, TIFF"),
            (b"", "empty"),
        ):
            with self.subTest(content=content):
                self.refuses(f"bad: .*{cause}", "encode", self.put("bad", content), "a.jph")


class PgxAndRaw(Case):
    def test_pgx_headers(self) -> None:
        picture = noise(5, 3, bits=12, signed=True)
        for header, order in ((b"PG ML -12 5 3\n", ">"), (b"PG  LM - 12  5 3 \r\n", "<")):
            self.assertEqual(self.read_back(self.put("a.pgx", header + picture.raw(order))), picture)
        self.assertEqual(self.read_back(self.put("a.pgx", b"PG ML 4 2 1\n\1\2")).samples, (1, 2))

    def test_raw_in_every_layout(self) -> None:
        for bits, signed in ((8, False), (12, True), (16, False), (16, True), (24, True)):
            picture = noise(7, 5, 3, bits, signed)
            for suffix, order in (("", "<"), (",be", ">"), (",planar", "<"), (",planar,be", ">")):
                with self.subTest(bits=bits, signed=signed, suffix=suffix):
                    parts = [picture.plane(c) for c in range(3)] if "planar" in suffix else [picture]
                    self.put("a.raw", b"".join(part.raw(order) for part in parts))
                    self.cli("encode", picture.raw_option() + suffix, "a.raw", "a.jph")
                    self.cli("decode", "a.jph", "b.raw")
                    self.assertEqual(self.get("b.raw"), picture.raw())

    def test_raw_that_does_not_fit_its_description(self) -> None:
        self.put("a.raw", struct.pack("<4H", 0, 1, 5000, 3))
        self.refuses("5000", "encode", "--raw", "2x2x1,u12", "a.raw", "a.jph")
        self.refuses("has 8 bytes, but --raw describes 4", "encode", "--raw", "2x2x1,u8", "a.raw", "a.jph")
        self.refuses("need --raw", "encode", "a.raw", "a.jph")
