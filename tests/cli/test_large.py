"""Pictures that pass in strips."""

import os
import random
import resource
import struct
import zlib

from harness import Case
from pictures import Page, noise, png, png_chunk, tiff
from tiff_tags import tiff_directory


class Large(Case):
    def peak_memory(self, *words: object) -> int:
        """In MiB."""
        _, status, usage = os.wait4(self.start(*words, "--threads", 2, "--device", "cpu").pid, 0)
        self.assertEqual(status, 0)
        return usage.ru_maxrss // 1024

    def test_memory_stays_far_below_the_picture(self) -> None:
        width, height = 4096, 65536  # 256 MiB, mostly holes
        with open(self.folder / "a.pgm", "wb") as file:
            start = file.write(f"P5 {width} {height} 255\n".encode())
            for y in range(0, height, 4999):
                file.seek(start + y * width)
                file.write(random.Random(y).randbytes(width))
            file.truncate(start + width * height)
        self.assertLess(self.peak_memory("encode", "--verify", "a.pgm", "a.jph"), 192)
        self.assertLess(self.peak_memory("decode", "--region", "0,4900,256,256", "a.jph", "b.raw"), 64)
        self.assertEqual(self.get("b.raw")[99 * 256 :][:256], random.Random(4999).randbytes(width)[:256])

    def flat_codestream(self, width: int, height: int, extension: str) -> str:
        """One mid-grey tile, whose packets are all empty."""
        self.cli("encode", self.put("flat.pgm", b"P5 1 1 255\n\x80"), f"flat.{extension}")
        head = bytearray(self.get(f"flat.{extension}").split(b"\xff\x90")[0])
        head[8:16] = head[24:32] = struct.pack(">II", width, height)
        packets = bytes(5 + 4)  # the full resolution has four precincts
        tile = struct.pack(">HHHIBBH", 0xFF90, 10, 0, 14 + len(packets), 0, 1, 0xFF93) + packets
        return self.put(f"flat.{extension}", head + tile + b"\xff\xd9")

    def test_a_corner_of_one_huge_tile(self) -> None:
        for extension in ("jhc", "j2k"):
            name = self.flat_codestream(33000, 43000, extension)
            for region in ("0,0,100,100", "32900,42900,100,100"):
                self.assertLess(self.peak_memory("decode", "--max-memory=1G", "--region", region, name, "a.raw"), 64)
                self.assertEqual(self.get("a.raw"), b"\x80" * 10000)

    def test_a_claim_of_four_million_million_pixels(self) -> None:
        side = 2_000_000
        header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0))
        small = png(noise(4, 4))
        page = Page(noise(4, 4), {256: [side], 257: [side], 278: [side]}, deflate=True)
        for cause, *words in (
            ("--max-pixels", "decode", self.flat_codestream(side, side, "j2k"), "b.tif"),
            ("--max-pixels", "transcode", self.flat_codestream(side, side, "jhc"), "b.jp2"),
            ("--max-pixels", "encode", self.put("a.tif", tiff(page)), "b.jph"),
            ("cut short", "encode", self.put("a.png", small[:8] + header + small[33:]), "b.jph"),
            ("cut short", "encode", self.put("a.ppm", f"P6 {side} {side} 255\n".encode()), "b.jph"),
        ):
            start = sum(os.times()[2:4])
            self.refuses(cause, *words, "--max-memory=1G")
            self.assertLess(sum(os.times()[2:4]) - start, 1)

    def test_every_format_in_bands(self) -> None:
        """Under this limit the 12 MB picture streams, in bands that divide neither it nor a TIFF's strips."""
        limit = ("--max-memory", "44M", "--threads", 2)
        row = bytes(x * x % 251 for x in range(4000))
        self.put("a.pgm", b"P5\n2000 3000\n65535\n" + b"".join(row[y:] + row[:y] for y in range(3000)))
        self.cli("encode", "--tile", "500x250", "a.pgm", "whole.jph")
        for name, options in (("b.pgm", ()), ("b.png", ()), ("b.tif", ()), ("c.tif", ("--compress", "lzw"))):
            with self.subTest(name=name):
                self.cli("decode", *limit, *options, "whole.jph", name)
                self.cli("encode", *limit, "--verify", "--tile", "500x250", name, "bands.jph")
                self.assertTrue(self.get("bands.jph") == self.get("whole.jph"))
        self.assertTrue(self.get("b.pgm") == self.get("a.pgm"))
        self.cli("compare", *limit, "b.png", "c.tif")

    def test_one_huge_compressed_strip(self) -> None:
        samples = bytes(range(251)) * 70000
        strip = zlib.compress(samples, 1)
        tags = {256: [5020], 257: [3500], 278: [3500], 279: [len(strip)]}
        page = Page(noise(1, 1), tags, deflate=True)
        stub = page.chunks("<")[0]
        self.put("a.tif", tiff(page).split(stub)[0] + strip)
        self.cli("compare", "a.tif", self.put("a.pgm", b"P5 5020 3500 255\n" + samples))


class Limits(Case):
    def test_readers_keep_to_the_memory_limit(self) -> None:
        side, row = 4096, zlib.compress(bytes(4096 * 4096))
        header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 1))
        interlaced = b"\x89PNG\r\n\x1a\n" + header + png_chunk(b"IDAT", row) + png_chunk(b"IEND", b"")
        fields = {256: [side], 257: [side], 258: [8], 259: [8], 262: [1], 322: [side], 323: [side]}
        one_tile = b"II*\0\x08\0\0\0" + tiff_directory({**fields, 324: [122], 325: [len(row)]}, 8, "<") + row
        for content in (interlaced, one_tile):
            self.refuses("--max-memory", "encode", "--max-memory", "24M", self.put("a.dat", content), "a.jph")
        self.cli("encode", "--max-memory", "256M", "a.dat", "a.jph")
        self.put("a.tif", tiff(Page(noise(4, 4), {37724: bytes(5 << 20)})))
        self.refuses("metadata is too large for --max-memory", "encode", "--max-memory", "8M", "a.tif", "b.jph")
        self.cli("encode", "--max-memory", "8M", "--strip", "a.tif", "b.jph")

    def test_compressed_texts_have_a_bound_in_all_and_are_kept_past_it(self) -> None:
        chunk = png_chunk(b"zTXt", b"Raw profile type exif\0\0" + zlib.compress(b"z" * (50 << 20)))
        self.put("a.png", png(noise(4, 4), chunk * 200))
        for words in (("info", "--json", "a.png"), ("encode", "a.png", "a.jph"), ("decode", "a.jph", "b.png")):
            self.cli(*words, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (20, 20)))
        self.assertEqual(self.get("b.png").count(chunk), 200)
