"""Codecs for numcodecs and Zarr 2. They are `imagecodecs_htj2k` and `imagecodecs_jpeg2k`, as in `libdwt.zarr`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numcodecs.abc import Codec
from numcodecs.compat import ndarray_copy

from libdwt._imagecodecs import ClassicSettings, HtSettings, Settings, picture_shape

__all__ = ["Htj2k", "Jpeg2k"]


@dataclass(frozen=True, kw_only=True)
class _Codec(Settings, Codec):  # type: ignore[misc]
    codec_id: ClassVar[str]
    # Which axes to drop from a chunk: with None those of one, and with False none.
    squeeze: Literal[False] | Sequence[int] | None = None

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**{"planar": None, **config})

    def get_config(self) -> dict[str, Any]:
        return {"id": self.codec_id, **self.configuration()}

    def encode(self, buf: Any) -> bytes:
        chunk = np.asarray(buf)
        if chunk.ndim > 1 and chunk.flags.f_contiguous and not chunk.flags.c_contiguous:
            chunk = chunk.T  # Zarr expects the samples back in the order of their memory
        if self.squeeze is None:
            chunk = chunk.reshape(picture_shape(chunk.shape))
        elif self.squeeze:
            chunk = chunk.reshape([side for side, drops in zip(chunk.shape, self.squeeze, strict=True) if not drops])
        # Zarr takes the bytes that `decode` gives as its own dtype, so they must have the same order and width.
        if not chunk.dtype.isnative:
            if self.bitspersample or not self.is_lossless():
                raise ValueError(f"a byte-swapped dtype such as {chunk.dtype.str} is coded only whole and losslessly")
            chunk = chunk.view(chunk.dtype.newbyteorder("="))
        least_bits = 4 * chunk.itemsize + 1 if chunk.itemsize > 1 else 1
        return self.encode_picture(chunk, bits=self.bitspersample and max(self.bitspersample, least_bits))

    def decode(self, buf: Any, out: Any = None) -> Any:
        return ndarray_copy(self.decode_picture(buf), out)


@dataclass(frozen=True, kw_only=True)
class Htj2k(HtSettings, _Codec):
    """HTJ2K chunks: lossless, or with `level` as the quantiser's step. `planar=True` is for (C, H, W)."""

    codec_id = "imagecodecs_htj2k"


@dataclass(frozen=True, kw_only=True)
class Jpeg2k(ClassicSettings, _Codec):
    """Classic JPEG 2000 chunks: lossless, or with `level` as a PSNR. `planar=True` is for (C, H, W)."""

    codec_id = "imagecodecs_jpeg2k"
