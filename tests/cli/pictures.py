"""Seeded pictures, and writers of image files that share no code with the program under test."""

import random
import struct
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from tiff_tags import Tags, tiff_directory


@dataclass(frozen=True)
class Picture:
    width: int
    height: int
    components: int
    bits: int
    signed: bool
    samples: tuple[int, ...]  # interleaved

    def plane(self, component: int) -> "Picture":
        return replace(self, components=1, samples=self.samples[component :: self.components])

    def rows(self) -> list[tuple[int, ...]]:
        length = self.width * self.components
        return [self.samples[y * length : (y + 1) * length] for y in range(self.height)]

    def crop(self, x: int, y: int, width: int, height: int) -> "Picture":
        """What lies outside the picture is 0."""
        length = width * self.components
        rows = [row[x * self.components :][:length] for row in self.rows()[y : y + height]]
        rows += [()] * (height - len(rows))
        samples = tuple(value for row in rows for value in row + (0,) * (length - len(row)))
        return replace(self, width=width, height=height, samples=samples)

    def raw(self, order: str = "<") -> bytes:
        return struct.pack(f"{order}{len(self.samples)}{sample_code(self.bits, self.signed)}", *self.samples)

    def raw_option(self) -> str:
        return f"--raw={self.width}x{self.height}x{self.components},{'s' if self.signed else 'u'}{self.bits}"


def sample_code(bits: int, signed: bool) -> str:
    code = "b" if bits <= 8 else "h" if bits <= 16 else "i"
    return code if signed else code.upper()


def noise(width: int, height: int, components: int = 1, bits: int = 8, signed: bool = False, seed: int = 1) -> Picture:
    generator, lowest = random.Random(seed), -(1 << bits - 1) if signed else 0
    samples = tuple(lowest + generator.getrandbits(bits) for _ in range(width * height * components))
    return Picture(width, height, components, bits, signed, samples)


def gradient(width: int, height: int, components: int = 3) -> Picture:
    """Smooth, with a little grain."""
    generator = random.Random(2)
    samples = tuple(
        (100 * x // width + 100 * y // height + 20 * c + generator.randrange(8)) % 256
        for y in range(height)
        for x in range(width)
        for c in range(components)
    )
    return Picture(width, height, components, 8, False, samples)


def pack(samples: Sequence[int], bits: int) -> bytes:
    """From the top bit down, padded to a whole byte."""
    text = "".join(format(value & (1 << bits) - 1, f"0{bits}b") for value in samples)
    size = (len(text) + 7) // 8
    return int(text.ljust(8 * size, "0"), 2).to_bytes(size, "big")


def pnm(picture: Picture) -> bytes:
    kind = 5 if picture.components == 1 else 6
    return f"P{kind}\n{picture.width} {picture.height}\n{(1 << picture.bits) - 1}\n".encode() + picture.raw(">")


def parse_pgx(files: Sequence[bytes]) -> Picture:
    planes = []
    for content in files:
        header, body = content.split(b"\n", 1)
        _, _, sign, *numbers = header.split()
        bits, width, height = map(int, numbers)
        planes.append(struct.unpack(f">{width * height}{sample_code(bits, sign == b'-')}", body))
    samples = tuple(value for pixel in zip(*planes, strict=True) for value in pixel)
    return Picture(width, height, len(files), bits, sign == b"-", samples)


def png_chunk(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def adam7_rows(picture: Picture) -> Iterable[Sequence[int]]:
    passes = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)]
    count = picture.components
    for left, top, across, down in passes:
        for row in picture.rows()[top::down] if left < picture.width else ():
            yield [value for x in range(left, picture.width, across) for value in row[x * count : (x + 1) * count]]


def png(picture: Picture, chunks: bytes = b"", indexed: bool = False, interlaced: bool = False) -> bytes:
    kind = 3 if indexed else {1: 0, 2: 4, 3: 2, 4: 6}[picture.components]
    header = struct.pack(">IIBBBBB", picture.width, picture.height, picture.bits, kind, 0, 0, interlaced)
    rows = adam7_rows(picture) if interlaced else picture.rows()
    body = zlib.compress(b"".join(b"\0" + pack(row, picture.bits) for row in rows))
    parts = [png_chunk(b"IHDR", header), chunks, png_chunk(b"IDAT", body), png_chunk(b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(parts)


SUBFILE_TYPE, PHOTOMETRIC, COLOUR_MAP, EXTRA_SAMPLES, SAMPLE_FORMAT = 254, 262, 320, 338, 339


@dataclass(frozen=True)
class Page:
    picture: Picture
    tags: Tags | None = None
    planar: bool = False
    tiled: bool = False
    deflate: bool = False

    def chunks(self, order: str) -> list[bytes]:
        whole = self.picture
        planes = [whole.plane(c) for c in range(whole.components)] if self.planar else [whole]
        width, height = (16, 16) if self.tiled else (whole.width, 5)
        parts = [
            plane.crop(x, y, width, height if self.tiled else min(height, whole.height - y))
            for plane in planes
            for y in range(0, whole.height, height)
            for x in range(0, whole.width, width)
        ]
        plain = [tiff_samples(part, order) for part in parts]
        return [zlib.compress(chunk) for chunk in plain] if self.deflate else plain

    def fields(self, offsets: list[int], sizes: list[int]) -> Tags:
        picture = self.picture
        layout: Tags = (
            {322: [16], 323: [16], 324: offsets, 325: sizes} if self.tiled else {278: [5], 273: offsets, 279: sizes}
        )
        return {
            256: [picture.width],
            257: [picture.height],
            258: [picture.bits] * picture.components,
            259: [8 if self.deflate else 1],
            PHOTOMETRIC: [2 if picture.components == 3 else 1],
            277: [picture.components],
            284: [2 if self.planar else 1],
            SAMPLE_FORMAT: [2 if picture.signed else 1] * picture.components,
            **layout,
            **(self.tags or {}),
        }


def tiff_samples(picture: Picture, order: str) -> bytes:
    if picture.bits in (8, 16, 32):
        return picture.raw(order)
    if picture.bits == 24 and order == "<":
        return b"".join(pack([value], 24)[::-1] for value in picture.samples)
    return b"".join(pack(row, picture.bits) for row in picture.rows())


def tiff(*pages: Page, order: str = "<") -> bytes:
    """Each page's directory comes before its samples, so a cut file still opens."""
    content = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HI", 42, 8)
    for number, page in enumerate(pages):
        chunks = page.chunks(order)
        sizes = [len(chunk) for chunk in chunks]
        start = len(content) + len(tiff_directory(page.fields(sizes, sizes), 0, order, 0))
        offsets = [start + sum(sizes[:i]) for i in range(len(sizes))]
        body = b"".join(chunks) + bytes(sum(sizes) % 2)
        following = start + len(body) if number + 1 < len(pages) else 0
        content += tiff_directory(page.fields(offsets, sizes), len(content), order, following) + body
    return content


def png_chunks(content: bytes) -> list[tuple[bytes, bytes]]:
    """The ancillary ones."""
    chunks, offset = [], 8
    while offset < len(content):
        size, kind = struct.unpack_from(">I4s", content, offset)
        body = content[offset + 8 : offset + 8 + size]
        assert content.startswith(png_chunk(kind, body), offset)
        chunks += [(kind, body)] if kind[:1].islower() else []
        offset += size + 12
    return chunks


def icc_profile(space: bytes = b"RGB ", tables: bool = False) -> bytes:
    """A scanner's, of curves with a gamma of 1.8 and a matrix; or one that claims tables."""
    curve = b"curv" + struct.pack(">IIH2x", 0, 1, 461)
    xyz = b"XYZ " + struct.pack(">4I", 0, 63190, 65536, 54061)
    names = [b"kTRC"] if space == b"GRAY" else [b"rTRC", b"gTRC", b"bTRC", b"rXYZ", b"gXYZ", b"bXYZ"]
    names += [b"wtpt", b"A2B0"] if tables else [b"wtpt"]
    table, bodies = struct.pack(">I", len(names)), b""
    for name in names:
        body = curve if name.endswith(b"TRC") else xyz
        table += name + struct.pack(">II", 132 + 12 * len(names) + len(bodies), len(body))
        bodies += body
    size = 128 + len(table) + len(bodies)
    header = struct.pack(">I4xI4s4s4s6H4s28x", size, 2 << 24, b"scnr", space, b"XYZ ", 2020, 1, 1, 0, 0, 0, b"acsp")
    return (header + xyz[8:]).ljust(128, b"\0") + table + bodies


def box(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I", 8 + len(body)) + kind + body


def with_boxes(content: bytes, boxes: bytes) -> bytes:
    """A JP2 or JPH file with more boxes before its codestream."""
    place = content.index(b"jp2c") - 4
    return content[:place] + boxes + content[place:]


def boxed(codestream: bytes, *header: bytes, brand: bytes = b"jp2 ") -> bytes:
    width, height = struct.unpack_from(">II", codestream, 8)
    count, depth = struct.unpack_from(">HB", codestream, 40)
    image_header = box(b"ihdr", struct.pack(">IIH4B", height, width, count, depth, 7, 0, 0))
    start = box(b"jP  ", b"\r\n\x87\n") + box(b"ftyp", brand + bytes(4) + brand)
    return start + box(b"jp2h", image_header + b"".join(header)) + box(b"jp2c", codestream)


def colr(space: int, *parameters: int) -> bytes:
    return box(b"colr", struct.pack(f">3B{1 + len(parameters)}I", 1, 0, 0, space, *parameters))


def palette_boxes(
    colours: Sequence[Sequence[int]], bits: int = 8, mapping: Sequence[tuple[int, int, int]] = ()
) -> bytes:
    """`mapping` has the component, the type and the column of each channel."""
    entries = bytes(value for colour in colours for value in colour)
    channels = mapping or [(0, 1, column) for column in range(3)]
    palette = box(b"pclr", struct.pack(">H4B", len(colours), 3, *[bits - 1] * 3) + entries)
    return colr(16) + palette + box(b"cmap", b"".join(struct.pack(">HBB", *channel) for channel in channels))


def with_palette(content: bytes, colours: Sequence[Sequence[int]]) -> bytes:
    """A JP2 or JPH file of one grey component, turned into indices."""
    start = content.index(b"jp2h") - 4
    end = start + int.from_bytes(content[start : start + 4], "big")
    return content[:start] + box(b"jp2h", content[start + 8 :][:22] + palette_boxes(colours)) + content[end:]


def looked_up(indices: Picture, colours: Picture) -> Picture:
    """The palette is a picture one pixel wide."""
    rows = colours.rows()
    samples = tuple(value for index in indices.samples for value in rows[index])
    return replace(colours, width=indices.width, height=indices.height, samples=samples)


def tile_parts(codestream: bytes) -> tuple[bytes, list[bytes]]:
    """The main header, and the tile-parts."""
    at = 2
    while codestream[at : at + 2] != b"\xff\x90":
        at += 2 + int.from_bytes(codestream[at + 2 : at + 4], "big")
    header, parts = codestream[:at], []
    while codestream[at : at + 2] == b"\xff\x90":
        parts.append(codestream[at : at + int.from_bytes(codestream[at + 6 : at + 10], "big")])
        at += len(parts[-1])
    return header, parts


def patched(content: bytes, at: int, layout: str, *values: int) -> bytes:
    field = struct.pack(layout, *values)
    return content[:at] + field + content[at + len(field) :]


def with_comment(content: bytes, text: bytes, kind: int = 1) -> bytes:
    """A bare codestream."""
    header, _ = tile_parts(content)
    return header + struct.pack(">3H", 0xFF64, 4 + len(text), kind) + text + content[len(header) :]
