"""HTJ2K and JPEG 2000 on the GPU and the CPU.

>>> picture = libdwt.imread("scan.jp2")
>>> libdwt.imwrite("scan.jph", picture)

The modules dicom, tiff, zarr, numcodecs and pillow each need the library that they are named after.
"""

import libdwt._core as _core
from libdwt._decode import decode, decode_batch, imread, submit
from libdwt._device_array import DeviceArray
from libdwt._devices import devices, trim
from libdwt._encode import encode, encode_batch, imwrite, transcode
from libdwt._errors import (
    BatchError,
    CodecWarning,
    CorruptError,
    DeviceError,
    Error,
    LimitError,
    TruncatedError,
    UnsupportedError,
)
from libdwt._file import File, open
from libdwt._metadata import Metadata
from libdwt._options import DecodeOptions, EncodeOptions
from libdwt._register import register
from libdwt._ticket import Ticket
from libdwt._transform import bands, forward, inverse

__version__: str = _core.version

__all__ = [
    "BatchError",
    "CodecWarning",
    "CorruptError",
    "DecodeOptions",
    "DeviceArray",
    "DeviceError",
    "EncodeOptions",
    "Error",
    "File",
    "LimitError",
    "Metadata",
    "Ticket",
    "TruncatedError",
    "UnsupportedError",
    "bands",
    "decode",
    "decode_batch",
    "devices",
    "encode",
    "encode_batch",
    "forward",
    "imread",
    "imwrite",
    "inverse",
    "open",
    "register",
    "submit",
    "transcode",
    "trim",
]
