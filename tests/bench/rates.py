"""Quality for size: the PSNR of a photograph at several rates, beside the OpenJPEG, OpenJPH and libjpeg on PATH."""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from figures import Figure
from processes import compare, run

CASE = "rates"
RATES = (0.25, 0.5, 1, 2, 4)
OPENJPH_STEPS = (0.08, 0.04, 0.02, 0.01, 0.004)
JPEG_QUALITIES = (10, 30, 60, 90, 97)


def measure_rates(bench_command: list[str], cli: str, only: str) -> Iterator[Figure]:
    """A figure's measure is "dB at X bpp"."""
    if not re.search(only, CASE):
        return
    with tempfile.TemporaryDirectory(prefix="dwt-bench-") as scratch:
        source, back = Path(scratch, "source.ppm"), Path(scratch, "back.ppm")
        run(*bench_command, "--save", "flower", source)
        with source.open("rb") as file:
            width, height = map(int, file.read(32).split()[1:3])

        def ours(option: str) -> Callable[[float, Path], None]:
            def round_trip(setting: float, coded: Path) -> None:
                run(cli, "encode", option, setting, source, coded)
                run(cli, "decode", coded, back)

            return round_trip

        def openjpeg(rate: float, coded: Path) -> None:
            run("opj_compress", "-I", "-r", 24 / rate, "-threads", "ALL_CPUS", "-i", source, "-o", coded)
            run("opj_decompress", "-i", coded, "-o", back)

        def openjph(step: float, coded: Path) -> None:
            run("ojph_compress", "-qstep", step, "-i", source, "-o", coded)
            run("ojph_expand", "-i", coded, "-o", back)

        def jpeg(quality: float, coded: Path) -> None:
            run("cjpeg", "-quality", quality, "-sample", "1x1", "-optimize", "-outfile", coded, source)
            run("djpeg", "-outfile", back, coded)

        for codec, program, round_trip, suffix, settings in (
            ("libdwt classic", cli, ours("--bpp"), "jp2", RATES),
            ("libdwt HT", cli, ours("--bpp"), "jph", RATES),
            ("libdwt HT by quality", cli, ours("--quality"), "jph", JPEG_QUALITIES),
            ("OpenJPEG", "opj_compress", openjpeg, "jp2", RATES),
            ("OpenJPH", "ojph_compress", openjph, "jph", OPENJPH_STEPS),
            ("JPEG 4:4:4", "cjpeg", jpeg, "jpg", JPEG_QUALITIES),
        ):
            coded = Path(scratch, f"coded.{suffix}")
            for setting in settings if shutil.which(program) else ():
                round_trip(setting, coded)
                rate = 8 * coded.stat().st_size / (width * height)
                yield Figure(CASE, codec, f"dB at {rate:.3f} bpp", compare(cli, source, back))
