"""The settings of imagecodecs' `htj2k` and `jpeg2k` codecs, which Zarr stores record and tifffile passes on."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from libdwt._decode import decode
from libdwt._encode import encode
from libdwt._headers import read_headers
from libdwt._options import Alpha, Colour, DecodeOptions, EncodeOptions

_FINEST_STEP = 1e-5  # an HT level up to this is lossless
_HIGHEST_PSNR = 1000  # and a classic level above this

# imagecodecs records its enumerations by name or by number.
_IS_BARE = {None: False, "JP2": False, 2: False, "J2K": True, 0: True}
_COLOURS: dict[object, Colour] = {"SRGB": "rgb", 1: "rgb", "GRAY": "grey", 2: "grey", "SYCC": "ycc", 3: "ycc"}
_COLOURS |= {"CMYK": "cmyk", 5: "cmyk"}
_ALPHAS: dict[object, Alpha] = {
    "ASSOCALPHA": "premultiplied",
    1: "premultiplied",
    "UNASSALPHA": "straight",
    2: "straight",
}


def _key(value: object) -> Any:
    return value.upper() if isinstance(value, str) else value


def _rows_and_columns(width_and_height: tuple[int, int] | None) -> tuple[int, int] | None:
    return None if width_and_height is None else (width_and_height[1], width_and_height[0])


def picture_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    """A chunk's shape without its axes of one."""
    kept = tuple(length for length in shape if length != 1)
    if len(kept) > 3:
        raise ValueError(f"a chunk may have at most three axes longer than 1, but its shape is {shape}")
    return (1,) * (2 - len(kept)) + kept


@dataclass(frozen=True, kw_only=True)
class Settings(ABC):
    _most_bits: ClassVar[int] = 32

    level: float | None = None
    planar: bool | None = False  # None only in a store that does not record it
    bitspersample: int | None = None
    tile: tuple[int, int] | None = None
    resolutions: int | None = None
    reversible: bool | None = None
    skipres: int | None = None

    def __post_init__(self) -> None:
        for field in fields(self):  # JSON has no tuples, and a codec must be hashable
            if isinstance(value := getattr(self, field.name), list):
                object.__setattr__(self, field.name, tuple(value))

    @abstractmethod
    def _encode_options(self, channels: int, finest_step: float) -> EncodeOptions: ...

    @abstractmethod
    def _decode_options(self) -> DecodeOptions: ...

    def _unstated_is_planar(self, channels: int, has_colour_transform: bool) -> bool:
        """What imagecodecs' decoder gives without `planar`."""
        return False

    def configuration(self) -> dict[str, Any]:
        """Defaults are left out, since older versions of imagecodecs lack some keys. Without `planar` it guesses."""
        stated = {field.name: value for field in fields(self) if (value := getattr(self, field.name)) != field.default}
        stated.pop("planar", None)
        return stated if self.planar is None else stated | {"planar": bool(self.planar)}

    def is_lossless(self) -> bool:
        return self._encode_options(1, 1).keys().isdisjoint(("step", "quality", "psnr"))

    def encode_picture(self, picture: NDArray[Any], **overrides: Any) -> bytes:
        channels = picture.shape[0 if self.planar else 2] if picture.ndim == 3 else 1
        bits = self.bitspersample or min(8 * picture.itemsize, self._most_bits)
        options = self._encode_options(channels, 2.0**-bits)
        if self.planar is None and self._unstated_is_planar(channels, bool(options["colour_transform"])):
            raise ValueError("the codec does not record `planar`, so imagecodecs would read this chunk back scrambled")
        options |= {
            "channels_first": bool(self.planar),
            "bits": self.bitspersample,
            "levels": None if self.resolutions is None else max(self.resolutions - 1, 0),
            "tile": _rows_and_columns(self.tile),
        }
        merged: dict[str, Any] = {**options, **overrides}
        return encode(picture, **merged)

    def decode_picture(self, data: Any, shape: tuple[int, ...] | None = None) -> NDArray[Any]:
        """`shape` is the picture's, if that is known."""
        options = self._decode_options() | {"reduce": self.skipres, "channels_first": self.planar}
        if self.planar is None:
            headers = read_headers(np.ascontiguousarray(memoryview(data)), options)
            if shape is None:
                options["channels_first"] = self._unstated_is_planar(headers.channels, headers.has_colour_transform)
            else:
                options["channels_first"] = picture_shape(headers[:3]) != shape
        picture = decode(data, **options)
        if shape is not None and picture_shape(picture.shape) != shape:
            raise ValueError(f"the chunk holds a picture of shape {picture.shape}, not {shape}")
        return picture


@dataclass(frozen=True, kw_only=True)
class HtSettings(Settings):
    """`level` is the quantiser's step, or above 1 a quality. `profile` and tile-parts by component are not written."""

    rgb: bool | None = None
    tlm: bool | None = None
    tilepart: int | str | None = None
    block_size: tuple[int, int] | None = None
    prog_order: str | None = None
    profile: str | None = None
    resilient: bool = False

    def _encode_options(self, channels: int, finest_step: float) -> EncodeOptions:
        order = _key(self.prog_order)
        has_parts = _key(self.tilepart) in ("RESOLUTIONS", 1, 3) and order not in ("PCRL", "CPRL")
        is_rgb = channels in (3, 4) if self.rgb is None else self.rgb and channels >= 3
        options: EncodeOptions = {
            "coder": "ht",
            "bare": True,
            "colour_transform": is_rgb and not self.planar,
            "markers": ["tlm"] if self.tlm else [],
            "tile_parts": "resolution" if has_parts else None,
            "block": _rows_and_columns(self.block_size),
            "order": order,
            "threads": 1,
        }
        if self.level is not None and self.level > _FINEST_STEP and not self.reversible:
            options |= {"step": self.level} if self.level <= 1 else {"quality": min(self.level, 100)}
        elif self.reversible is False:
            options["step"] = finest_step
        return options

    def _decode_options(self) -> DecodeOptions:
        return {"mode": "coded", "partial": self.resilient, "threads": 1}

    def _unstated_is_planar(self, channels: int, has_colour_transform: bool) -> bool:
        return channels > 1 and not has_colour_transform


@dataclass(frozen=True, kw_only=True)
class ClassicSettings(Settings):
    """`level` is a PSNR in dB."""

    _most_bits: ClassVar[int] = 24

    codecformat: int | str | None = None
    colorspace: int | str | None = None
    extrasample: int | str | None = None
    mct: bool = True
    verbose: int | None = None
    numthreads: int | None = None

    def _encode_options(self, channels: int, finest_step: float) -> EncodeOptions:
        if _key(self.codecformat) not in _IS_BARE:
            raise ValueError(f"codecformat must be 'JP2' or 'J2K', not {self.codecformat!r}")
        colour = _COLOURS.get(_key(self.colorspace))
        options: EncodeOptions = {
            "coder": "classic",
            "bare": _IS_BARE[_key(self.codecformat)],
            "colour": colour,
            "alpha": _ALPHAS.get(_key(self.extrasample)) if channels in (2, 4) else None,
            "colour_transform": bool(self.mct) and channels == 3 and colour in (None, "rgb"),
            "threads": self.numthreads or 1,
        }
        if self.level is not None and 1 <= self.level <= _HIGHEST_PSNR:
            options["psnr"] = self.level
        elif self.reversible is False:
            options["step"] = finest_step
        return options

    def _decode_options(self) -> DecodeOptions:
        # imagecodecs converts sYCC alone. Older versions label many bands as bi-level, which a picture would invert.
        is_ycc = _COLOURS.get(_key(self.colorspace)) == "ycc"
        return {"mode": None if is_ycc else "coded", "threads": self.numthreads or 1}
