"""What a file's headers say of its picture."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np

import libdwt._core as _core
from libdwt._arrays import DTYPES
from libdwt._options import Alpha, Colour


class Headers(NamedTuple):
    height: int
    width: int
    channels: int
    bits: int
    dtype: np.dtype[Any]
    tile: tuple[int, int]
    levels: int
    layers: int
    coder: Literal["ht", "classic", "mixed"]
    colour: Colour | None
    alpha: Alpha | None
    is_bare: bool
    has_colour_transform: bool


def read_headers(source: object, options: Mapping[str, object]) -> Headers:
    """Of a source as the extension takes it, when it is decoded with these options."""
    sizes, sample_type, *rest = _core.describe(source, dict(options))
    return Headers._make((*sizes, DTYPES[sample_type], *rest))
