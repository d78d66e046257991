"""TIFF directories, written and read. A value's Python type stands for its TIFF type, and a dict for a directory."""

import struct
from fractions import Fraction
from typing import Any

Tags = dict[int, Any]

EXIF, GPS, INTEROPERABILITY = 34665, 34853, 40965


class Shorts(list[int]):
    pass


def typed(values: Any, order: str) -> tuple[int, int, bytes]:
    """The type, the count and the bytes."""
    if isinstance(values, str):
        text = values.encode(errors="surrogateescape") + b"\0"
        return 2, len(text), text
    if isinstance(values, bytes):
        return 7, len(values), values
    if isinstance(values[0], Fraction):
        return 5, len(values), b"".join(struct.pack(f"{order}II", *value.as_integer_ratio()) for value in values)
    kind, code = (3, "H") if isinstance(values, Shorts) else (12, "d") if isinstance(values[0], float) else (4, "I")
    return kind, len(values), struct.pack(f"{order}{len(values)}{code}", *values)


def tiff_directory(fields: Tags, start: int, order: str, following: int = 0) -> bytes:
    """Its arrays and inner directories come straight after it."""
    entries, arrays = b"", b""
    for tag, values in sorted(fields.items()):
        place = start + 6 + 12 * len(fields) + len(arrays)
        kind, count, body = typed([place] if isinstance(values, dict) else values, order)
        entries += struct.pack(f"{order}HHI", tag, kind, count)
        entries += body.ljust(4, b"\0") if len(body) <= 4 else struct.pack(f"{order}I", place)
        arrays += b"" if len(body) <= 4 else body + bytes(len(body) % 2)
        arrays += tiff_directory(values, place, order) if isinstance(values, dict) else b""
    return struct.pack(f"{order}H", len(fields)) + entries + struct.pack(f"{order}I", following) + arrays


def read_tags(content: bytes, start: int = 0) -> Tags:
    """Of the first directory, unless another's offset is given."""
    order = "<" if content[:2] == b"II" else ">"
    start = start or struct.unpack_from(f"{order}I", content, 4)[0]
    tags: Tags = {}
    for entry in range(start + 2, start + 2 + 12 * struct.unpack_from(f"{order}H", content, start)[0], 12):
        tag, kind, count, place = struct.unpack_from(f"{order}HHII", content, entry)
        assert tag > max(tags, default=-1), "tags must ascend"
        code = {1: "s", 2: "s", 3: "H", 4: "I", 5: "I", 7: "s", 12: "d"}[kind]
        layout = f"{order}{count * (2 if kind == 5 else 1)}{code}"
        values = list(struct.unpack_from(layout, content, entry + 8 if struct.calcsize(layout) <= 4 else place))
        if tag in (EXIF, GPS, INTEROPERABILITY):
            tags[tag] = read_tags(content, place)
        elif kind == 5:
            tags[tag] = list(map(Fraction, values[::2], values[1::2]))
        else:
            tags[tag] = (
                values[0][:-1].decode(errors="surrogateescape") if kind == 2 else values[0] if code == "s" else values
            )
    return tags
