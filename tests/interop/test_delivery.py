"""The commands of docs/delivery.md run as written, and OpenJPEG and jpylyzer take what they make."""

import os
import re
import subprocess
from pathlib import Path

from peers import PeerCase, require
from pictures import PHOTOMETRIC, Page, Picture, gradient, tiff

require("jpylyzer", "opj_decompress")

PAGE = Path(__file__).parents[2] / "docs" / "delivery.md"


class Delivery(PeerCase):
    def test_the_documented_commands(self):
        colour = gradient(320, 200)
        frame = Picture(320, 200, 3, 16, False, tuple(257 * sample for sample in colour.samples))
        self.put("scan.tif", tiff(Page(colour, {PHOTOMETRIC: [2]})))
        self.put("page.tif", tiff(Page(gradient(640, 400, 1), {PHOTOMETRIC: [1]})))
        self.put("frame.tif", tiff(Page(frame, {PHOTOMETRIC: [2]})))
        self.put("xmp.xml", b"<title>A page</title>")
        script = "".join(re.findall(r"```sh\n(.*?)```", PAGE.read_text(), re.DOTALL))
        path = f"{Path(self.program).parent}:{os.environ['PATH']}"
        done = subprocess.run(
            ["sh", "-ec", script], cwd=self.folder, env={**os.environ, "PATH": path}, capture_output=True, check=False
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        made = [name for name in self.files() if name.endswith((".jp2", ".j2c"))]
        self.assertEqual(len(made) + 1, script.count("dwt-cli encode"))
        for name in made:
            self.peer("opj_decompress", "-i", name, "-o", "theirs.pnm")
            self.cli("decode", name, "ours.pnm")
            self.assert_within(self.samples_of("theirs.pnm"), self.samples_of("ours.pnm"), 2)
            if name.endswith(".jp2"):
                self.assertRegex(self.peer("jpylyzer", name), r"<isValid[^>]*>True", name)
