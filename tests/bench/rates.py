"""Quality for size: the PSNR of a photograph at several rates, beside the OpenJPEG, OpenJPH and libjpeg on PATH."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from figures import OURS, Figure, Results
from processes import compare, run

CASE = "rates"
RATES = (0.25, 0.5, 1, 2, 4)
OPENJPH_STEPS = (0.08, 0.04, 0.02, 0.01, 0.004)
JPEG_QUALITIES = (10, 30, 60, 90, 97)

# Codes the picture at a setting into the first file, and decodes that into the second.
RoundTrip = Callable[[float, Path, Path], None]


def measure_rates(bench_command: list[str], cli: str, only: str, results: Results) -> None:
    """A figure's measure is "dB at X bpp"."""
    if not re.search(only, CASE):
        return
    with tempfile.TemporaryDirectory(prefix="dwt-bench-") as scratch:
        source = Path(scratch, "source.ppm")
        run(*bench_command, "--save", "flower", source)
        with source.open("rb") as file:
            width, height = map(int, file.read(32).split()[1:3])

        def ours(option: str) -> RoundTrip:
            def round_trip(setting: float, coded: Path, back: Path) -> None:
                run(cli, "encode", option, setting, source, coded)
                run(cli, "decode", coded, back)

            return round_trip

        def openjpeg(rate: float, coded: Path, back: Path) -> None:
            run("opj_compress", "-I", "-r", 24 / rate, "-i", source, "-o", coded)
            run("opj_decompress", "-i", coded, "-o", back)

        def openjph(step: float, coded: Path, back: Path) -> None:
            run("ojph_compress", "-qstep", step, "-i", source, "-o", coded)
            run("ojph_expand", "-i", coded, "-o", back)

        def jpeg(quality: float, coded: Path, back: Path) -> None:
            run("cjpeg", "-quality", quality, "-sample", "1x1", "-optimize", "-outfile", coded, source)
            run("djpeg", "-outfile", back, coded)

        def measure(codec: str, round_trip: RoundTrip, suffix: str, setting: float) -> Figure:
            folder = Path(tempfile.mkdtemp(dir=scratch))
            coded, back = folder / f"coded.{suffix}", folder / "back.ppm"
            round_trip(setting, coded, back)
            rate = 8 * coded.stat().st_size / (width * height)
            return Figure(CASE, codec, f"dB at {rate:.3f} bpp", compare(cli, source, back))

        codecs = (
            ("libdwt classic", cli, ours("--bpp"), "jp2", RATES),
            ("libdwt HT", cli, ours("--bpp"), "jph", RATES),
            ("libdwt HT by quality", cli, ours("--quality"), "jph", JPEG_QUALITIES),
            ("OpenJPEG", "opj_compress", openjpeg, "jp2", RATES),
            ("OpenJPH", "ojph_compress", openjph, "jph", OPENJPH_STEPS),
            ("JPEG 4:4:4", "cjpeg", jpeg, "jpg", JPEG_QUALITIES),
        )
        # Nothing is timed here, so the points may run side by side.
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as cores:
            points = [
                (codec, cores.submit(measure, codec, round_trip, suffix, setting))
                for codec, program, round_trip, suffix, settings in codecs
                for setting in (settings if shutil.which(program) else ())
            ]
            for codec, point in points:
                try:
                    results.add(point.result())
                except subprocess.CalledProcessError as error:
                    results.note(f"{CASE}: {codec} failed: {error}", is_ours=codec.startswith(OURS))
