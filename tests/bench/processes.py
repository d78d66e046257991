"""Whole processes, with their files in the page cache: dwt-cli beside the OpenJPH, OpenJPEG and Grok on PATH."""

import math
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from figures import OURS, Figure, Results, median_and_spread

ROUNDS = 7
LEAST_LOSSY_PSNR = 40
STEP_FOR_2_BPP = 0.0089  # of the 4k picture, for both codecs; the table shows the sizes

Command = Sequence[object]
Job = Callable[[], object]


@dataclass(frozen=True)
class Codec:
    """The two commands are completed with an input and an output."""

    encode: Command
    decode: Command
    coded_suffix: str
    pixels_suffix: str = ".pnm"


# Each peer has the format that it reads and writes quickest, of PNM, TIFF, BMP, PGX and raw. OpenJPH writes PNM quicker
# than TIFF, OpenJPEG reads TIFF far quicker than PNM, and Grok is within 4% of its best with either.
def openjph(step: float | None) -> Codec:
    """It has only one thread."""
    return Codec(("ojph_compress", *(("-qstep", step) if step else ("-reversible", "true"))), ("ojph_expand",), ".jph")


def openjpeg(threads: int, *encoding: object) -> Codec:
    shared = ("-threads", threads)
    return Codec(("opj_compress", *shared, *encoding), ("opj_decompress", *shared), ".j2k", ".tif")


def grok(threads: int, *encoding: object) -> Codec:
    return Codec(("grk_compress", "-H", threads, *encoding), ("grk_decompress", "-H", threads), ".j2k", ".tif")


def run(*command: object) -> str:
    return subprocess.run([str(word) for word in command], capture_output=True, text=True, check=True).stdout


def compare(cli: str, original: Path, result: Path) -> float:
    """The PSNR: infinite for equal samples, and 0 for pictures that cannot be compared."""
    verdict = subprocess.run([cli, "compare", original, result], capture_output=True, text=True, check=False)
    psnr = re.search(r"([\d.]+) dB", verdict.stdout)
    return math.inf if verdict.returncode == 0 else float(psnr[1]) if psnr else 0


def remove(*paths: Path) -> None:
    for path in paths:
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


class Bench:
    def __init__(self, bench: list[str], cli: str, scratch: Path, results: Results) -> None:
        self.bench, self.cli, self.scratch, self.results = bench, cli, scratch, results

    def picture(self, name: str, suffix: str = ".pnm") -> Path:
        # OpenJPH goes by the extension, and does not know .pnm.
        suffix = suffix.replace(".pnm", ".pgm" if "grey" in name else ".ppm")
        path = self.scratch / f"{name}{suffix}"
        if not path.exists() and suffix == ".tif":
            seed = path.with_suffix(".jph")
            run(self.cli, "encode", self.picture(name), seed)
            run(self.cli, "decode", seed, path)
        elif not path.exists():
            run(*self.bench, "--save", name, path)
        return path

    def leave_out(self, case: str, name: str, reason: str) -> None:
        self.results.note(f"{case}: {name} is left out: {reason}", is_ours=name.startswith((OURS, "--device")))

    def race(self, case: str, jobs: dict[str, tuple[Job, Path]]) -> dict[str, tuple[float, float]]:
        """Milliseconds and spread of jobs that each write one output. They take turns, so that drift is shared."""
        times: dict[str, list[float]] = {name: [] for name in jobs}
        for _ in range(ROUNDS):
            for name in list(times):
                job, output = jobs[name]
                remove(output)
                start = time.perf_counter()
                try:
                    job()
                    times[name].append(1e3 * (time.perf_counter() - start))
                except subprocess.CalledProcessError as error:
                    self.leave_out(case, name, f"{error} {(error.stderr or error.stdout).strip()[-200:]}")
                    del times[name]
        return {name: median_and_spread(values) for name, values in times.items()}

    def round_trips(self, case: str, picture: str, codecs: dict[str, Codec], lossy: bool = False) -> None:
        codecs = {name: codec for name, codec in codecs.items() if shutil.which(str(codec.encode[0]))}
        source = {name: self.picture(picture, codec.pixels_suffix) for name, codec in codecs.items()}
        coded = {name: self.scratch / f"coded{i}{codecs[name].coded_suffix}" for i, name in enumerate(codecs)}
        back = {name: self.scratch / f"back{i}{source[name].suffix}" for i, name in enumerate(codecs)}

        def job(command: Command, given: Path, made: Path) -> tuple[Job, Path]:
            files = (given, made) if command[0] == self.cli else ("-i", given, "-o", made)
            return partial(run, *command, *files), made

        encodes = self.race(case, {name: job(codecs[name].encode, source[name], coded[name]) for name in codecs})
        decodes = self.race(case, {name: job(codecs[name].decode, coded[name], back[name]) for name in encodes})
        for name in decodes:
            if compare(self.cli, source[name], back[name]) < (LEAST_LOSSY_PSNR if lossy else math.inf):
                self.leave_out(case, name, "it gave a wrong picture")
                continue
            self.results.add(Figure(case, name, "encode ms", *encodes[name]))
            self.results.add(Figure(case, name, "decode ms", *decodes[name]))
            self.results.add(Figure(case, name, "bytes", coded[name].stat().st_size))

    def ours(self, suffix: str, threads: int, *encoding: object) -> Codec:
        shared = ("--device", "cpu", "--threads", threads)
        return Codec((self.cli, "encode", *shared, *encoding), (self.cli, "decode", *shared), suffix)

    def ht(self, case: str, picture: str, threads: int = 1, step: float | None = None) -> None:
        codecs = {OURS: self.ours(".jph", threads, *(("--step", step) if step else ()))}
        if threads == 1:
            codecs["OpenJPH"] = openjph(step)
        if not step:  # Grok has no setting for the size of HT
            codecs["Grok"] = grok(threads, "-M", 64)
        self.round_trips(case, picture, codecs, lossy=bool(step))

    def classic(self, case: str, picture: str) -> None:
        self.round_trips(case, picture, {OURS: self.ours(".j2k", 2), "OpenJPEG": openjpeg(2), "Grok": grok(2)})

    def cinema(self, case: str) -> None:
        codecs = {OURS: self.ours(".j2c", 2, "--profile", "cinema-2k"), "OpenJPEG": openjpeg(2, "-cinema2K", 24)}
        self.round_trips(case, "2k film", codecs, lossy=True)

    @cached_property
    def devices(self) -> dict[str, str]:
        """What --device can be here, by the name that it has in the table."""
        probe = [self.cli, "encode", "--device", "cuda", str(self.picture("tiles")), str(self.scratch / "probe.jph")]
        has_gpu = subprocess.run(probe, capture_output=True, check=False).returncode == 0
        return {OURS: "auto", "--device cpu": "cpu"} | ({"--device cuda": "cuda"} if has_gpu else {})

    def one_file(self, case: str, picture: str) -> None:
        codecs = {
            name: Codec((self.cli, "encode", "--device", device), (self.cli, "decode", "--device", device), ".jph")
            for name, device in self.devices.items()
        }
        self.round_trips(case, picture, codecs)

    def folder(self, case: str, count: int, beside_openjph: bool) -> None:
        """On all the cores: OpenJPH has a process on each."""
        source, inputs, outputs = self.picture("4k", ".tif"), self.scratch / "in", self.scratch / "out"
        tiffs = [inputs / f"{i:03}.tif" for i in range(count)]
        inputs.mkdir()
        cores = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
        list(cores.map(partial(shutil.copyfile, source), tiffs))

        def with_openjph(folder: Path) -> None:
            folder.mkdir(parents=True)
            command = openjph(None).encode
            list(cores.map(lambda tiff: run(*command, "-i", tiff, "-o", folder / f"{tiff.stem}.jph"), tiffs))

        jobs: dict[str, tuple[Job, Path]] = {
            name: (
                partial(run, self.cli, "encode", "--device", device, "--output-dir", outputs / device, inputs),
                outputs / device,
            )
            for name, device in ({OURS: "cpu"} if beside_openjph else self.devices).items()
        }
        if beside_openjph and shutil.which("ojph_compress"):
            jobs["OpenJPH, all cores"] = partial(with_openjph, outputs / "peer"), outputs / "peer"
        for name, figure in self.race(case, jobs).items():
            files = sorted(jobs[name][1].iterdir())
            first = files[0].read_bytes()
            are_alike = len(files) == count and all(file.read_bytes() == first for file in files)
            if are_alike and compare(self.cli, source, files[0]) == math.inf:
                self.results.add(Figure(case, name, "encode ms", *figure))
            else:
                self.leave_out(case, name, "it gave wrong files")
        remove(inputs, outputs)


Cases = dict[str, Callable[[Bench, str], None]]

# The classic peers take seconds over a 4k picture, so their cases have 2k ones.
PEER_CASES: Cases = {
    "process ht lossless, 1 thread": partial(Bench.ht, picture="4k"),
    "process classic, 2 threads": partial(Bench.classic, picture="2k"),
    "process ht lossless, 2 threads": partial(Bench.ht, picture="4k", threads=2),
    "process ht 2 bpp, 1 thread": partial(Bench.ht, picture="4k", step=STEP_FOR_2_BPP),
    "process ht busy, 1 thread": partial(Bench.ht, picture="2k busy"),
    "process ht grey12, 1 thread": partial(Bench.ht, picture="2k grey12"),
    "process classic grey12, 2 threads": partial(Bench.classic, picture="2k grey12"),
    "process cinema-2k, 2 threads": Bench.cinema,
}
DEVICE_CASES: Cases = {
    "auto 512x512": partial(Bench.one_file, picture="tiles"),
    "auto 4k": partial(Bench.one_file, picture="4k"),
    "folder of 32 4k TIFFs": partial(Bench.folder, count=32, beside_openjph=True),
    "folder of 200 4k TIFFs": partial(Bench.folder, count=200, beside_openjph=False),
}


def time_processes(cases: Cases, bench_command: list[str], cli: str, only: str, results: Results) -> None:
    with tempfile.TemporaryDirectory(prefix="dwt-bench-") as scratch:
        bench = Bench(bench_command, cli, Path(scratch), results)
        for case, measure in cases.items():
            if re.search(only, case):
                try:
                    measure(bench, case)
                except subprocess.CalledProcessError as error:
                    results.note(f"{case} has no picture: {error.stderr.strip()}", is_ours=True)
