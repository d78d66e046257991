"""OpenJPH reads what we write, and writes what we read. It is wrong with 0 levels and signed input, so not those."""

from dataclasses import replace

from peers import DEEP, ORDERS, PHOTO, STRUCTURES, TINY, PeerCase, require
from pictures import Picture, gradient, noise, pnm

require("ojph_compress", "ojph_expand")


def netpbm_name(picture: Picture) -> str:
    return "picture.pgm" if picture.components == 1 else "picture.ppm"


class OpenJph(PeerCase):
    def their_decoding(self, name: str, like: Picture) -> Picture:
        self.peer("ojph_expand", "-i", name, "-o", netpbm_name(like))
        body = self.get(netpbm_name(like))[-len(like.raw()) :]
        size = len(body) // len(like.samples)
        return replace(
            like, samples=tuple(int.from_bytes(body[i : i + size], "big") for i in range(0, len(body), size))
        )

    def their_encoding(self, picture: Picture, options: str) -> str:
        source = self.put(netpbm_name(picture), pnm(picture))
        self.peer("ojph_compress", "-i", source, "-o", "theirs.j2c", *options.split())
        return "theirs.j2c"

    def test_reads_our_sizes_and_depths(self) -> None:
        for picture in [PHOTO, *TINY, *DEEP]:
            with self.subTest(shape=picture.raw_option()):
                self.assert_within(self.their_decoding(self.encode(picture, "ours.jph"), picture), picture)

    def test_reads_our_structures(self) -> None:
        for options in STRUCTURES:
            with self.subTest(options=options):
                self.assert_within(self.their_decoding(self.encode(PHOTO, "ours.jhc", options), PHOTO), PHOTO)

    def test_writes_sizes_and_depths(self) -> None:
        for picture in [PHOTO, *TINY, *DEEP]:
            with self.subTest(shape=picture.raw_option()):
                self.assert_within(self.components(self.their_encoding(picture, "-reversible true")), picture)

    def test_writes_structures(self) -> None:
        grid = "-tile_size {50,40} -tile_offset {2,3} -precincts {16,16},{32,32} -block_size {8,8} -num_decomps 3"
        for options in [
            *(f"-prog_order {order} -image_offset {{7,9}} {grid}" for order in ORDERS),
            "-tileparts RC -prog_order LRCP -tlm_marker true -tile_size {33,33}",
            "-block_size {1024,4}",
        ]:
            with self.subTest(options=options):
                self.assert_within(self.components(self.their_encoding(PHOTO, "-reversible true " + options)), PHOTO)

    def test_lossy_both_ways(self) -> None:
        for name in (self.encode(PHOTO, "ours.jph", "--quality 70"), self.their_encoding(PHOTO, "-qstep 0.02")):
            self.assert_within(self.components(name), self.their_decoding(name, PHOTO), peak=1)

    def test_floats_both_ways(self) -> None:
        """Noise in the bits has every kind of float, and its sparse form needs the longest codes."""
        dense = noise(150, 70, 3, 32)
        sparse = replace(dense, samples=tuple(value if i % 23 == 0 else 0 for i, value in enumerate(dense.samples)))
        for picture in (dense, sparse, sparse.plane(0)):
            header = f"{'PF' if picture.components == 3 else 'Pf'}\n150 70\n-1.0\n".encode()
            self.put("a.pfm", header + picture.raw())
            for name, options in (("ours.jph", ""), ("ours.jhc", "--tile 65x49 --offset 3,1 --block 16x8")):
                self.peer(self.program, "encode", *options.split(), "a.pfm", name)  # on any device but CUDA
                self.peer("ojph_expand", "-i", name, "-o", "b.pfm")
                self.assertTrue(self.get("b.pfm").endswith(picture.raw()), name)
            self.peer("ojph_compress", "-i", "a.pfm", "-o", "theirs.j2c", "-reversible", "true")
            self.cli("compare", "a.pfm", "theirs.j2c")

    def test_our_lossless_file_is_no_larger(self) -> None:
        picture = gradient(300, 200)
        theirs = self.get(self.their_encoding(picture, "-reversible true"))
        self.assertLessEqual(len(self.get(self.encode(picture, "ours.jhc"))), 1.002 * len(theirs))
