"""PNG and TIFF output of several strips, which threads compress side by side."""

import random
import resource
import struct
import zlib

from harness import Case

OUTPUTS = [("b.png",), *((f"{name}.tif", "--compress", name) for name in ("none", "deflate", "lzw", "zstd"))]


def samples(size: int, highest: int) -> bytes:
    """Runs and noise, in a pattern whose period divides no row."""
    generator = random.Random(size)
    period = b"".join(bytes([generator.randint(0, highest)]) * generator.choice((1, 1, 1, 9)) for _ in range(10007))
    return (period * (size // len(period) + 1))[:size]


class Compression(Case):
    def code(self, width: int, height: int, components: int, bits: int) -> None:
        """As a.pnm and a.jph."""
        header = f"P{5 if components == 1 else 6} {width} {height} {(1 << bits) - 1}\n".encode()
        size, highest = width * height * components * (1 + (bits > 8)), (1 << (bits - 1) % 8 + 1) - 1
        self.cli("encode", self.put("a.pnm", header + samples(size, highest)), "a.jph")

    def inflate_png(self, name: str) -> bytes:
        """Unlike libpng, this insists on every checksum, and on a stream that ends with the last chunk."""
        content, offset, stream, kind = self.get(name), 8, zlib.decompressobj(), b""
        rows = b""
        while offset < len(content):
            size, kind = struct.unpack_from(">I4s", content, offset)
            body = content[offset + 8 : offset + 8 + size]
            self.assertEqual(struct.unpack_from(">I", content, offset + 8 + size), (zlib.crc32(kind + body),))
            rows += stream.decompress(body) if kind == b"IDAT" else b""
            offset += size + 12
        self.assertEqual((kind, stream.eof, stream.unused_data), (b"IEND", True, b""))
        return rows

    def test_the_bytes_do_not_depend_on_threads(self) -> None:
        # The second has more strips than two threads have slots; the last, rows that are longer than a strip.
        for shape in ((701, 600, 3, 8), (1001, 1500, 1, 16), (4099, 600, 1, 4), (901, 700, 1, 12), (180000, 3, 3, 8)):
            self.code(*shape)
            for name, *options in OUTPUTS:
                with self.subTest(shape=shape, name=name):
                    alone = self.cli("decode", "--threads", 1, *options, "--format", name[-3:], "a.jph", "-").stdout
                    for threads in (2, 7):
                        self.cli("decode", "--threads", threads, *options, "a.jph", name)
                        self.assertTrue(self.get(name) == alone)
                    if name != "b.png" or shape[3] != 12:  # which PNG scales
                        self.cli("compare", "a.pnm", name)
            width, height, components, bits = shape
            depth = 16 if bits > 8 else bits
            self.assertEqual(len(self.inflate_png("b.png")), height * (1 + (width * components * depth + 7) // 8))

    def test_the_bytes_do_not_depend_on_how_rows_arrive(self) -> None:
        self.code(1500, 4100, 1, 16)
        for name, *options in OUTPUTS[:3]:
            with self.subTest(name=name):
                self.cli("decode", *options, "a.jph", name)
                whole = self.get(name)
                self.cli("decode", "--max-memory", "44M", "--threads", 3, *options, "a.jph", name)
                self.assertTrue(self.get(name) == whole)

    def test_scaled_rows_are_predicted_from_scaled_rows(self) -> None:
        width, height = 900, 700
        self.put("a.pgm", f"P5 {width} {height} 4095\n".encode() + b"\x0f\xff" * (width * height))
        self.cli("encode", "a.pgm", "a.jph")
        self.cli("decode", "--threads", 2, "a.jph", "b.png")
        first, other = b"\x04\xff\xff" + bytes(2 * width - 2), b"\x04" + bytes(2 * width)
        self.assertTrue(self.inflate_png("b.png") == first + other * (height - 1))

    def test_a_write_that_fails_while_threads_compress(self) -> None:
        self.code(2000, 2000, 1, 8)
        for name, *options in OUTPUTS:
            with self.subTest(name=name):
                self.cli("decode", *options, "a.jph", name)
                old, before = self.get(name), self.files()
                limit = (len(old) // 3,) * 2
                result = self.cli(
                    *("decode", "--threads", 2, *options, "a.jph", name),
                    status=1,
                    preexec_fn=lambda limit=limit: resource.setrlimit(resource.RLIMIT_FSIZE, limit),
                )
                self.assertIn(f"cannot write {name}: File too large", result.stderr.decode())
                self.assertEqual((self.files(), self.get(name) == old), (before, True))
