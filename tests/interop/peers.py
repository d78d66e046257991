"""What the tests against other people's programs share. DWT_TEST_DEVICE chooses our back end (default: cpu)."""

import os
import sys
from dataclasses import replace

from harness import Case, lack_of
from pictures import Picture, gradient, noise

SKIPPED = 77  # the exit status that meson reports as a skip

# Our files with boxes, one for each block coder that we write.
BOXED_SUFFIXES = (".jph", ".jp2")

ORDERS = ("LRCP", "RLCP", "RPCL", "PCRL", "CPRL")
PHOTO = gradient(131, 99)
TINY = [noise(1, 1), noise(17, 3, 3), noise(31, 31)]
SIGNED = [Picture(64, 64, 1, 16, True, (-1000, -1, 0, 1000) * 1024), noise(33, 20, 1, 12, signed=True)]
DEEP = [noise(40, 30, 3, 16), noise(40, 30, 1, 10), noise(34, 33, 1, 1)]
EXTREMES = [Picture(8, 8, 1, bits, False, (0, (1 << bits) - 1) * 32) for bits in (1, 8)]

# Our options that change how a codestream is laid out.
STRUCTURES = [
    *(f"--order {order} --tile 50x40 --precincts 32x32,16x16 --block 8x8 --levels 3" for order in ORDERS),
    *(f"--block {block}" for block in ("4x4", "128x32", "128x16", "1024x4", "4x1024")),
    "--mct off",
    "--offset 37,21 --tile-offset 5,2 --tile 50x40 --guard-bits 1",
    "--order CPRL --tile-parts component --markers tlm --guard-bits 4",
    "--markers sop,eph",
    "--markers plt,tlm --tile-parts resolution --tile 65x49",
    "--markers sop,eph,plt,tlm --tile-parts resolution --order RLCP --tile 16x16 --levels 2",
]


def require(*programs: str) -> None:
    for program in programs:
        if reason := lack_of(program):
            print(reason)
            sys.exit(SKIPPED)


def planar(picture: Picture) -> bytes:
    return b"".join(picture.plane(c).raw() for c in range(picture.components))


def chosen(picture: Picture, components: tuple[int, ...]) -> Picture:
    planes = [picture.plane(c).samples for c in components]
    samples = tuple(value for pixel in zip(*planes, strict=True) for value in pixel)
    return replace(picture, components=len(components), samples=samples)


class PeerCase(Case):
    def command(self, words: tuple[object, ...]) -> list[str]:
        device = ["--device", os.environ.get("DWT_TEST_DEVICE", "cpu")] if words[0] in ("encode", "decode") else []
        return super().command(words) + device

    def encode(self, picture: Picture, name: str, options: str = "") -> str:
        self.cli("encode", picture.raw_option(), *options.split(), self.put("ours.raw", picture.raw()), name)
        return name

    def assert_within(self, found: Picture, expected: Picture, peak: int = 0) -> None:
        self.assertEqual(replace(found, samples=()), replace(expected, samples=()))
        self.assertLessEqual(max(abs(a - b) for a, b in zip(found.samples, expected.samples, strict=True)), peak)
