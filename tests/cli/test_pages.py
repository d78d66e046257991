"""Files that hold several pictures. None is dropped unasked."""

import struct

from harness import Case
from pictures import (
    PHOTOMETRIC,
    SUBFILE_TYPE,
    Page,
    Picture,
    box,
    boxed,
    colr,
    looked_up,
    noise,
    palette_boxes,
    patched,
    png,
    png_chunk,
    pnm,
    tiff,
    tile_parts,
)
from tiff_tags import read_tags

FRAMES = [noise(9, 8, seed=1), noise(7, 6, 3, 16, seed=2), noise(9, 8, seed=3)]
DESCRIPTION, SUB_DIRECTORIES = 270, 330


class Pages(Case):
    def assert_holds(self, content: bytes, pictures: list[Picture], command: str = "encode") -> None:
        name = self.put("a.dat", content)
        self.assertEqual(self.info(name)["pages"], len(pictures))
        self.refuses(f"has {len(pictures)} pages.*--page", command, name, "b.jph")
        self.refuses("--page", "transform", name, "b.npy")
        self.refuses(f"no page {len(pictures)}", command, "--page", len(pictures), name, "b.jph")
        self.assertEqual(self.warnings(command, "--verify", "--force", "--output-dir", "out", name), "")
        for page, picture in enumerate(pictures):
            self.assertEqual(self.shown(f"out/a_{page}.jph"), picture)
            self.cli("compare", "--page", page, name, f"out/a_{page}.jph")
        self.cli(command, "--page", 1, name, "one.jph")
        self.assertEqual(self.get("one.jph"), self.get("out/a_1.jph"))

    def coded(self, picture: Picture, extension: str, *options: object) -> bytes:
        return self.cli("encode", *options, "--format", extension, "-", "-", input=pnm(picture)).stdout

    def test_tiff_pages_among_thumbnails(self) -> None:
        thumbnail = Page(noise(2, 2), {SUBFILE_TYPE: [1]})
        self.assert_holds(tiff(thumbnail, Page(FRAMES[0]), thumbnail, *map(Page, FRAMES[1:]), order=">"), FRAMES)

    def test_the_summary_names_the_files_that_were_written(self) -> None:
        self.put("a.tif", tiff(*map(Page, FRAMES)))
        self.assertIn("b_0.jph to b_2.jph: 3 pages, ", self.says("encode", "--page", "all", "a.tif", "b.jph"))
        self.assertIn("c_0.tif: 9x8x1, 8 bits, ", self.says("decode", "--page", "all", "b_0.jph", "c.tif"))

    def test_a_picture_behind_a_thumbnail(self) -> None:
        def thumbnail(offset: int) -> Page:
            return Page(noise(2, 2), {SUBFILE_TYPE: [1], SUB_DIRECTORIES: [offset]})

        offset = len(tiff(thumbnail(0)))
        content = tiff(thumbnail(offset), Page(FRAMES[0]))
        link = 10 + 12 * struct.unpack_from("<H", content, 8)[0]
        self.assertEqual(self.read_back(self.put("a.tif", patched(content, link, "<I", 0))), FRAMES[0])

    def test_a_stack_with_one_directory(self) -> None:
        planes = [noise(9, 8, bits=16, seed=seed) for seed in range(3)]
        for order, description in (
            ("<", "ImageJ=1.54\nimages=3\nslices=3\nunit=mm\n"),
            (">", '{"shape": [3, 8, 9], "truncated": true}'),
        ):
            first = tiff(Page(planes[0], {DESCRIPTION: description}), order=order)
            stack = first + planes[1].raw(order) + planes[2].raw(order)
            self.assert_holds(stack, planes)
            self.cli("decode", "one.jph", "b.tif")
            self.assertEqual(
                read_tags(self.get("b.tif")).get(DESCRIPTION), "ImageJ=1.54\nunit=mm\n" if order == "<" else None
            )
            self.refuses("cut short", "encode", self.put("a.tif", stack[:-9]), "b.jph")
            self.assertEqual(self.read_back(self.put("a.tif", first)), planes[0])

    def test_a_stack_with_white_as_zero(self) -> None:
        planes = [noise(9, 8, bits=16, seed=seed) for seed in range(2)]
        stack = tiff(Page(planes[0], {DESCRIPTION: "ImageJ=1\nimages=2\n", PHOTOMETRIC: [0]}), order=">") + planes[
            1
        ].raw(">")
        found = self.read_back(self.put("a.tif", stack), "--page", 1)
        self.assertEqual(found.samples, tuple(65535 - value for value in planes[1].samples))

    def test_images_joined_end_to_end(self) -> None:
        plain = b"P2 9 8 255\n" + " ".join(map(str, FRAMES[0].samples)).encode()
        self.assert_holds(b"".join(map(pnm, FRAMES)), FRAMES)
        self.assert_holds(b"".join(map(png, FRAMES)), FRAMES)
        self.assert_holds(b"\r\n".join((plain, pnm(FRAMES[1]), png(FRAMES[2]))), FRAMES)
        self.refuses(
            "page 2: the file is cut short",
            "encode",
            "--page",
            "all",
            self.put("a", b"".join(map(pnm, FRAMES))[:-1]),
            "b.jph",
        )

    def test_codestreams_and_files_joined_end_to_end(self) -> None:
        def open_ended(stream: bytes) -> bytes:
            return patched(stream, len(tile_parts(stream)[0]) + 6, ">I", 0)

        def to_the_end(file: bytes) -> bytes:
            return patched(file, file.index(b"jp2c") - 4, ">I", 0)

        bare, files = ([self.coded(picture, extension) for picture in FRAMES] for extension in ("j2c", "jp2"))
        for parts in (bare, files, map(open_ended, bare), map(to_the_end, files), (stream[:-2] for stream in bare)):
            self.assert_holds(b"".join(parts), FRAMES, "transcode")
        self.assert_holds(b"\0".join(map(open_ended, bare)), FRAMES)
        self.refuses("has 3 pages", "decode", "a.dat", "b.tif")
        self.cli("decode", "--page", "all", "a.dat", "b.pgx")
        self.assertEqual(
            [name for name in self.files() if name.endswith("pgx")],
            [f"b_{n}.pgx" for n in ("0_0", "1_0", "1_1", "1_2", "2_0")],
        )

    def test_each_codestream_of_a_jpx_has_its_own_boxes(self) -> None:
        colours, indices = noise(1, 256, 3), FRAMES[2]
        first, second = self.coded(FRAMES[0], "j2c"), self.coded(indices, "j2c")
        boxes = palette_boxes(colours.rows())
        own = (
            box(b"jpch", b"")
            + box(b"jplh", b"")
            + box(b"jpch", boxes[len(colr(16)) :])
            + box(b"jplh", box(b"cgrp", colr(16)))
        )
        note = box(b"asoc", box(b"nlst", struct.pack(">I", 0x01000001)) + box(b"xml ", b"<second/>"))
        content = boxed(first, colr(17), brand=b"jpx ") + own + note + box(b"jp2c", second)
        self.put("a.jpx", content)
        self.cli("transcode", "--page", "all", "a.jpx", "b.jph")
        self.assertEqual([self.shown("b_0.jph"), self.shown("b_1.jph")], [FRAMES[0], looked_up(indices, colours)])
        self.assertEqual([b"<second/>" in self.get(name) for name in ("b_0.jph", "b_1.jph")], [False, True])

    def test_pictures_that_cannot_be_reached(self) -> None:
        first = Page(FRAMES[0])
        cut = tiff(first, first)[: len(tiff(first)) + 9]
        animated = png(FRAMES[0], png_chunk(b"acTL", struct.pack(">II", 2, 0)))
        for content, cause in (
            (cut, "cut short"),
            (animated, "animation"),
            (pnm(FRAMES[0]) + tiff(first), "another format"),
        ):
            name = self.put("a.dat", content)
            for words in (("b.jph",), ("--page", "all", "b.jph"), ("--output-dir", ".")):
                self.refuses(f"{cause}.*--page 0", "encode", name, *words)
            self.assertEqual(self.read_back(name, "--page", 0), FRAMES[0])

    def test_compare_looks_at_every_page(self) -> None:
        self.put("a.tif", tiff(*map(Page, FRAMES)))
        self.cli("compare", "a.tif", self.put("b.pnm", b"".join(map(pnm, FRAMES))))
        for pictures, verdict in (([*FRAMES[:2], FRAMES[0]], b"page 2: different"), (FRAMES[:1], b"numbers of pages")):
            self.assertIn(
                verdict, self.cli("compare", "a.tif", self.put("b.tif", tiff(*map(Page, pictures))), status=1).stdout
            )
