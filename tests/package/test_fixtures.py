"""Files that released versions wrote must always decode to the same samples. Add to them; never write them again."""

import hashlib
from pathlib import Path

from harness import Case
from pictures import png_chunks

FIXTURES = Path(__file__).resolve().parent / "fixtures"


class Fixtures(Case):
    def test_every_file_gives_the_samples_on_record(self):
        for release in FIXTURES.iterdir():
            expected = dict(reversed(line.split()) for line in (release / "samples.sha256").read_text().splitlines())
            self.assertEqual(set(expected), {file.name for file in release.glob("*.j*")})
            for name, digest in expected.items():
                with self.subTest(f"{release.name}/{name}"):
                    samples = self.cli("decode", "--format=raw", release / name, "-").stdout
                    self.assertEqual(hashlib.sha256(samples).hexdigest(), digest)

    def test_png_chunks_come_back_from_their_boxes(self):
        chunks = png_chunks(self.cli("decode", "--format=png", FIXTURES / "1.0/metadata.jph", "-").stdout)
        for chunk in ((b"tEXt", b"Comment\0kept"), (b"tEXt", b"Author\0libdwt"), (b"gAMA", (45455).to_bytes(4, "big"))):
            self.assertIn(chunk, chunks)
