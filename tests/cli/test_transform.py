"""dwt-cli transform, against the 5/3 lifting of T.800 annex F written out here."""

import ast
import math
import struct
from collections.abc import Sequence

from harness import Case
from pictures import gradient, noise, pnm

CODES = dict(zip(("b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"), "?bhiqBHIQefd", strict=True))


def npy(kind: str, shape: tuple[int, ...], values: Sequence[float], fortran: bool = False) -> bytes:
    header = repr({"descr": kind, "fortran_order": fortran, "shape": shape}).encode() + b"\n"
    body = struct.pack(f"{kind[0]}{len(values)}{CODES.get(kind[1:], 'q')}", *values)
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + body


def parse_npy(content: bytes) -> tuple[str, tuple[int, ...], list[float]]:
    end = 10 + struct.unpack_from("<H", content, 8)[0]
    assert end % 64 == 0 and content[end - 1 : end] == b"\n"
    header = ast.literal_eval(content[10:end].decode())
    kind, shape = header["descr"], header["shape"]
    return kind[1:], shape, list(struct.unpack(f"{kind[0]}{math.prod(shape)}{CODES[kind[1:]]}", content[end:]))


def lift(line: Sequence[int]) -> list[int]:
    """Two samples or more."""
    even, odd = line[::2], line[1::2]
    high = [value - (even[i] + even[min(i + 1, len(even) - 1)] >> 1) for i, value in enumerate(odd)]
    return [value + (high[max(i - 1, 0)] + high[min(i, len(high) - 1)] + 2 >> 2) for i, value in enumerate(even)] + high


def one_level(rows: Sequence[Sequence[int]]) -> list[int]:
    columns = [lift(column) for column in zip(*rows, strict=True)]
    return [value for row in zip(*columns, strict=True) for value in lift(row)]


class Transform(Case):
    def transform(self, content: bytes, *options: object) -> tuple[str, tuple[int, ...], list[float]]:
        return parse_npy(self.cli("transform", *options, "-", "-", input=content).stdout)

    def test_one_level_of_an_array_and_of_a_picture(self) -> None:
        picture = noise(9, 6)
        for content in (npy("<i4", (6, 9), picture.samples), pnm(picture)):
            self.assertEqual(self.transform(content, "--levels", 1), ("i4", (6, 9), one_level(picture.rows())))

    def test_each_colour_on_its_own(self) -> None:
        picture = noise(5, 4, 3)
        _, shape, values = self.transform(pnm(picture), "--levels", 1)
        self.assertEqual(shape, (4, 5, 3))
        self.assertEqual([values[c::3] for c in range(3)], [one_level(picture.plane(c).rows()) for c in range(3)])

    def test_there_and_back(self) -> None:
        picture = noise(129, 255, 3)
        self.put("a.ppm", pnm(picture))
        for wavelet, kind, tolerance in (("53", "i4", 0), ("97", "f4", 0.01)):
            self.cli("transform", "--wavelet", wavelet, "a.ppm", "a.npy")
            found = self.transform(self.get("a.npy"), "--inverse")
            self.assertEqual(found[:2], (kind, (255, 129, 3)))
            self.assertLessEqual(max(abs(a - b) for a, b in zip(found[2], picture.samples, strict=True)), tolerance)
            self.cli("transform", "--inverse", "a.npy", "b.png")
            self.cli("compare", "a.ppm", "b.png")

    def test_other_types_orders_and_ranks_convert_exactly(self) -> None:
        for name in CODES:
            values = [1, 0, 0, 1, 1, 0] if name == "b1" else [0, 1, 2, 100, 4, 5 if name[0] == "u" else -5]
            for order, wavelet in (("<", 53), (">", 97)):
                with self.subTest(type=order + name):
                    found = self.transform(npy(order + name, (2, 3), values), "--levels", 0, "--wavelet", wavelet)
                    self.assertEqual(found, ("i4" if wavelet == 53 else "f4", (2, 3), values))
        by_columns = npy("<i4", (2, 3), [1, 4, 2, 5, 3, 6], fortran=True)
        self.assertEqual(self.transform(by_columns, "--levels", 0)[2], [1, 2, 3, 4, 5, 6])
        line = [3, 1, 4, 1, 5, 9]
        for shape in ((6,), (1, 6), (6, 1), (1, 1, 6), (1, 6, 1, 1)):
            self.assertEqual(self.transform(npy("<i4", shape, line), "--levels", 1), ("i4", shape, lift(line)))

    def test_what_is_not_exact_is_refused_by_name(self) -> None:
        for content, wavelet, cause in (
            (npy("<f8", (1, 2), [0, 0.1]), 97, "float64 value 0.1.* row 0, column 1 .* float32"),
            (npy("<f4", (1, 1), [0.5]), 53, "float32 value 0.5 .* int32"),
            (npy("<f4", (1, 1), [math.nan]), 53, "nan"),
            (npy("<i8", (1, 1), [1 << 31]), 53, "int64 value 2147483648"),
            (npy("<i4", (1, 1), [(1 << 24) + 1]), 97, "int32 value 16777217"),
            (npy("<c8", (1, 1), [0]), 97, "complex"),
            (npy("<i4", (2, 5, 5), [0] * 50), 53, "rank 3"),
            (npy("<i4", (0, 5), []), 53, "empty"),
            (npy("<i4", (4000000000, 4000000000), [0]), 53, "cut short"),
            (npy("<i4", (2, 2), [0] * 4)[:20], 53, "cut short"),
        ):
            with self.subTest(cause=cause):
                self.refuses(cause, "transform", "--wavelet", wavelet, self.put("a.npy", content), "b.npy")

    def test_the_picture_of_the_bands(self) -> None:
        self.cli("transform", "--levels", 2, self.put("a.pgm", pnm(gradient(64, 48, 1))), "bands.png")
        drawn = self.read_back("bands.png")
        self.assertEqual((drawn.width, drawn.height, drawn.bits), (64, 48, 8))
        low = drawn.crop(0, 0, 16, 12).samples
        self.assertEqual((min(low), max(low)), (0, 255))
        for band in ((16, 0, 16, 12), (32, 24, 32, 24)):
            levels = drawn.crop(*band).samples
            self.assertAlmostEqual(math.sqrt(sum((v - 128) ** 2 for v in levels) / len(levels)), 32, delta=1)
