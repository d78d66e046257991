"""Floats, 32-bit integers, a stated depth and subsampled planes, in and out of every format that holds them."""

import itertools
import math
import struct
from dataclasses import replace

from harness import Case
from pictures import Page, Picture, noise, pnm, tiff

SAMPLE_FORMAT, NO_DATA = 339, 42113
# As --raw and NumPy name them. Noise in the bits of floats has NaNs of all kinds.
TYPES = {"f16": "f2", "f32": "f4", "u32": "u4", "s32": "i4", "u8": "u1", "s16": "i2"}


def npy(kind: str, shape: tuple[int, ...], body: bytes, fortran: bool = False) -> bytes:
    header = f"{{'descr': '{kind}', 'fortran_order': {fortran}, 'shape': {shape}, }}".ljust(117) + "\n"
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + body


def floats(values: list[float], width: int) -> Picture:
    """Singles, as their bits."""
    bits = struct.unpack(f"{len(values)}I", struct.pack(f"{len(values)}f", *values))
    return Picture(width, len(values) // width, 1, 32, False, bits)


def bottom_up(picture: Picture) -> Picture:
    return replace(picture, samples=tuple(itertools.chain(*reversed(picture.rows()))))


HILLS = [100 + 30 * math.sin(i % 64 / 9) * math.cos(i // 64 / 7) for i in range(64 * 48)]


class Deep(Case):
    def raw_of(self, name: str, *options: object) -> bytes:
        self.cli("encode", "--verify", *options, name, "coded.jph")
        return self.cli("decode", "--format", "raw", "coded.jph", "-").stdout

    def test_each_type_through_each_format(self) -> None:
        for code, kind in TYPES.items():
            body = noise(23, 18, 3, int(code[1:])).raw()
            self.cli("encode", "--verify", f"--raw=23x18x3,{code}", self.put("a.raw", body), "a.jph")
            self.assertEqual(self.info("a.jph")["float"], code[0] == "f")
            for name, *options in (["b.npy"], ["b.tif"], ["c.tif", "--compress=deflate"]):
                with self.subTest(code=code, name=name):
                    self.cli("decode", *options, "a.jph", name)
                    self.cli("compare", "a.jph", name)
                    self.assertEqual(self.raw_of(name), body)
            self.assertIn(f"'<{kind}'".encode(), self.get("b.npy"))
            self.assertTrue(self.get("b.npy").endswith(body))

    def test_float_tiffs_as_they_are_stored(self) -> None:
        for bits, order, tiled in itertools.product((16, 32), "<>", (False, True)):
            picture = noise(19, 21, 3, bits)
            page = Page(picture, {SAMPLE_FORMAT: [3] * 3}, planar=tiled, tiled=tiled, deflate=tiled)
            self.assertEqual(self.raw_of(self.put("a.tif", tiff(page, order=order))), picture.raw())
            self.assertTrue(self.info("coded.jph")["float"])

    def test_npy_in_either_order(self) -> None:
        picture = noise(7, 5, 6, 32)
        places = itertools.product(range(6), range(7), range(5))
        transposed = replace(picture, samples=tuple(picture.samples[(y * 7 + x) * 6 + c] for c, x, y in places))
        for order, fortran in itertools.product("<>", (False, True)):
            body = (transposed if fortran else picture).raw(order)
            self.assertEqual(self.raw_of(self.put("A.NPY", npy(order + "f4", (5, 7, 6), body, fortran))), picture.raw())

    def test_pfm(self) -> None:
        picture = noise(9, 4, 3, 32)
        for header, order, tail in (
            (b"PF\n9 4\n-1.0\n", "<", b""),
            (b"PF\n9 4\n-1.00\n", "<", b"\n"),
            (b"PF\n9 4\n-1.0000\n", "<", b""),
            (b"PF\r\n# made by hand\r\n9 4\r\n1,0\r\n", ">", b""),
        ):
            self.assertEqual(
                self.raw_of(self.put("a.pfm", header + bottom_up(picture).raw(order) + tail)), picture.raw()
            )
        expected = b"PF\n9 4\n-1.0\n" + bottom_up(picture).raw()
        self.assertEqual(self.cli("decode", "--format", "pfm", "coded.jph", "-").stdout, expected)
        self.refuses("cut short", "encode", self.put("a.pfm", expected[:-1]), "b.jph")
        self.refuses("scale", "encode", self.put("a.pfm", expected.replace(b"-1.0", b"0")), "b.jph")

    def test_lossy_floats(self) -> None:
        self.put("a.npy", npy("<f4", (48, 64), floats(HILLS, 64).raw()))
        self.assertIn("verified at", self.says("encode", "--verify", "--ratio", 8, "a.npy", "a.jph"))
        self.assertLessEqual(len(self.get("a.jph")), 64 * 48 * 4 / 8)
        self.cli("decode", "a.jph", "a.raw")
        peak = max(abs(a - b) for a, b in zip(struct.unpack("3072f", self.get("a.raw")), HILLS, strict=True))
        self.assertLess(peak, 0.05)
        printed = self.cli("compare", "a.npy", "a.jph", status=1).stdout.split(b"peak error ")[1].split(b",")[0]
        self.assertAlmostEqual(float(printed), peak, places=4)

    def test_a_float_no_data_value_is_not_blended(self) -> None:
        for value in (-9999, -3.4e38):
            picture = floats([value, *HILLS[1:]], 64)
            self.put("a.tif", tiff(Page(picture, {SAMPLE_FORMAT: [3], NO_DATA: str(value)})))
            self.refuses("no-data", "encode", "--ratio", 8, "a.tif", "lossy.jph")
            self.cli("encode", "--ratio", 8, "--no-data", "blend", "a.tif", "a.jph")
            self.cli("encode", "a.tif", "a.jph")
            self.cli("decode", "--reduce", 1, "a.jph", "a.raw")
            taken = tuple(sample for row in picture.rows()[::2] for sample in row[::2])
            self.assertEqual(self.get("a.raw"), replace(picture, samples=taken).raw())

    def test_refusals(self) -> None:
        self.refuses("64-bit float", "encode", self.put("a.npy", npy("<f8", (2, 2), bytes(32))), "a.jph")
        self.put("a.npy", npy("<f4", (48, 64), floats([math.inf, *HILLS[1:]], 64).raw()))
        self.refuses("NaN or an infinity", "encode", "--ratio", 10, "a.npy", "a.jph")
        self.refuses("quality", "encode", "--quality", 90, "a.npy", "a.jph")
        self.refuses("HT coder", "encode", "a.npy", "a.jp2")
        self.refuses("5 guard bits", "encode", "--guard-bits", 2, "a.npy", "a.jph")
        self.refuses("floating-point", "encode", "--bits", 12, "a.npy", "a.jph")
        self.cli("encode", "a.npy", "a.jph")
        self.refuses("cannot be transcoded", "transcode", "a.jph", "a.jp2")
        self.refuses(r"floating-point.*use \.tif", "decode", "a.jph", "a.png")
        self.refuses("another depth", "decode", "--bits", 8, "a.jph", "a.png")
        self.refuses("floating-point", "transform", "a.jph", "b.npy")

    def test_halves_transcode(self) -> None:
        self.cli("encode", "--raw=20x10x3,f16", self.put("a.raw", noise(20, 10, 3, 16).raw()), "a.jph")
        self.cli("transcode", "--verify", "a.jph", "a.jp2")
        self.assertEqual((self.info("a.jp2")["rsiz"], self.get("a.jp2")[20:24]), (0x8200, b"jpx "))
        self.cli("compare", "--raw=20x10x3,f16", "a.raw", "a.jp2")

    def test_stated_depth(self) -> None:
        for container, bits, signed in ((16, 12, False), (32, 12, True), (32, 27, False)):
            picture = noise(12, 9, 1, bits, signed)
            self.put("a.tif", tiff(Page(replace(picture, bits=container))))
            self.assertEqual(self.read_back("a.tif", "--verify", "--bits", bits), picture)
            self.refuses(f"{bits - 1} bits hold only", "encode", "--bits", bits - 1, "a.tif", "b.jph")
        self.refuses("cannot hold the 12", "encode", "--bits", 12, self.put("a.pgm", pnm(noise(4, 4))), "b.jph")

    def test_subsampled_planes(self) -> None:
        for layout, height, order in (("422", 7, "<"), ("420,be", 4, ">")):
            planes = [noise(9, 7, 1, 10), noise(5, height, 1, 10, seed=2), noise(5, height, 1, 10, seed=3)]
            self.put("a.yuv", b"".join(plane.raw(order) for plane in planes))
            self.cli("encode", "--verify", f"--raw=9x7x3,u16,planar,{layout}", "--bits", 10, "a.yuv", "a.jph")
            self.assertEqual([self.components("a.jph", "--components", c) for c in range(3)], planes)
            self.refuses("--raw describes", "encode", f"--raw=9x8x3,u10,planar,{layout}", "a.yuv", "b.jph")
        self.refuses("--raw", "encode", "--raw=9x7x3,u10,422", "a.yuv", "b.jph", status=2)

    def test_a_cinema_master_verifies_against_its_top_bits(self) -> None:
        master = noise(32, 20, 3, 16)
        top = replace(master, bits=12, samples=tuple(value >> 4 for value in master.samples))
        said = [
            self.says("encode", "--verify", "--profile=cinema-2k", self.put("a.ppm", pnm(picture)), name)
            for picture, name in ((master, "a.j2c"), (top, "b.j2c"))
        ]
        self.assertEqual(self.get("a.j2c"), self.get("b.j2c"))
        self.assertEqual(*(line.split("verified")[1].split(",")[0][:9] for line in said))
