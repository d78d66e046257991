#!/usr/bin/env python3
"""Time lossless calls on one thread: libdwt from Python, the C call under it, and the Python peers.

Each figure is the least CPU time of interleaved runs. Beside a peer's stands how many times better libdwt's is.
It needs what python/tests/requirements.txt lists, and times glymur if that is installed too.
"""

import argparse
import ctypes
import importlib.util
import io
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import c_size_t, c_uint32, c_uint64, c_void_p
from functools import partial
from pathlib import Path
from typing import Any, Literal

import imagecodecs
import numpy as np
import openjpeg.utils as openjpeg
import pydicom
from figures import OURS, Figure, table
from numpy.typing import NDArray
from PIL import Image
from pydicom.data import get_testdata_file

import libdwt

Calls = dict[str, Callable[[], Any]]
Coder = Literal["ht", "classic"]

LIBRARY = ctypes.CDLL(str(Path(libdwt.__file__).with_name("libdwt-python.so")))


def c_struct(*fields: tuple[type[Any], int]) -> Any:
    """The first fields of a struct that starts with its size. The library takes the defaults for the rest."""
    members = [("size", c_size_t), *((f"field{index}", kind) for index, (kind, _) in enumerate(fields))]
    layout = type("Struct", (ctypes.Structure,), {"_fields_": members})
    return ctypes.byref(layout(ctypes.sizeof(layout), *(value for _, value in fields)))


@contextmanager
def c_calls(array: NDArray[Any], coded: bytes) -> Iterator[Calls]:
    """dwt_decode() and dwt_encode() alone, with every argument and all memory made beforehand."""
    context = c_void_p()
    cpu, device, threads, time_stages = ((c_uint32, value) for value in (1, 0, 1, 0))
    LIBRARY.dwt_context_create(c_struct(cpu, device, threads, time_stages), ctypes.byref(context))
    pixels, source, room = np.zeros_like(array), np.frombuffer(coded, "u1"), np.zeros(2 * array.nbytes, "u1")
    height, width, channels = np.atleast_3d(array).shape
    sample_type = ["uint8", "int8", "uint16", "int16"].index(array.dtype.name)
    numbers = [(c_uint32, value) for value in (width, height, channels, sample_type, 0, 0, 0, 0)]
    decoded, original = (c_struct(*numbers, (c_void_p, memory.ctypes.data)) for memory in (pixels, array))
    file = c_struct((c_void_p, source.ctypes.data), (c_uint64, source.size))
    options = c_struct((c_uint32, 0), (c_uint32, 1))  # HT, bare
    output = c_struct((c_void_p, room.ctypes.data), (c_size_t, room.size), (c_void_p, 0), (c_void_p, 0), (c_uint64, 0))
    yield {
        "decode": partial(LIBRARY.dwt_decode, context, file, None, decoded),
        "encode": partial(LIBRARY.dwt_encode, context, original, options, output),
    }
    LIBRARY.dwt_context_destroy(context)
    np.testing.assert_array_equal(pixels, array)
    np.testing.assert_array_equal(room[: len(coded)], source)


def pillow_encode(array: NDArray[Any]) -> bytes:
    file = io.BytesIO()
    Image.fromarray(array).save(file, "JPEG2000", no_jp2=True, mct=1 if array.ndim == 3 else 0)
    return file.getvalue()


def calls_for(array: NDArray[Any], coder: Coder, folder: Path) -> tuple[Calls, Calls]:
    coded = libdwt.encode(array, coder=coder, bare=True)
    decoders: Calls = {
        OURS: lambda: libdwt.decode(coded, threads=1),
        "pylibjpeg": lambda: openjpeg.decode(coded),
        "Pillow": lambda: np.asarray(Image.open(io.BytesIO(coded))),
    }
    encoders: Calls = {OURS: lambda: libdwt.encode(array, coder=coder, bare=True, threads=1)}
    if coder == "ht":
        decoders["imagecodecs"] = lambda: imagecodecs.htj2k_decode(coded)
        encoders["imagecodecs"] = lambda: imagecodecs.htj2k_encode(array)
    else:
        decoders["imagecodecs"] = lambda: imagecodecs.jpeg2k_decode(coded, numthreads=1)
        encoders["imagecodecs"] = lambda: imagecodecs.jpeg2k_encode(array, codecformat="J2K", numthreads=1)
        colours = 1 if array.ndim == 3 else 2
        bits = 8 * array.itemsize
        encoders["pylibjpeg"] = lambda: openjpeg.encode_array(
            array, bits_stored=bits, photometric_interpretation=colours
        )
        encoders["Pillow"] = lambda: pillow_encode(array)
    if importlib.util.find_spec("glymur"):
        import glymur

        (folder / "in.j2k").write_bytes(coded)
        decoders["glymur"] = lambda: glymur.Jp2k(folder / "in.j2k")[:]
        if coder == "classic":
            encoders["glymur"] = lambda: Path(glymur.Jp2k(folder / "out.j2k", data=array).filename).read_bytes()
    for name in decoders:
        np.testing.assert_array_equal(decoders[name](), array, err_msg=name)
    for name in encoders:
        np.testing.assert_array_equal(libdwt.decode(encoders[name]()), array, err_msg=name)
    return decoders, encoders


def cpu_times(calls: Calls, rounds: int) -> dict[str, list[float]]:
    """In ms. Each call is made twice and the second is timed, so that it finds its own data in the caches."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            call()
            start = time.process_time_ns()
            call()
            times[name].append((time.process_time_ns() - start) / 1e6)
    return times


def microseconds_over_c(array: NDArray[Any], ours: Calls) -> dict[str, float]:
    """The median of paired differences. Where a context's memory lies moves its time by more, so there are many."""
    differences: dict[str, list[float]] = {way: [] for way in ours}
    for _ in range(40):
        libdwt.trim()
        with c_calls(array, ours["encode"]()) as in_c:
            for way in ours:
                times = cpu_times({"Python": ours[way], "C": in_c[way]}, 40)
                differences[way] += list(np.subtract(times["Python"], times["C"]))
    return {way: 1e3 * statistics.median(values) for way, values in differences.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pictures", type=Path, default=Path("/usr/share/libjxl-testdata/jxl"), metavar="DIR")
    options = parser.parse_args()

    # Pillow takes no signed samples.
    scan = pydicom.dcmread(str(get_testdata_file("693_UNCR.dcm"))).pixel_array
    pictures = {
        "CT 512x512": (scan - scan.min()).astype(np.uint16),
        "RGB 256x256": np.asarray(Image.open(options.pictures / "flower/flower.png"))[600:856, 1000:1256].copy(),
    }
    figures = []
    coders: tuple[Coder, ...] = ("ht", "classic")
    with tempfile.TemporaryDirectory() as folder:
        for name, array in pictures.items():
            for coder in coders:
                ways = dict(zip(("decode", "encode"), calls_for(array, coder, Path(folder)), strict=True))
                case = f"{name} {coder}"
                for way, calls in ways.items():
                    times = cpu_times(calls, 100 if coder == "ht" else 15)
                    figures += [Figure(case, codec, f"{way} ms", min(times[codec])) for codec in times]
                if coder == "ht":  # a classic call varies by more than the difference
                    extra = microseconds_over_c(array, {way: calls[OURS] for way, calls in ways.items()})
                    figures += [Figure(case, "Python less C", f"{way} µs", extra[way]) for way in extra]
    print(table(figures))


if __name__ == "__main__":
    main()
