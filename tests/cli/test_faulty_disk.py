"""--verify, in a dwt-cli whose disk damages what it stores."""

from harness import Case
from pictures import Page, noise, pnm, tiff


class FaultyDisk(Case):
    def test_the_damage_is_found_and_the_old_file_kept(self) -> None:
        self.put("a.pgm", pnm(noise(64, 64)))
        self.put("a.jph", b"precious")
        self.refuses("failed --verify, and was not kept: ", "encode", "--verify", "a.pgm", "a.jph")
        self.assertEqual(self.get("a.jph"), b"precious")

    def test_a_transcoded_file_too(self) -> None:
        self.cli("encode", self.put("a.pgm", pnm(noise(64, 64))), "a.jph")
        self.refuses("failed --verify, and was not kept: samples differ", "transcode", "--verify", "a.jph", "a.jp2")

    def test_damage_to_the_metadata(self) -> None:
        self.put("a.tif", tiff(Page(noise(1, 1), {700: b"<x/>" + bytes(999)})))
        self.refuses("its metadata is not the input's", "encode", "--levels", 0, "--verify", "a.tif", "a.jph")
