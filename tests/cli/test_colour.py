"""What decode makes of colour spaces, palettes, alpha and depths, and of codestreams with faults."""

import struct
from collections.abc import Iterable, Sequence
from dataclasses import replace

from harness import Case, needs
from pictures import (
    COLOUR_MAP,
    EXTRA_SAMPLES,
    PHOTOMETRIC,
    Page,
    Picture,
    box,
    boxed,
    colr,
    looked_up,
    noise,
    palette_boxes,
    patched,
    png_chunks,
    tiff,
    tile_parts,
    with_comment,
)
from tiff_tags import read_tags

EOC = b"\xff\xd9"


def pixels(picture: Picture) -> list[Sequence[int]]:
    return [picture.samples[i : i + picture.components] for i in range(0, len(picture.samples), picture.components)]


def row_of(values: Iterable[Sequence[float]], bits: int = 8) -> Picture:
    listed = list(values)
    samples = tuple(min(round(value), (1 << bits) - 1) for pixel in listed for value in pixel)
    return Picture(len(listed), 1, len(listed[0]), bits, False, samples)


def ycc_of(rgb: Sequence[float], bits: int, red: float = 0.299, blue: float = 0.114, full: bool = True) -> list[float]:
    r, g, b = (value / ((1 << bits) - 1) for value in rgb)
    y = red * r + (1 - red - blue) * g + blue * b
    cb, cr, unit = (b - y) / (2 - 2 * blue), (r - y) / (2 - 2 * red), 1 << bits - 8
    spans = [(1 << bits) - 1] * 3 if full else [219 * unit, 224 * unit, 224 * unit]
    return [(0 if full else 16 * unit) + y * spans[0], 128 * unit + cb * spans[1], 128 * unit + cr * spans[2]]


def code_points(primaries: int, transfer: int, matrix: int, full: bool) -> bytes:
    return box(b"colr", struct.pack(">3B3HB", 5, 0, 0, primaries, transfer, matrix, 128 * full))


class Coded(Case):
    def bare(self, picture: Picture, *options: object) -> bytes:
        words = ("encode", picture.raw_option(), "--mct", "off", "--format", "j2k", *options, "-", "-")
        return self.cli(*words, input=picture.raw()).stdout

    def jpx(self, picture: Picture, *header: bytes) -> str:
        return self.put("a.jpx", boxed(self.bare(picture), *header, brand=b"jpx "))

    def as_png(self, name: str, *options: object) -> Picture:
        self.cli("decode", *options, name, "b.png")
        return self.samples_of("b.png")


class Colour(Coded):
    def test_every_form_of_ycbcr(self) -> None:
        for bits in (8, 10, 16):
            rgb = noise(50, 1, 3, bits)
            for header, red, blue, full in (
                (colr(18), 0.299, 0.114, True),
                (colr(4), 0.299, 0.114, False),
                (code_points(1, 1, 1, False), 0.2126, 0.0722, False),
                (code_points(1, 13, 6, True), 0.299, 0.114, True),
                (code_points(9, 16, 9, False), 0.2627, 0.0593, False),
            ):
                coded = row_of((ycc_of(pixel, bits, red, blue, full) for pixel in pixels(rgb)), bits)
                self.assert_close(self.shown(self.jpx(coded, header)), rgb.samples, 2)
                self.assertEqual(self.shown("a.jpx", "--colour", "as-coded"), coded)
        self.assertIn("primaries and transfer curve", self.warnings("decode", "a.jpx", "b.ppm"))
        self.assertEqual(self.warnings("decode", "a.jpx", "b.png"), "")
        self.assertIn((b"cICP", bytes((9, 16, 0, 1))), png_chunks(self.get("b.png")))

    def test_a_space_that_cannot_be_converted_is_named(self) -> None:
        picture = noise(5, 1, 3)
        for header, name in ((code_points(9, 16, 14, True), "H.273"), (colr(9), "PhotoYCC")):
            self.refuses(f"{name}.*as coded", "decode", self.jpx(picture, header), "b.tif")
            self.assertEqual(self.shown("a.jpx", "--colour", "as-coded"), picture)

    def test_plain_jp2_never_gets_code_points(self) -> None:
        self.put("a.jph", boxed(self.bare(noise(5, 1, 3), "--coder", "ht"), code_points(1, 1, 1, False), brand=b"jph "))
        self.cli("transcode", "--verify", "a.jph", "b.jp2")
        self.assertEqual((self.info("b.jp2")["container"], self.shown("b.jp2")), ("jpx", self.shown("a.jph")))

    @needs("opj_compress")
    def test_a_bare_codestream_with_small_chroma_is_sycc(self) -> None:
        rgb = (200, 40, 90)
        y, cb, cr = row_of([ycc_of(rgb, 8)]).samples
        for alpha in (b"", bytes([77] * 64)):
            self.put("a.raw", bytes([y] * 64 + [cb] * 16 + [cr] * 16) + alpha)
            layout = "8,8,4,8,u@1x1:2x2:2x2:1x1" if alpha else "8,8,3,8,u@1x1:2x2:2x2"
            self.peer("opj_compress", "-i", "a.raw", "-o", "a.j2k", "-n", 2, "-mct", 0, "-F", layout)
            self.cli("transcode", "a.j2k", "a.jph")
            for name in ("a.j2k", "a.jph"):
                self.assert_close(self.as_png(name), (*rgb, *alpha[:1]) * 64, 1)

    def test_inks(self) -> None:
        inks = noise(40, 1, 4)
        rgb = [(255 - ink) * (255 - pixel[3]) / 255 for pixel in pixels(inks) for ink in pixel[:3]]
        ycck = row_of([*ycc_of([255 - ink for ink in pixel[:3]], 8), pixel[3]] for pixel in pixels(inks))
        for picture, space in ((inks, 12), (ycck, 13)):
            self.assert_close(self.shown(self.jpx(picture, colr(space))), inks.samples, 2)
            self.assertIn("converted to RGB", self.warnings("decode", "a.jpx", "b.ppm"))
            self.assert_close(self.samples_of("b.ppm"), rgb, 2)
        for space, count in ((11, 3), (0, 1)):
            picture = noise(9, 1, count, 1 if count == 1 else 8)
            self.assert_close(
                self.shown(self.jpx(picture, colr(space))), [(1 << picture.bits) - 1 - v for v in picture.samples], 0
            )

    def test_lab(self) -> None:
        lab = [(100, 0, 0), (0, 0, 0), (53.585, 0, 0), (54.29, 80.80, 69.89), (87.82, -79.27, 80.99)]
        rgb = (255, 255, 255, 0, 0, 0, 128, 128, 128, 255, 0, 0, 0, 255, 0)
        for stated in ((), (100, 0, 255, 32768, 255, 32768), (100, 0, 200, 30000, 180, 10000)):
            ranges, offsets = (stated[::2], stated[1::2]) if stated else ((100, 170, 200), (0, 32768, 24576))
            coded = row_of(
                ([v * 65535 / r + o for v, r, o in zip(pixel, ranges, offsets, strict=True)] for pixel in lab), 16
            )
            name = self.jpx(coded, colr(14, *stated))
            self.assert_close(self.as_png(name, "--bits", 8), rgb, 1)
            self.assert_close(
                self.shown(name), [v for L, a, b in lab for v in (L * 655.35, a * 257 + 32768, b * 257 + 32768)], 1.5
            )

    def test_alpha(self) -> None:
        for count in (2, 4):
            picture = noise(9, 5, count)
            self.assertEqual(self.as_png(self.put("a.j2k", self.bare(picture))), picture)
        for bits, colours in ((8, 1), (16, 3)):
            top = (1 << bits) - 1
            straight = [
                (*pixel[:colours], top // 2 + pixel[-1] // 2) for pixel in pixels(noise(30, 1, colours + 1, bits))
            ]
            stored = row_of(([*(v * pixel[-1] / top for v in pixel[:-1]), pixel[-1]] for pixel in straight), bits)
            self.put("a.tif", tiff(Page(stored, {PHOTOMETRIC: [1 + colours // 3], EXTRA_SAMPLES: [1]})))
            self.cli("encode", "a.tif", "a.jph")
            for name in ("b.png", "b.pam"):
                self.assertEqual(self.warnings("decode", "a.jph", name), "")
                self.assert_close(self.samples_of(name), [v for pixel in straight for v in pixel], 1)
            self.assertEqual(self.shown("a.jph"), stored)

    def test_grey_and_rgb_on_request(self) -> None:
        picture = noise(20, 1, 4, 12)
        self.put("a.tif", tiff(Page(picture, {PHOTOMETRIC: [2], EXTRA_SAMPLES: [2]})))
        self.cli("encode", "a.tif", "a.jph")
        luma = [(0.299 * r + 0.587 * g + 0.114 * b, a) for r, g, b, a in pixels(picture)]
        self.assert_close(self.shown("a.jph", "--colour", "grey"), [v for pixel in luma for v in pixel], 0.51)
        self.cli("decode", "--colour", "grey", "a.jph", "b.pgm")
        self.assert_close(self.samples_of("b.pgm"), [pixel[0] for pixel in luma], 0.51)
        self.refuses("--colour and .pgx conflict", "decode", "--colour", "rgb", "a.jph", "b.pgx", status=2)

    def test_bits(self) -> None:
        for bits, signed in ((4, False), (12, False), (12, True), (20, True)):
            picture = noise(30, 2, 1, bits, signed)
            name, lowest = self.put("a.j2k", self.bare(picture)), -(1 << bits - 1) if signed else 0
            self.assert_close(
                self.as_png(name, "--bits", 8), [(v - lowest) * 255 / ((1 << bits) - 1) for v in picture.samples], 0.5
            )
            if bits <= 16:
                self.assertEqual(self.shown(name, "--bits", 16), replace(picture, bits=16))
        self.refuses("20 bits cannot keep their values", "decode", "--bits", 16, name, "b.tif")
        self.refuses("use .tif, or decode with --bits 8", "decode", name, "c.png")

    def test_a_tiff_gets_back_what_its_bands_mean(self) -> None:
        for count, tags in (
            (1, {PHOTOMETRIC: [32803]}),
            (4, {PHOTOMETRIC: [1], EXTRA_SAMPLES: [0, 0, 2]}),
            (2, {PHOTOMETRIC: [5]}),
        ):
            picture = noise(6, 6, count)
            self.assertEqual(self.warnings("encode", self.put("a.tif", tiff(Page(picture, tags))), "a.jph"), "")
            self.assertEqual(self.warnings("decode", "a.jph", "b.tif"), "")
            self.assertEqual({tag: read_tags(self.get("b.tif"))[tag] for tag in tags}, tags)
            self.assertEqual(self.samples_of("b.tif"), picture)


class Palettes(Coded):
    def test_faulty_ones(self) -> None:
        indices, colours = noise(9, 9, 1, 4), noise(1, 16, 3)
        for bits, mapping in ((4, ()), (8, [(0, 1, 0), (0, 0, 0), (0, 0, 0)]), (8, [(0, 1, 0)] * 3), (8, [(0, 1, 0)])):
            self.assertEqual(
                self.shown(self.jpx(indices, palette_boxes(colours.rows(), bits, mapping))), looked_up(indices, colours)
            )
        reversed_colours = replace(colours, samples=tuple(v for row in colours.rows() for v in row[::-1]))
        name = self.jpx(indices, palette_boxes(colours.rows(), 8, [(0, 1, 2), (0, 1, 1), (0, 1, 0)]))
        self.assertEqual(self.shown(name), looked_up(indices, reversed_colours))

    def test_indices_come_back_and_are_never_filtered(self) -> None:
        for bits in (4, 8, 12):
            indices, colours = noise(21, 10, 1, bits), noise(1, 1 << bits, 3)
            table = [257 * value for c in range(3) for value in colours.plane(c).samples]
            self.put("a.tif", tiff(Page(indices, {PHOTOMETRIC: [3], COLOUR_MAP: table})))
            self.assertEqual(self.warnings("encode", "--verify", "a.tif", "a.jp2"), "")
            self.assertEqual(self.warnings("transcode", "--verify", "--strip", "a.jp2", "b.jph"), "")
            self.assertEqual(self.warnings("encode", "--verify", "b.jph", "c.jph"), "")
            self.assertEqual(self.warnings("decode", "--colour", "as-coded", "c.jph", "b.tif"), "")
            self.assertEqual((read_tags(self.get("b.tif"))[COLOUR_MAP], self.read_back("b.tif")), (table, indices))
            self.cli("compare", "a.tif", "c.jph")
            taken = replace(
                indices, width=6, height=3, samples=tuple(v for row in indices.rows()[::4] for v in row[::4])
            )
            self.assertEqual(self.shown("c.jph", "--reduce", 2), looked_up(taken, colours))

    def test_a_no_data_index_is_not_blended(self) -> None:
        indices = Picture(4, 1, 1, 2, False, (0, 1, 2, 1))
        for void, status in ((2, 1), (3, 0)):
            self.put("a.tif", tiff(Page(indices, {PHOTOMETRIC: [3], COLOUR_MAP: list(range(12)), 42113: str(void)})))
            self.assertEqual(
                "--no-data blend" in self.says("encode", "--quality", 90, "a.tif", "a.jph", status=status), bool(status)
            )


class Codestreams(Coded):
    picture = noise(40, 40)

    def with_layers(self, stream: bytes, count: int) -> bytes:
        return patched(stream, stream.index(b"\xff\x52") + 6, ">H", count)

    def test_tile_parts_in_any_order(self) -> None:
        for options in ((), ("--markers", "plt"), ("--coder", "ht")):
            header, parts = tile_parts(
                self.bare(self.picture, "--tile", "20x40", "--tile-parts", "resolution", *options)
            )
            for order in (parts[::-1], parts[1::2] + parts[::2], [patched(part, 10, "B", 0) for part in parts]):
                name = self.put("a.j2k", header + b"".join(order) + EOC)
                self.assertEqual(self.components(name), self.picture)
                self.assertEqual(self.components(name, "--region", "3,5,9,9"), self.picture.crop(3, 5, 9, 9))
                self.cli("transcode", "--verify", name, "b.jph")

    def test_layers_that_are_left_out_or_not_announced(self) -> None:
        stream = self.bare(self.picture, "--layers", 3, "--order", "LRCP")
        name = self.put("a.j2k", self.with_layers(stream, 5))
        self.assertIn("leaves out its last quality layers", self.warnings("decode", name, "b.pgm"))
        self.cli("transcode", "--verify", name, "b.jph")
        self.assertEqual([self.samples_of("b.pgm"), self.components("b.jph")], [self.picture] * 2)
        self.refuses("--partial", "decode", self.put("a.j2k", self.get(name)[:-2]), "c.pgm")
        self.put("a.j2k", self.with_layers(stream, 2))
        self.assertIn("follow the last packet", self.warnings("decode", "a.j2k", "b.pgm"))
        self.refuses("would be lost", "transcode", "a.j2k", "c.jph")

    def test_a_missing_resolution_is_no_missing_layer(self) -> None:
        header, parts = tile_parts(self.bare(self.picture, "--layers", 2, "--tile-parts", "resolution"))
        self.refuses("--partial", "decode", self.put("a.j2k", header + b"".join(parts[:-1]) + EOC), "b.pgm")

    def test_tiles_without_samples_may_be_left_out(self) -> None:
        picture = noise(17, 17)
        stream = patched(patched(self.bare(picture), 8, ">6I", 34, 34, 0, 0, 33, 33), 43, "2B", 2, 2)
        self.assertEqual(self.components(self.put("a.j2k", stream)), picture)
        self.refuses("tile 1: missing", "decode", self.put("a.j2k", patched(stream, 8, ">I", 35)), "b.pgx")

    def test_comments(self) -> None:
        text, signature = b"Shelf 12,\nfolio 7", b"Created by OpenJPEG version 2.5.0"
        name = self.put("a.j2k", with_comment(with_comment(self.bare(self.picture), signature), text))
        self.assertEqual(
            self.info(name)["metadata"]["comments"], [{"text": signature.decode()}, {"text": text.decode()}]
        )
        for command, output in (("decode", "b.tif"), ("decode", "b.png"), ("decode", "b.pgm"), ("encode", "b.jhc")):
            self.assertEqual(self.warnings(command, name, output), "")
            self.assertIn(text.replace(b"\n", b"\n# ") if output == "b.pgm" else text, self.get(output))
            self.assertNotIn(signature, self.get(output))
            self.cli("compare", name, output)
            self.cli(command, "--strip", name, output)
            self.assertNotIn(b"Shelf", self.get(output))
        self.put(name, with_comment(self.bare(self.picture), b"\0\1\2", kind=0))
        self.assertIn("comments", self.warnings("decode", name, "b.tif"))
