"""Files that released versions wrote must always decode to the same samples. Add to them; never write them again."""

import hashlib
from fractions import Fraction
from pathlib import Path

from harness import Case
from pictures import png_chunks
from tiff_tags import EXIF, read_tags

FIXTURES = Path(__file__).resolve().parent / "fixtures"


GRID = {33550: [10.0, 20.0, 0.0], 33922: [0.0, 0.0, 0.0, 500000.0, 4600000.0, 0.0]}
UTM = {34735: [1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, 32633]}
SCAN = {
    282: [Fraction(400)],
    315: "libdwt",
    700: b'<x:xmpmeta xmlns:x="adobe:ns:meta/"/>',
    EXIF: {33434: [Fraction(1, 125)]},
}
# By file and page, the tags that it gives a TIFF.
TAGS = {
    ("1.1/pages.jph", 0): {270: "page 0", **SCAN},
    ("1.1/pages.jph", 1): {270: "page 1", 258: [16]},
    ("1.1/pages.jph", 2): {270: "page 2", 258: [1]},
    ("1.1/float32.jph", 0): {258: [32], 339: [3], 42113: "-9999", **GRID, **UTM},
    ("1.1/float16.jph", 0): {258: [16], 339: [3]},
    ("1.1/uint32.jph", 0): {258: [32], 339: [1]},
    ("1.1/int32.jhc", 0): {258: [32], 339: [2]},
    ("1.1/no-data.jp2", 0): {42113: "0", **GRID, **UTM},
    ("1.1/visual.jph", 0): SCAN,
    ("1.1/layers.jp2", 0): {270: "a comment", **SCAN},
    ("1.1/maximum.jhc", 0): {281: [1000]},
}
# What `info` says of a file.
FACTS = {
    "1.1/pages.jph": {"pages": 3, "icc_profile_bytes": 344},
    "1.1/visual.jph": {"icc_profile_bytes": 344},
    "1.1/layers.jp2": {"layers": 3, "offset": [3, 5], "others": [{"name": "the 'xml ' box", "bytes": 11}]},
    "1.1/palette.jp2": {"components": 1, "palette_entries": 16},
    "1.1/ycc420.jp2": {"colour": "sYCC"},
    "1.1/cinema-2k.j2c": {"rsiz": 3, "bits": 12},
    "1.1/cinema-4k.j2c": {"rsiz": 4, "bits": 12},
    "1.1/imf.j2c": {"rsiz": 0x701},
    "1.1/ndnp.jp2": {"layers": 25},
}


class Fixtures(Case):
    def decoded(self, file, extension, *options):
        return self.cli("decode", *options, "--format", extension, file, "-").stdout

    def test_every_file_gives_the_samples_on_record(self):
        for release in FIXTURES.iterdir():
            expected = dict(reversed(line.split()) for line in (release / "samples.sha256").read_text().splitlines())
            self.assertEqual(set(expected), {file.name for file in release.glob("*.j*")})
            for name, digest in expected.items():
                with self.subTest(f"{release.name}/{name}"):
                    pages = range(self.info(release / name)["pages"])
                    samples = b"".join(self.decoded(release / name, "raw", f"--page={page}") for page in pages)
                    self.assertEqual(hashlib.sha256(samples).hexdigest(), digest)

    def test_png_chunks_come_back_from_their_boxes(self):
        chunks = png_chunks(self.decoded(FIXTURES / "1.0/metadata.jph", "png"))
        for chunk in ((b"tEXt", b"Comment\0kept"), (b"tEXt", b"Author\0libdwt"), (b"gAMA", (45455).to_bytes(4, "big"))):
            self.assertIn(chunk, chunks)

    def test_tags_come_back(self):
        for (name, page), expected in TAGS.items():
            with self.subTest(f"{name}, page {page}"):
                found = read_tags(self.decoded(FIXTURES / name, "tif", f"--page={page}"))
                self.assertEqual({tag: found.get(tag) for tag in expected}, expected)

    def test_headers_and_boxes_are_read(self):
        for name, expected in FACTS.items():
            with self.subTest(name):
                found = self.info(FIXTURES / name)
                found |= found["metadata"]
                self.assertEqual({key: found.get(key) for key in expected}, expected)
