#!/usr/bin/env python3
"""Size and SSIMULACRA2 of `--quality`, beside an optimised 4:2:0 JPEG, for 8-bit RGB pictures.

Needs Pillow and the `ssimulacra2` package.
"""

import argparse
import math
import statistics
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from PIL import Image  # type: ignore[import-not-found, unused-ignore]
from processes import run
from ssimulacra2 import compute_ssimulacra2  # type: ignore[import-not-found, import-untyped, unused-ignore]

SCORE = 75
QUALITIES = (50, 75, 90)

# From a source, a quality and the place for the decoded picture, to the coded size.
RoundTrip = Callable[[Path, int, Path], int]


def libdwt(cli: str, weighting: str, source: Path, quality: int, back: Path) -> int:
    coded = back.with_suffix(".jph")
    run(cli, "encode", "--quality", quality, "--weighting", weighting, source, coded)
    run(cli, "decode", coded, back)
    return coded.stat().st_size


def jpeg(source: Path, quality: int, back: Path) -> int:
    coded = back.with_suffix(".jpg")
    Image.open(source).save(coded, quality=quality, subsampling="4:2:0", optimize=True)
    Image.open(coded).save(back)
    return coded.stat().st_size


@cache
def measure(round_trip: RoundTrip, picture: Path, quality: int) -> tuple[float, float]:
    """Bits a pixel, and the score. PPM leaves the picture's metadata out of the sizes."""
    with tempfile.TemporaryDirectory(prefix="dwt-bench-") as scratch:
        source, back = Path(scratch, "source.ppm"), Path(scratch, "back.ppm")
        image = Image.open(picture).convert("RGB")
        image.save(source)
        size = round_trip(source, quality, back)
        return 8 * size / (image.width * image.height), compute_ssimulacra2(source, back)


def rate_for_score(round_trip: RoundTrip, picture: Path) -> float:
    """Interpolated between the two whole qualities whose scores enclose SCORE; NaN if none do."""
    low, high = 1, 100
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if measure(round_trip, picture, middle)[1] < SCORE else (low, middle)
    (low_rate, low_score), (high_rate, high_score) = (measure(round_trip, picture, q) for q in (low, high))
    if not low_score < SCORE <= high_score:
        return math.nan
    return low_rate + (high_rate - low_rate) * (SCORE - low_score) / (high_score - low_score)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cli", help="the path of dwt-cli")
    parser.add_argument("pictures", nargs="+", type=Path)
    options = parser.parse_args()
    codecs: dict[str, RoundTrip] = {
        "visual": partial(libdwt, options.cli, "visual"),
        "flat": partial(libdwt, options.cli, "flat"),
        "JPEG": jpeg,
    }

    def row(name: str, cells: list[str]) -> None:
        print(f"{name:<32}", *(f"{cell:>8}" for cell in cells), flush=True)

    row(f"Bits a pixel for a score of {SCORE}", list(codecs))
    for picture in options.pictures:
        row(picture.stem, [f"{rate_for_score(codec, picture):.3f}" for codec in codecs.values()])
    row("Mean score at quality", list(codecs))
    for quality in QUALITIES:
        means = (statistics.mean(measure(codec, p, quality)[1] for p in options.pictures) for codec in codecs.values())
        row(str(quality), [f"{mean:.1f}" for mean in means])


if __name__ == "__main__":
    main()
