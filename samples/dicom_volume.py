#!/usr/bin/env python3
"""Decode a DICOM series of JPEG 2000 or HTJ2K slices into one volume, in the scanner's units.

Usage: dicom_volume.py FOLDER VOLUME.npy
"""

import sys
from pathlib import Path

import numpy as np
import pydicom
from pydicom.misc import is_dicom

import libdwt.dicom


def depth(dataset: pydicom.Dataset) -> float:
    """The slice's place along its normal. File names and instance numbers need not follow it."""
    along_row, along_column = np.reshape(dataset.ImageOrientationPatient, (2, 3))
    return float(np.cross(along_row, along_column) @ np.asarray(dataset.ImagePositionPatient))


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    files = (pydicom.dcmread(path) for path in Path(sys.argv[1]).iterdir() if path.is_file() and is_dicom(path))
    slices = [dataset for dataset in files if "PixelData" in dataset]
    if len(series := {dataset.SeriesInstanceUID for dataset in slices}) != 1:
        sys.exit(f"{sys.argv[1]} holds {len(series)} series, not one")
    slices.sort(key=depth)

    volume = libdwt.dicom.stack(slices).astype(np.float32)
    for plane, dataset in zip(volume, slices, strict=True):
        plane *= dataset.get("RescaleSlope", 1)
        plane += dataset.get("RescaleIntercept", 0)
    np.save(sys.argv[2], volume)
    print(f"{volume.shape}, from {volume.min():g} to {volume.max():g}")


if __name__ == "__main__":
    main()
