"""A decoder and an encoder for pydicom 3, and a series as one array."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pydicom
from numpy.typing import NDArray
from pydicom import uid
from pydicom.encaps import generate_frames
from pydicom.pixels.decoders.base import DecodeRunner, get_decoder
from pydicom.pixels.encoders import base as encoders
from pydicom.pixels.utils import as_pixel_options, get_j2k_parameters

from libdwt._decode import decode, decode_batch
from libdwt._encode import encode
from libdwt._options import EncodeOptions
from libdwt._register import private_table

__all__ = ["register", "stack"]

_LABEL = "libdwt"
# For each syntax, the classic one that allows the same pixels (PS3.5 tables 8.2.4-1 and 8.2.14-1).
_SYNTAXES = {
    uid.JPEG2000Lossless: uid.JPEG2000Lossless,
    uid.JPEG2000: uid.JPEG2000,
    uid.HTJ2KLossless: uid.JPEG2000Lossless,
    uid.HTJ2KLosslessRPCL: uid.JPEG2000Lossless,
    uid.HTJ2K: uid.JPEG2000,
}
_WITH_COLOUR_TRANSFORM = ("YBR_RCT", "YBR_ICT")
_LARGEST_THUMBNAIL = 64  # the side of the lowest resolution under HTJ2KLosslessRPCL
_USUAL_LEVELS = 5

# pydicom asks a plug-in's module for these three.
DECODER_DEPENDENCIES = ENCODER_DEPENDENCIES = dict.fromkeys(_SYNTAXES, ("libdwt",))


def is_available(syntax: str) -> bool:
    return syntax in _SYNTAXES


def _decode_frame(frame: bytes, runner: DecodeRunner) -> bytearray:
    pixels = decode(frame, mode="coded")
    runner.set_option("bits_allocated", 8 * pixels.itemsize)
    if pixels.ndim == 3:
        runner.set_option("planar_configuration", 0)
    if runner.photometric_interpretation in _WITH_COLOUR_TRANSFORM:
        runner.set_option("photometric_interpretation", "RGB")
    return bytearray(pixels.data)


def _loss(runner: encoders.EncodeRunner) -> EncodeOptions:
    """pydicom's own options list quality layers, of which the best is the target."""
    ratios, psnrs = runner.get_option("j2k_cr") or [], runner.get_option("j2k_psnr") or []
    ratio = runner.get_option("ratio", min(ratios, default=None))
    psnr = runner.get_option("psnr", max(psnrs, default=None))
    syntax = runner.transfer_syntax
    is_lossy = _SYNTAXES[syntax] == uid.JPEG2000
    if is_lossy != (ratio is not None or psnr is not None):
        raise ValueError(f"{syntax.name} {'needs' if is_lossy else 'cannot have'} ratio= or psnr=")
    return {"ratio": ratio, "psnr": psnr, "layers": max(len(ratios), len(psnrs), 1) if syntax == uid.JPEG2000 else 1}


def _stored_values(pixels: NDArray[Any], bits: int) -> NDArray[Any]:
    """Old scanners leave the bits above a signed sample at zero. Anything else there may be an overlay."""
    spare = 8 * pixels.itemsize - bits
    if not spare:
        return pixels
    values: NDArray[Any] = pixels << spare >> spare
    if ((values != pixels) & (pixels >> bits != 0)).any():
        raise ValueError(
            f"the pixel data has bits set above its {bits} Bits Stored, which compressing would lose; "
            "to drop them, pass arr=dataset.pixel_array"
        )
    return values


def _encode_frame(frame: bytes, runner: encoders.EncodeRunner) -> bytes:
    bits, syntax = runner.bits_stored, runner.transfer_syntax
    rows, columns, samples = runner.rows, runner.columns, runner.samples_per_pixel
    # pydicom packs the frame by the bits stored, not by those allocated.
    dtype = f"<{'ui'[runner.pixel_representation]}{1 if bits <= 8 else 2 if bits <= 16 else 4}"
    is_planar = samples > 1 and not runner.is_array and runner.planar_configuration == 1
    pixels = np.frombuffer(frame, dtype).reshape((samples, rows, columns) if is_planar else (rows, columns, samples))
    options = _loss(runner)
    if syntax == uid.HTJ2KLosslessRPCL:
        levels = max(_USUAL_LEVELS, math.ceil(math.log2(max(rows, columns) / _LARGEST_THUMBNAIL)))
        options |= {"order": "RPCL", "markers": ["tlm"], "tile_parts": "resolution", "levels": levels}
    options |= {
        "coder": "classic" if syntax in _SYNTAXES.values() else "ht",
        "bare": True,
        "bits": bits,
        "channels_first": is_planar,
        "colour_transform": runner.photometric_interpretation in _WITH_COLOUR_TRANSFORM,
    }
    return encode(_stored_values(pixels, bits), **options)


def _table(owner: object, name: str) -> dict[Any, Any]:
    return private_table(owner, name, "pydicom", pydicom.__version__)


def _put_first(coder: Any, function: str) -> None:
    """pydicom tries plug-ins in the order of this table."""
    plugins = _table(coder, "_available")
    if _LABEL not in plugins:
        coder.add_plugin(_LABEL, (__name__, function))
    for label in [label for label in plugins if label != _LABEL]:
        plugins[label] = plugins.pop(label)


def register() -> None:
    """Become pydicom's first decoder and encoder of JPEG 2000 and HTJ2K."""
    known, profiles = _table(encoders, "_PIXEL_DATA_ENCODERS"), _table(encoders, "ENCODING_PROFILES")
    for syntax, classic in _SYNTAXES.items():
        _put_first(get_decoder(syntax), _decode_frame.__name__)
        # pydicom has no encoder for HTJ2K that a plug-in could join.
        known.setdefault(syntax, (encoders.Encoder(syntax), "3.0"))
        profiles.setdefault(syntax, profiles[classic])
        _put_first(encoders.get_encoder(syntax), _encode_frame.__name__)


def _with_sign(frame: bytes, is_signed: bool) -> bytes:
    """Some writers code two's complement samples as unsigned, or the reverse. The dataset is right.

    The frame is coded again, so that it can be reduced, and decoded on a GPU, with the rest.
    """
    coded = get_j2k_parameters(frame)
    if coded.get("is_signed", is_signed) == is_signed:
        return frame
    pixels, bits = decode(frame, mode="coded"), int(coded["precision"])
    spare = 8 * pixels.itemsize - bits
    mended = (pixels << spare).view(f"{'i' if is_signed else 'u'}{pixels.itemsize}") >> spare
    return encode(mended, bits=bits, bare=True)


def _frames_of(dataset: pydicom.Dataset, index: int) -> Iterator[bytes]:
    if not isinstance(dataset, pydicom.Dataset):
        raise TypeError(f"stack takes a list of pydicom's datasets, but item {index} is a {type(dataset).__name__}")
    if "PixelData" not in dataset:
        raise ValueError(f"dataset {index} has no pixel data")
    syntax = dataset.file_meta.TransferSyntaxUID
    if syntax not in _SYNTAXES:
        raise ValueError(f"dataset {index} is {syntax.name}, not JPEG 2000 or HTJ2K; use its pixel_array")
    described = as_pixel_options(dataset)
    count, offsets = described["number_of_frames"], described.get("extended_offsets")
    frames = list(generate_frames(dataset.PixelData, number_of_frames=count, extended_offsets=offsets))
    if len(frames) < count:
        raise ValueError(f"dataset {index} holds {len(frames)} of its {count} frames")
    for frame in frames:
        yield _with_sign(frame, dataset.PixelRepresentation == 1) if dataset.SamplesPerPixel == 1 else frame


def stack(datasets: Iterable[pydicom.Dataset], **options: Any) -> Any:
    """All frames of the datasets, in the order given, as one array of (N, ...).

    The values are those of `pixel_array`: signs are mended, YBR becomes RGB, and no rescale or palette is applied. The
    options are those of `libdwt.decode_batch`.
    """
    series = list(datasets)
    frames = [frame for index, dataset in enumerate(series) for frame in _frames_of(dataset, index)]
    is_ycc = {dataset.PhotometricInterpretation in ("YBR_FULL", "YBR_FULL_422") for dataset in series}
    if len(is_ycc) > 1:
        raise ValueError("some of the datasets are YBR_FULL and some are not")
    defaults: dict[str, Any] = {"assume_colour": "ycc"} if True in is_ycc else {"mode": "coded"}
    return decode_batch(frames, **(defaults | options))
