"""Serializers for Zarr 3. They are `imagecodecs_htj2k` and `imagecodecs_jpeg2k`, so each reads the other's stores."""

import asyncio
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from zarr.abc.codec import ArrayBytesCodec
from zarr.core.array_spec import ArraySpec
from zarr.core.buffer import Buffer, NDBuffer

from libdwt._imagecodecs import ClassicSettings, HtSettings, Settings, picture_shape

__all__ = ["Htj2k", "Jpeg2k"]


class _Serializer(Settings, ArrayBytesCodec):
    codec_name: ClassVar[str]
    is_fixed_size = False

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        return cls(**{"planar": None, **(data.get("configuration") or {})})

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.codec_name, "configuration": self.configuration()}

    def validate(self, *, shape: object, dtype: Any, chunk_grid: object) -> None:
        native = dtype.to_native_dtype()
        kinds, what = ("iubf", "integers or floats") if isinstance(self, HtSettings) else ("iub", "integers")
        if native.kind not in kinds or native.itemsize > 4:
            raise TypeError(f"{self.codec_name} needs a dtype of {what} of at most 32 bits, not {native}")

    def compute_encoded_size(self, input_byte_length: int, chunk_spec: ArraySpec) -> int:
        raise NotImplementedError("the size of a coded chunk depends on its samples")

    def _decode_sync(self, chunk_bytes: Buffer, chunk_spec: ArraySpec) -> NDBuffer:
        picture = self.decode_picture(chunk_bytes.as_numpy_array(), picture_shape(chunk_spec.shape))
        chunk = picture.reshape(chunk_spec.shape).astype(chunk_spec.dtype.to_native_dtype(), copy=False)
        return chunk_spec.prototype.nd_buffer.from_numpy_array(chunk)

    def _encode_sync(self, chunk_array: NDBuffer, chunk_spec: ArraySpec) -> Buffer:
        picture = chunk_array.as_numpy_array().reshape(picture_shape(chunk_array.shape))
        return chunk_spec.prototype.buffer.from_bytes(self.encode_picture(picture))

    async def _decode_single(self, chunk_data: Buffer, chunk_spec: ArraySpec) -> NDBuffer:
        return await asyncio.to_thread(self._decode_sync, chunk_data, chunk_spec)

    async def _encode_single(self, chunk_data: NDBuffer, chunk_spec: ArraySpec) -> Buffer:
        return await asyncio.to_thread(self._encode_sync, chunk_data, chunk_spec)


@dataclass(frozen=True, kw_only=True)
class Htj2k(HtSettings, _Serializer):
    """HTJ2K chunks: lossless, or with `level` as the quantiser's step. `planar=True` is for (C, H, W)."""

    codec_name = "imagecodecs_htj2k"


@dataclass(frozen=True, kw_only=True)
class Jpeg2k(ClassicSettings, _Serializer):
    """Classic JPEG 2000 chunks: lossless, or with `level` as a PSNR. `planar=True` is for (C, H, W)."""

    codec_name = "imagecodecs_jpeg2k"
