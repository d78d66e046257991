"""What a file carries beside its samples, as a dict."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, TypedDict, cast

# The blobs, the resolution, the XML documents, and each comment with whether it is binary.
Packed = tuple[bytes, bytes, bytes, bytes, float, float, Sequence[bytes], Sequence[tuple[bytes, bool]]]

_BLOBS = ("icc", "xmp", "exif", "geotiff")
_COMMENT_ENCODING = "iso8859-15"  # T.800 A.9.2
_METRES_AN_INCH = 0.0254
_JPEG_EXIF_PREFIX = b"Exif\0\0"  # Pillow leaves it on


class Metadata(TypedDict, total=False):
    """icc: a colour profile.
    xmp: an XMP packet. Text is stored as UTF-8, and comes back as bytes.
    exif: a TIFF structure, from its "II" or "MM" on.
    geotiff: a TIFF file of one pixel, with the georeferencing tags.
    dpi: (across, down), or one number for both.
    xml: a list of documents, each for a box of its own. Text is stored as UTF-8, and comes back as bytes.
    comments: a list of text or bytes, which a bare codestream holds too. Text that is not ASCII is stored as UTF-8, and
        comes back as bytes.
    """

    icc: bytes
    xmp: bytes | str
    exif: bytes
    geotiff: bytes
    dpi: tuple[float, float] | float
    xml: Sequence[bytes | str]
    comments: Sequence[bytes | str]


def _blob(name: str, value: Any) -> bytes:
    if name in ("xmp", "xml", "comments") and isinstance(value, str):
        return value.encode()
    try:
        data = b"" if value is None else bytes(memoryview(value))
    except TypeError:
        raise TypeError(f"metadata[{name!r}] must be bytes, not {type(value).__name__}") from None
    return data.removeprefix(_JPEG_EXIF_PREFIX) if name == "exif" else data


def _items(name: str, value: object) -> Sequence[object]:
    if value is not None and not isinstance(value, list | tuple):
        raise TypeError(f"metadata[{name!r}] must be a list, not {type(value).__name__}")
    return value or ()


def _pixels_a_metre(dpi: Any) -> tuple[float, float]:
    if dpi is None:
        return 0, 0
    pair = dpi if isinstance(dpi, tuple | list) else (dpi, dpi)
    if len(pair) != 2 or not all(isinstance(value, Real) and 0 < float(value) < math.inf for value in pair):
        raise ValueError(f"metadata['dpi'] must be one or two numbers above 0, not {dpi!r}")
    return float(pair[0]) / _METRES_AN_INCH, float(pair[1]) / _METRES_AN_INCH


def pack(metadata: object) -> Packed:
    if not isinstance(metadata, Mapping):
        raise TypeError(f"metadata must be a dict, not {type(metadata).__name__}")
    for key in metadata:
        if key not in Metadata.__annotations__:
            raise ValueError(f"metadata has no key {key!r}; it takes {', '.join(Metadata.__annotations__)}")
    icc, xmp, exif, geotiff = (_blob(name, metadata.get(name)) for name in _BLOBS)
    xml = tuple(_blob("xml", document) for document in _items("xml", metadata.get("xml")))
    comments = tuple(
        (_blob("comments", comment), not (isinstance(comment, str) and comment.isascii()))
        for comment in _items("comments", metadata.get("comments"))
    )
    return icc, xmp, exif, geotiff, *_pixels_a_metre(metadata.get("dpi")), xml, comments


def unpack(packed: Packed) -> Metadata:
    found: dict[str, object] = {name: blob for name, blob in zip(_BLOBS, packed[:4], strict=True) if blob}
    if packed[4]:
        found["dpi"] = tuple(float(f"{value * _METRES_AN_INCH:.7g}") for value in packed[4:6])
    if packed[6]:
        found["xml"] = packed[6]
    if packed[7]:
        found["comments"] = [data if is_binary else data.decode(_COMMENT_ENCODING) for data, is_binary in packed[7]]
    return cast(Metadata, found)
