"""An output shows no one more than its input did, and no more of the picture than was asked for."""

import base64
import os
import stat
import struct
import unittest

from harness import Case
from pictures import Page, box, boxed, colr, noise, png, png_chunk, pnm, tiff, tile_parts
from tiff_tags import EXIF, read_tags

SECRET = b"\xff\xd8\xff\xe0" + noise(300, 1).raw()
SPELLED = base64.encodebytes(SECRET)
ACL = "system.posix_acl_access"


class Rights(Case):
    def mode(self, name: str) -> int:
        return stat.S_IMODE((self.folder / name).stat().st_mode)

    def private(self, name: str, mode: int) -> str:
        (self.folder / self.put(name, pnm(noise(4, 4)))).chmod(mode)
        return name

    def test_the_input_and_the_old_file_both_limit_them(self) -> None:
        for given, old, umask, expected in (
            (0o600, None, 0o022, 0o600),
            (0o640, None, 0o002, 0o640),
            (0o444, None, 0o022, 0o644),
            (0o666, None, 0o027, 0o640),
            (0o600, 0o644, 0o022, 0o600),
            (0o644, 0o600, 0o022, 0o600),
            (0o664, 0o664, 0o022, 0o664),
        ):
            (self.folder / "b.jph").unlink(missing_ok=True)
            (self.folder / "a.pgm").unlink(missing_ok=True)
            if old:
                self.private("b.jph", old)
            self.cli("encode", self.private("a.pgm", given), "b.jph", umask=umask)
            self.assertEqual(oct(self.mode("b.jph")), oct(expected))
        self.cli("encode", "-", "piped.jph", input=self.get("a.pgm"), umask=0o022)
        self.assertEqual(self.mode("piped.jph"), 0o644)

    def test_folders(self) -> None:
        self.private("in/closed/a.pgm", 0o644)
        for name, mode in (("in", 0o755), ("in/closed", 0o700)):
            (self.folder / name).chmod(mode)
        self.cli("encode", "--output-dir", "out", "in", umask=0o022)
        self.assertEqual([self.mode("out"), self.mode("out/closed")], [0o755, 0o700])

    @unittest.skipUnless(os.geteuid() == 0, "needs a second group")
    def test_another_group_gets_what_others_do(self) -> None:
        os.chown(self.folder / self.private("a.pgm", 0o640), -1, 1234)
        self.cli("encode", "a.pgm", "b.jph", umask=0o022)
        self.assertEqual(self.mode("b.jph"), 0o600)

    def test_an_acl_is_not_mistaken_for_the_groups_rights(self) -> None:
        entries = ((1, 6, -1), (2, 4, 1234), (4, 0, -1), (16, 4, -1), (32, 0, -1))  # one other user may read
        acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
        try:
            os.setxattr(self.folder / self.private("b.jph", 0o600), ACL, acl)
        except OSError:
            self.skipTest("this file system has no ACLs")
        self.cli("encode", self.private("a.pgm", 0o644), "b.jph")
        self.assertEqual(os.getxattr(self.folder / "b.jph", ACL), acl)
        self.cli("decode", "b.jph", "c.pgm", umask=0o022)
        self.assertEqual(self.mode("c.pgm"), 0o600)


def resource(number: int, body: bytes) -> bytes:
    return b"8BIM" + struct.pack(">HHI", number, 0, len(body)) + body + bytes(len(body) % 2)


class Contents(Case):
    def test_no_thumbnail_leaves_with_a_window(self) -> None:
        packet = b'<x:xmpmeta><d title="kept" g:Data="%s"><xmp:Thumbnails><i>%s</i></xmp:Thumbnails></d></x:xmpmeta>'
        caption = b"\x1c\x02\x05\x00\x04kept"
        tags = {
            700: packet % (SPELLED, SPELLED) + b"  \0",
            33723: caption + b"\x1c\x02\xca" + struct.pack(">H", len(SECRET)) + SECRET,
            34377: resource(1036, SECRET) + resource(1005, b"kept") + resource(4000, SECRET),
            65001: SECRET,
            EXIF: {37500: SECRET, 36864: b"0230"},
        }
        chunks = png_chunk(b"prVw", SECRET) + png_chunk(b"tEXt", b"Raw profile type 8bim\0" + SECRET.hex().encode())
        for content in (png(noise(9, 9), chunks), tiff(Page(noise(9, 9), tags))):
            self.cli("encode", self.put("a.dat", content), "a.jph")
            self.cli("decode", "a.jph", "whole.png")
            self.assertIn(SECRET, self.get("whole.png"))
            for name in ("b.png", "b.tif"):
                self.cli("decode", "--region", "0,0,4,4", "a.jph", name)
                for form in (SECRET, SPELLED[:40], SECRET.hex().encode()):
                    self.assertNotIn(form, self.get(name))
        found = read_tags(self.get("b.tif"))
        self.assertIn(b'title="kept"', found[700])
        self.assertEqual(
            [found[33723], found[34377], found[EXIF]], [caption, resource(1005, b"kept"), {36864: b"0230"}]
        )

    def test_strip_looks_inside_boxes_and_tile_parts(self) -> None:
        self.cli("encode", self.put("a.pgm", pnm(noise(9, 9))), "a.j2k")
        header, (part,) = tile_parts(self.get("a.j2k"))
        comment = struct.pack(">3H", 0xFF64, 14, 1) + b"private 1."
        part = part[:6] + struct.pack(">I", len(part) + len(comment)) + part[10:12] + comment + part[12:]
        resolution = box(b"res ", box(b"resc", struct.pack(">4H2B", 1, 1, 1, 1, 3, 3)) + box(b"lbl ", b"private 2."))
        self.put("a.jp2", boxed(header + part + b"\xff\xd9", colr(17), resolution, box(b"xml ", b"<private 3./>")))
        for command in ("transcode", "encode"):
            self.cli(command, "--verify", "a.jp2", "b.jph")
            self.assertEqual(self.get("b.jph").count(b"private"), 3)
            self.cli(command, "--verify", "--strip", "a.jp2", "b.jph")
            self.assertNotIn(b"private", self.get("b.jph"))
            self.assertEqual(b"resc" in self.get("b.jph"), command == "transcode")
