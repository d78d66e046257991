"""The keyword options, for type checkers and readers. python/core/options.c checks them; None means the default."""

from collections.abc import Iterable, Sequence
from typing import Literal, TypedDict

from libdwt._metadata import Metadata

Coder = Literal["ht", "classic"]
Colour = Literal["grey", "rgb", "ycc", "cmyk", "lab"]
Alpha = Literal["straight", "premultiplied"]
Targets = float | Sequence[float | Literal["lossless"]]
Region = tuple[slice, slice] | slice


class DecodeOptions(TypedDict, total=False):
    """The options of `decode`, `decode_batch` and `submit`.

    reduce: resolution levels to drop; each halves the size.
    channels: only these channels, in this order.
    layers: only this many quality layers.
    mode: None for the picture that the file shows, "coded" for its channels with no colour converted and no palette
        applied, and "grey" or "rgb" for one or three channels whatever it holds, as floats from 0 to 1.
    channels_first: (C, H, W) in place of (H, W, C).
    partial: decode what a cut or damaged file still holds, with a warning.
    no_data: a value that must not be blended with data, or "blend" to allow that for the one that the file records.
    assume_colour: what the first three components of a bare codestream with no colour transform are.
    max_pixels: refuse a larger picture. The default is 2**34.
    threads: the default is one for each core that the process may use.
    """

    reduce: int | None
    channels: Sequence[int] | None
    layers: int | None
    mode: Literal["coded", "grey", "rgb"] | None
    channels_first: bool | None
    partial: bool | None
    no_data: int | Literal["blend"] | None
    assume_colour: Literal["rgb", "ycc"] | None
    max_pixels: int | None
    threads: int | None


class EncodeOptions(TypedDict, total=False):
    """The options of `encode`, `encode_batch` and `imwrite`.

    coder: "ht" for HTJ2K, the default, or "classic".
    bare: the codestream alone, with no boxes and so no metadata.
    quality, step, ratio, bpp, size, psnr: at most one of them; with none the file is lossless. `quality` is 1 to 100 as
        in JPEG, `step` the quantiser's as a fraction of the range, `psnr` a floor in dB, and the rest ceilings on the
        file: against the raw samples, in bits a pixel, and in bytes. The last four take a list too, with a target for
        each layer of the classic coder; its last may be "lossless".
    wavelet: "53" or "97". The default is the 9/7 for loss.
    weighting: "visual", the default for RGB under `quality`, or "flat" for the least squared error.
    profile, fps: a delivery standard, which sets other options and checks its rules, and the frames a second for it.
    bits: the depth in use. The default is all of the dtype, but at most 24 for the classic coder.
    subsampling: "422" or "420". The picture is then a list of the planes Y, Cb and Cr.
    colour, alpha: what the channels mean. Three beside any alpha are RGB, and any other number are plain bands.
    maximum: the value of white, if it is less than the depth allows.
    no_data: a value that lossy coding must not blend with data.
    channels_first: the array is (C, H, W).
    levels: of the wavelet; 5.
    tile, block: (rows, columns). precincts: a list of them, from full resolution down.
    offset, tile_offset: (row, column) of the picture and of its first tile on the reference grid.
    order, colour_transform, markers, tile_parts, guard_bits, style, layers: as the command line's options. The last two
        need the classic coder.
    metadata: see `Metadata`.
    max_pixels, threads: as for decoding.
    """

    coder: Coder | None
    bare: bool | None
    quality: float | None
    step: float | None
    ratio: Targets | None
    bpp: Targets | None
    size: int | Sequence[int | Literal["lossless"]] | None
    psnr: Targets | None
    wavelet: Literal["53", "97"] | None
    weighting: Literal["flat", "visual"] | None
    profile: Literal["ndnp", "cinema-2k", "cinema-4k", "imf"] | None
    fps: float | None
    bits: int | None
    subsampling: Literal["422", "420"] | None
    colour: Colour | None
    alpha: Alpha | None
    maximum: int | None
    no_data: int | Literal["blend"] | None
    channels_first: bool | None
    levels: int | None
    tile: tuple[int, int] | None
    offset: tuple[int, int] | None
    tile_offset: tuple[int, int] | None
    block: tuple[int, int] | None
    precincts: Sequence[tuple[int, int]] | None
    order: Literal["LRCP", "RLCP", "RPCL", "PCRL", "CPRL"] | None
    colour_transform: bool | None
    markers: Iterable[Literal["sop", "eph", "plt", "tlm"]] | None
    tile_parts: Literal["resolution", "layer", "component"] | None
    guard_bits: int | None
    style: Iterable[Literal["bypass", "reset", "termall", "causal", "pterm", "segsym"]] | None
    layers: int | None
    metadata: Metadata | None
    max_pixels: int | None
    threads: int | None
