"""Making other libraries decode and encode through libdwt."""

import importlib
from typing import Literal

from libdwt._errors import UnsupportedError

_MODULES = {"pydicom": "libdwt.dicom", "tifffile": "libdwt.tiff", "pillow": "libdwt.pillow"}


def register(*libraries: Literal["pydicom", "tifffile", "pillow"]) -> None:
    """Make libdwt the JPEG 2000 codec of these libraries, in this process. It is safe to repeat.

    Zarr and numcodecs need no call.
    """
    if not libraries or not all(library in _MODULES for library in libraries):
        raise ValueError(f"register takes one or more of {', '.join(map(repr, _MODULES))}, not {libraries!r}")
    for library in libraries:
        importlib.import_module(_MODULES[library]).register()


def private_table(owner: object, name: str, library: str, version: str) -> dict[object, object]:
    """A dict that a library does not promise to keep."""
    table = getattr(owner, name, None)
    if not isinstance(table, dict):
        raise UnsupportedError(f"libdwt cannot register with {library} {version}, which lacks the table {name}")
    return table
