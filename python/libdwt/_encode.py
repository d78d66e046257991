"""Arrays to files, and files from one coder to the other."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol, Unpack

import numpy as np

import libdwt._core as _core
from libdwt import _arrays, _metadata, _sources
from libdwt._arrays import DTYPES, SAMPLE_TYPES, View
from libdwt._devices import CPU, choose_device
from libdwt._errors import BatchError, raise_if_wrong_call
from libdwt._headers import read_headers
from libdwt._options import Coder, EncodeOptions
from libdwt._output import write_atomically
from libdwt._sources import Path, Source

# The coder, and whether the codestream is bare.
EXTENSIONS: dict[str, tuple[Coder, bool]] = {
    ".jph": ("ht", False),
    ".jhc": ("ht", True),
    ".jp2": ("classic", False),
    ".j2k": ("classic", True),
    ".j2c": ("classic", True),
    ".jpc": ("classic", True),
}


class WritableFile(Protocol):
    def write(self, data: bytes, /) -> object: ...


def _arrays_of(pictures: Iterable[object], options: EncodeOptions) -> list[object]:
    """A subsampled picture is three arrays."""
    if options.get("subsampling") is None:
        return list(pictures)
    planes: list[object] = []
    for picture in pictures:
        if not isinstance(picture, list | tuple) or len(picture) != 3:
            raise TypeError("with subsampling, a picture must be a list of three arrays: Y, Cb and Cr")
        planes += picture
    return planes


def _encode_views(views: Sequence[View], device: int, stream: int, given: Mapping[str, object]) -> list[Any]:
    options = dict(given)
    if options.get("metadata") is not None:
        options["metadata"] = _metadata.pack(options["metadata"])
    if options.get("bits") is None and all(view.dtype == np.bool_ for view in views):
        options["bits"] = 1
    samples = (_arrays.reinterpret(view, DTYPES[0]) if view.dtype == np.bool_ else view for view in views)
    return _core.encode(tuple(_arrays.describe(_arrays.as_samples(view)) for view in samples), options, device, stream)


def encode(array: object, *, device: object = None, stream: object = None, **options: Unpack[EncodeOptions]) -> bytes:
    """Encode an array of (H, W) or (H, W, C) integers or floats; by default as lossless HTJ2K.

    array: NumPy's, of any strides and byte order, or any with DLPack. One on a GPU is encoded there. With
        `subsampling`, a sequence of the planes Y, Cb and Cr.
    device: "cuda" or "cuda:N" encodes an array of the host on a GPU. The bytes are the same.
    stream: the CUDA stream to come after.
    options: coder, bare, bits, colour, channels_first, levels, tile, metadata, threads, one of quality, step, ratio,
        bpp, size and psnr, and more; see `EncodeOptions`.
    """
    # The usual array needs none of the checks, which would add a few percent to a small picture.
    if (
        type(array) is np.ndarray
        and (sample_type := SAMPLE_TYPES.get(array.dtype)) is not None
        and (flags := array.flags).c_contiguous
        and flags.aligned
        and device is stream is options.get("metadata") is None
        and "subsampling" not in options
    ):
        (outcome,) = _core.encode(((array, sample_type),), options, CPU, 0)
    else:
        (outcome,) = _encode_views(*_arrays.view_all(_arrays_of((array,), options), device, stream), options)
    if isinstance(outcome, bytes):
        return outcome
    raise outcome


def encode_batch(
    arrays: Iterable[object], *, device: object = None, stream: object = None, **options: Unpack[EncodeOptions]
) -> list[bytes]:
    """Encode a list of arrays of any shapes, or each picture of one array of (N, ...), as `encode` would.

    If some fail, the others are still encoded and `BatchError` is raised.
    """
    is_stack = hasattr(arrays, "__dlpack__") or hasattr(arrays, "__cuda_array_interface__")
    if is_stack and options.get("subsampling") is None:
        (stack,), number, handle = _arrays.view_all((arrays,), device, stream)
        if stack.ndim not in (3, 4):
            raise ValueError(f"a batch in one array must have 3 or 4 axes, but its shape is {stack.shape}")
        views = [stack[index] for index in range(len(stack))]
    else:
        views, number, handle = _arrays.view_all(_arrays_of(arrays, options), device, stream)
    outcomes = _encode_views(views, number, handle, options)
    failures = {index: outcome for index, outcome in enumerate(outcomes) if isinstance(outcome, Exception)}
    raise_if_wrong_call(failures, len(outcomes))
    if failures:
        raise BatchError(failures, [None if index in failures else file for index, file in enumerate(outcomes)])
    return outcomes


def imwrite(
    file: Path | WritableFile,
    array: object,
    *,
    device: object = None,
    stream: object = None,
    **options: Unpack[EncodeOptions],
) -> None:
    """Encode as `encode` does, into a path or a file object.

    A path's extension sets the defaults: .jph and .jhc are HTJ2K, .jp2 and .j2k classic, and .jhc and .j2k bare. Any
    other needs `coder`. An older file is replaced only once the new one is whole.
    """
    if _sources.is_path(file):
        extension = os.path.splitext(file)[1]
        coder, is_bare = EXTENSIONS.get(extension.lower(), (None, False))
        options["coder"] = options.get("coder") or coder
        if options["coder"] is None:
            raise ValueError(f"the extension {extension!r} is none of {' '.join(EXTENSIONS)}, so coder must be given")
        if options.get("bare") is None:
            options["bare"] = is_bare
        write_atomically(file, encode(array, device=device, stream=stream, **options))
    elif hasattr(file, "write"):
        data = encode(array, device=device, stream=stream, **options)
        while isinstance(written := file.write(data), int) and written < len(data):  # an unbuffered file may stop short
            data = data[written:]
    else:
        raise TypeError(f"file must be a path or a file object, not {type(file).__name__}")


def transcode(
    source: Source,
    *,
    coder: Coder = "ht",
    bare: bool | None = None,
    strip: bool = False,
    max_pixels: int | None = None,
    device: object = None,
    threads: int | None = None,
) -> bytes:
    """Recode a file with the other block coder, without changing a decoded sample.

    A bare codestream stays bare, and a file with boxes keeps them, unless `bare` says otherwise. `strip` leaves the
    metadata out. `device="cuda"` or `"cuda:N"` recodes on a GPU, which gives the same bytes.
    """
    number = choose_device(device, CPU)
    found = _sources.for_core(source, {}, False)
    if bare is None:
        bare = read_headers(found, {"mode": "coded", "max_pixels": max_pixels}).is_bare
    options = {"coder": coder, "bare": bare, "strip": strip, "max_pixels": max_pixels, "threads": threads}
    return _core.transcode(found, options, number)
