"""--verify, in a dwt-cli whose disk damages what it stores."""

from harness import Case
from pictures import noise, pnm


class FaultyDisk(Case):
    def test_the_damage_is_found_and_the_old_file_kept(self) -> None:
        self.put("a.pgm", pnm(noise(64, 64)))
        self.put("a.jph", b"precious")
        self.refuses("failed --verify, and was not kept: ", "encode", "--verify", "a.pgm", "a.jph")
        self.assertEqual(self.get("a.jph"), b"precious")
