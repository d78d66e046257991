"""Pillow's JPEG 2000 decoder, and a format "HTJ2K" to save in."""

import os
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFile

from libdwt._decode import decode
from libdwt._encode import EXTENSIONS, imwrite
from libdwt._errors import Error
from libdwt._headers import read_headers
from libdwt._options import DecodeOptions, EncodeOptions

__all__ = ["register"]

_FORMAT = "HTJ2K"
_MEANINGS: dict[str, EncodeOptions] = {
    **{mode: {} for mode in ("1", "L", "I", "I;16", "I;16L", "I;16B", "I;16N", "RGB")},
    "LA": {"alpha": "straight"},
    "La": {"alpha": "premultiplied"},
    "RGBA": {"alpha": "straight"},
    "RGBa": {"alpha": "premultiplied"},
    "CMYK": {"colour": "cmyk"},
    "YCbCr": {"colour": "ycc"},
}
# Pillow's names for the keys of libdwt.Metadata.
_METADATA = {"icc_profile": "icc", "xmp": "xmp", "exif": "exif", "dpi": "dpi"}


def _filling(samples: NDArray[Any], bits: int, dtype: np.dtype[Any]) -> NDArray[Any]:
    """As Pillow's own decoder: signed samples are offset, and all are shifted to the depth of the mode."""
    shift = 8 * dtype.itemsize - bits
    if not shift and samples.dtype == dtype:
        return samples
    wide: NDArray[Any] = samples.astype(np.int32 if bits < 31 else np.int64) + (
        1 << (bits - 1) if samples.dtype.kind == "i" else 0
    )
    shifted = wide << shift if shift >= 0 else (wide + (1 << (-shift - 1))) >> -shift
    filled: NDArray[Any] = np.minimum(shifted, np.iinfo(dtype).max).astype(dtype)
    return filled


class _Decoder(ImageFile.PyDecoder):
    _pulls_fd = True

    def decode(self, buffer: Any) -> tuple[int, int]:
        assert self.fd is not None
        data = self.fd.read()
        bands = Image.getmodebands(self.mode)
        options: DecodeOptions = {
            "reduce": self.args[1],
            "layers": self.args[2] or None,
            "mode": "coded" if bands < 3 else None,  # Pillow applies a palette itself
            "partial": ImageFile.LOAD_TRUNCATED_IMAGES,
        }
        try:
            headers = read_headers(data, options)
            # Pillow rounds a reduced size to the nearest, and JPEG 2000 rounds it up.
            missing = self.state.ysize - headers.height, self.state.xsize - headers.width
            if headers.channels != bands or max(map(abs, missing)) > (1 if options["reduce"] else 0):
                raise OSError(f"the codestream's shape, {headers[:3]}, is not that of the file's header")
            if headers.dtype.kind == "f":
                raise OSError("Pillow has no mode for this file's floats; use libdwt.imread")
            samples = np.atleast_3d(decode(data, **options))[: self.state.ysize, : self.state.xsize]
        except (Error, ValueError) as error:
            raise OSError(str(error)) from error
        if max(missing) > 0:
            samples = np.pad(samples, [(0, max(missing[0], 0)), (0, max(missing[1], 0)), (0, 0)], "edge")
        pixels = _filling(samples, headers.bits, np.dtype("<u2" if self.mode == "I;16" else "u1"))
        if self.mode in ("P", "PA"):  # indices keep their values
            pixels[..., 0] = samples[..., 0]
        self.set_as_raw(pixels.tobytes())
        return -1, 0


def _save(image: Image.Image, file: IO[bytes], filename: str | bytes) -> None:
    given = image.encoderinfo
    # Pillow's formats pass over keys that they do not know, and its callers count on that.
    options: dict[str, Any] = {key: value for key, value in given.items() if key in EncodeOptions.__annotations__}
    if image.mode in ("P", "PA"):
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    if image.mode not in _MEANINGS:
        raise OSError(f"cannot write mode {image.mode} as {_FORMAT}")
    _, is_bare = EXTENSIONS.get(os.path.splitext(os.fsdecode(filename))[1].lower(), (None, False))
    stated = {"icc_profile": image.info.get("icc_profile"), **given}
    if isinstance(stated.get("exif"), Image.Exif):
        stated["exif"] = stated["exif"].tobytes()
    metadata = {ours: stated[theirs] for theirs, ours in _METADATA.items() if stated.get(theirs)}
    options["metadata"] = metadata | (options.get("metadata") or {})
    # Pillow's True is 255.
    pixels = np.asarray(image).view(np.uint8) != 0 if image.mode == "1" else np.asarray(image)
    merged: dict[str, Any] = {"bare": is_bare, **_MEANINGS[image.mode], **options}
    imwrite(file, pixels, **merged)


def register() -> None:
    """Decode Pillow's JPEG 2000 images, and save .jph and .jhc with the options of `libdwt.encode`."""
    Image.init()
    Image.register_decoder("jpeg2k", _Decoder)
    Image.register_save(_FORMAT, _save)
    Image.register_extensions(_FORMAT, [".jph", ".jhc"])
    Image.register_mime(_FORMAT, "image/jph")
