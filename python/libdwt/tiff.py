"""JPEG 2000 tiles and strips for tifffile, and many tiles of a slide in one batch."""

import os
from collections.abc import Iterable
from dataclasses import fields
from functools import partial
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray

from libdwt._decode import decode, decode_batch
from libdwt._encode import encode
from libdwt._headers import read_headers
from libdwt._imagecodecs import ClassicSettings
from libdwt._options import DecodeOptions
from libdwt._register import private_table

__all__ = ["register", "tiles"]

_APERIO_YCBCR = 33003
_COMPRESSIONS = (_APERIO_YCBCR, 33004, 33005, 34712)
_THEIR_KEYS = {field.name for field in fields(ClassicSettings)}


def _colour_options(compression: int, samples: int) -> DecodeOptions:
    """Only YCbCr is converted. Aperio's is stated by the TIFF alone, and a colour transform overrules that."""
    if samples != 3:
        return {"mode": "coded"}
    return {"assume_colour": "ycc"} if compression == _APERIO_YCBCR else {}


def _decode_segment(compression: int, data: bytes, out: object = None) -> NDArray[Any]:
    samples = read_headers(data, {"mode": "coded"}).channels
    options = _colour_options(compression, samples) | {"threads": 1}  # tifffile calls from a pool of its own
    return decode(data, **options)


def _encode_segment(compression: int, data: NDArray[Any], **arguments: Any) -> bytes:
    """`arguments` are those of imagecodecs' encoder and of `libdwt.encode`."""
    ours = {key: value for key, value in arguments.items() if key not in _THEIR_KEYS}
    settings = ClassicSettings(**{key: value for key, value in arguments.items() if key in _THEIR_KEYS})
    # Tiles with depth are stacked, and tifffile reshapes them back.
    picture = data.reshape(-1, *data.shape[-2:]) if data.ndim > 3 else data
    if compression == _APERIO_YCBCR and picture.shape[2:] == (3,):
        ours["colour_transform"] = True  # or readers would take the RGB for YCbCr
    return settings.encode_picture(picture, **ours)


def register() -> None:
    """Become tifffile's decoder and encoder of JPEG 2000, in place of imagecodecs."""
    decoders, encoders = (
        private_table(codecs, "_codecs", "tifffile", tifffile.__version__)
        for codecs in (tifffile.TIFF.DECOMPRESSORS, tifffile.TIFF.COMPRESSORS)
    )
    for compression in _COMPRESSIONS:
        decoders[compression] = partial(_decode_segment, compression)
        encoders[compression] = partial(_encode_segment, compression)


def _padded(page: Any, data: bytes | None, samples: int) -> bytes:
    """A file may leave a tile out, or code only the part of it that is inside the picture."""
    if data is not None and read_headers(data, {"mode": "coded"})[:2] == (page.tilelength, page.tilewidth):
        return data
    tile = np.full((page.tilelength, page.tilewidth, samples), page.nodata, page.dtype)
    if data is not None:
        part = np.atleast_3d(_decode_segment(page.compression, data))
        tile[: part.shape[0], : part.shape[1]] = part
    return encode(tile, bare=True, bits=page.bitspersample)


def _read_tiles(file: tifffile.FileHandle, offsets: list[int], sizes: list[int]) -> list[bytes | None]:
    """None for a tile that the file leaves out."""
    # Forked workers share the file's position, and no lock covers them. pread() has none.
    if file.is_file and os.fstat(file.fileno()).st_size == file.size:
        spans = zip(offsets, sizes, strict=True)
        return [os.pread(file.fileno(), size, offset) if offset and size else None for offset, size in spans]
    file.set_lock(True)  # the TIFF is in memory, remote, or within another file
    segments: Any = file.read_segments(offsets, sizes)
    found = {place: data for data, place in segments}
    return [found[place] for place in range(len(offsets))]


def tiles(page: tifffile.TiffPage | tifffile.TiffFrame, indices: Iterable[int], **options: Any) -> Any:
    """The tiles of a page with these indices, in the order asked, as one array of (N, ...).

    Tiles count along the rows of `page.chunked`. Those at the edges come padded, and one that the file leaves out is
    filled with `page.nodata`. The options are those of `libdwt.decode_batch`.
    """
    layout = page.keyframe
    if layout is None or layout.compression not in _COMPRESSIONS or not layout.is_tiled or layout.tiledepth != 1:
        raise ValueError("the page is not made of flat JPEG 2000 tiles")
    count = len(page.dataoffsets)
    wanted = list(indices)
    for index in wanted:
        if not -count <= index < count:
            raise IndexError(f"there is no tile {index}: the page has {count}")
    samples = layout.samplesperpixel if layout.planarconfig == tifffile.PLANARCONFIG.CONTIG else 1
    across, down = -(-layout.imagewidth // layout.tilewidth), -(-layout.imagelength // layout.tilelength)
    offsets, sizes = [page.dataoffsets[i] for i in wanted], [page.databytecounts[i] for i in wanted]
    coded = []
    for index, data in zip(wanted, _read_tiles(page.parent.filehandle, offsets, sizes), strict=True):
        row, column = divmod(index % count, across)
        is_inner = column < across - 1 and row % down < down - 1
        coded.append(data if data is not None and is_inner else _padded(layout, data, samples))
    merged: dict[str, Any] = {**_colour_options(layout.compression, samples), **options}
    return decode_batch(coded, **merged)
