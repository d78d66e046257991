"""jpylyzer, from version 2.2 on, finds our files valid."""

from xml.etree import ElementTree

from peers import BOXED_SUFFIXES, DEEP, PHOTO, SIGNED, STRUCTURES, PeerCase, require
from pictures import EXTRA_SAMPLES, PHOTOMETRIC, Page, noise, png, tiff

require("jpylyzer")


class Jpylyzer(PeerCase):
    def assert_valid(self, suffix: str, names: list[str]) -> None:
        report = ElementTree.fromstring(self.peer("jpylyzer", "--format", suffix[1:], *names))
        files = report.findall("{*}file")
        self.assertEqual(len(files), len(names))
        for name, file in zip(names, files, strict=True):
            failed = [test.tag.split("}")[-1] for test in file.iterfind("{*}tests//*") if test.text == "False"]
            self.assertEqual((file.findtext("{*}isValid"), failed), ("True", []), name)

    def test_codings(self) -> None:
        cases = [(PHOTO, options) for options in ["", "--quality 50", *STRUCTURES]]
        cases += [(picture, "") for picture in [*SIGNED, *DEEP, noise(9, 9, 13)]]
        for suffix in BOXED_SUFFIXES:
            names = [self.encode(picture, f"{i}{suffix}", options) for i, (picture, options) in enumerate(cases)]
            self.assert_valid(suffix, names)

    def test_alpha_and_extra_bands(self) -> None:
        sources = [
            self.put("grey.png", png(noise(9, 9, 2))),
            self.put("straight.png", png(noise(9, 9, 4))),
            self.put("premultiplied.tif", tiff(Page(noise(9, 9, 4), {PHOTOMETRIC: [2], EXTRA_SAMPLES: [1]}))),
            self.put("extra.tif", tiff(Page(noise(9, 9, 5), {PHOTOMETRIC: [2], EXTRA_SAMPLES: [2, 0]}))),
        ]
        for suffix in BOXED_SUFFIXES:
            for source in sources:
                self.cli("encode", source, source + suffix)
            self.assert_valid(suffix, [source + suffix for source in sources])
