"""Whole processes, with their files in the page cache: dwt-cli beside the OpenJPH and OpenJPEG found on PATH."""

import math
import os
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from figures import OURS, Figure

ROUNDS = 5
FOLDER_ROUNDS = 3
FOLDER_FILES = 200
LEAST_LOSSY_PSNR = 40
STEP_FOR_2_BPP = 0.0089  # of the 4k picture, for both codecs; the table shows the sizes

Command = Sequence[object]
Job = Callable[[], object]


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


def race(jobs: dict[str, tuple[Job, Path]], rounds: int) -> dict[str, float]:
    """Median milliseconds of jobs that each write one output. They take turns, so that drift is shared."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, (job, output) in jobs.items():
            remove(output)
            start = time.perf_counter()
            job()
            times[name].append(1e3 * (time.perf_counter() - start))
    return {name: statistics.median(values) for name, values in times.items()}


class Bench:
    def __init__(self, bench: list[str], cli: str, scratch: Path) -> None:
        self.bench, self.cli, self.scratch = bench, cli, scratch

    def picture(self, name: str) -> Path:
        path = self.scratch / f"{name}.ppm"
        if not path.exists():
            run(*self.bench, "--save", name, path)
        return path

    def check(self, original: Path, result: Path, lossy: bool = False) -> None:
        if compare(self.cli, original, result) < (LEAST_LOSSY_PSNR if lossy else math.inf):
            raise SystemExit(f"{result.name} is wrong")

    def round_trips(
        self, case: str, picture: str, suffix: str, codecs: dict[str, tuple[Command, Command]], lossy: bool = False
    ) -> Iterator[Figure]:
        """Each codec's two commands are completed with an input and an output."""
        source = self.picture(picture)
        coded = {name: self.scratch / f"coded{i}{suffix}" for i, name in enumerate(codecs)}
        back = {name: self.scratch / f"back{i}.ppm" for i, name in enumerate(codecs)}

        def job(command: Command, given: Path, made: Path) -> tuple[Job, Path]:
            files = (given, made) if command[0] == self.cli else ("-i", given, "-o", made)
            return partial(run, *command, *files), made

        encodes = race({name: job(pair[0], source, coded[name]) for name, pair in codecs.items()}, ROUNDS)
        decodes = race({name: job(pair[1], coded[name], back[name]) for name, pair in codecs.items()}, ROUNDS)
        for name in codecs:
            self.check(source, back[name], lossy)
            yield Figure(case, name, "encode ms", encodes[name])
            yield Figure(case, name, "decode ms", decodes[name])
            yield Figure(case, name, "bytes", coded[name].stat().st_size)

    def ours(self, shared: Command, encoding: Command = ()) -> tuple[Command, Command]:
        return (self.cli, "encode", *shared, *encoding), (self.cli, "decode", *shared)

    def ht(self, case: str, threads: int, step: float | None) -> Iterator[Figure]:
        codecs = {OURS: self.ours(("--device", "cpu", "--threads", threads), ("--step", step) if step else ())}
        if shutil.which("ojph_compress"):
            codecs["OpenJPH"] = (
                ("ojph_compress", *(("-qstep", step) if step else ("-reversible", "true"))),
                ("ojph_expand",),
            )
        return self.round_trips(case, "4k", ".jph", codecs, lossy=bool(step))

    def classic(self, case: str) -> Iterator[Figure]:
        codecs = {OURS: self.ours(("--device", "cpu", "--threads", 2))}
        if shutil.which("opj_compress"):
            codecs["OpenJPEG"] = ("opj_compress", "-threads", 2), ("opj_decompress", "-threads", 2)
        return self.round_trips(case, "4k", ".j2k", codecs)

    def cinema(self, case: str) -> Iterator[Figure]:
        codecs = {OURS: self.ours(("--device", "cpu", "--threads", 2), ("--profile", "cinema-2k"))}
        if shutil.which("opj_compress"):
            codecs["OpenJPEG"] = ("opj_compress", "-threads", 2, "-cinema2K", 24), ("opj_decompress", "-threads", 2)
        return self.round_trips(case, "2k film", ".j2c", codecs, lossy=True)

    def devices(self) -> dict[str, str]:
        """What --device can be here, by the name that it has in the table."""
        probe = [self.cli, "encode", "--device", "cuda", str(self.picture("tiles")), str(self.scratch / "probe.jph")]
        has_gpu = subprocess.run(probe, capture_output=True, check=False).returncode == 0
        return {OURS: "auto", "--device cpu": "cpu"} | ({"--device cuda": "cuda"} if has_gpu else {})

    def one_file(self, case: str, picture: str) -> Iterator[Figure]:
        codecs = {name: self.ours(("--device", device)) for name, device in self.devices().items()}
        return self.round_trips(case, picture, ".jph", codecs)

    def folder(self, case: str) -> Iterator[Figure]:
        source, inputs, outputs = self.picture("4k"), self.scratch / "in", self.scratch / "out"
        tiffs = [inputs / f"{i:03}.tif" for i in range(FOLDER_FILES)]
        inputs.mkdir()
        run(self.cli, "encode", source, self.scratch / "seed.jph")
        run(self.cli, "decode", self.scratch / "seed.jph", tiffs[0])
        cores = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
        list(cores.map(partial(shutil.copyfile, tiffs[0]), tiffs[1:]))

        def with_openjph(folder: Path) -> None:
            folder.mkdir(parents=True)
            command = ("ojph_compress", "-reversible", "true")
            list(cores.map(lambda tiff: run(*command, "-i", tiff, "-o", folder / f"{tiff.stem}.jph"), tiffs))

        jobs: dict[str, tuple[Job, Path]] = {
            name: (
                partial(run, self.cli, "encode", "--device", device, "--output-dir", outputs / device, inputs),
                outputs / device,
            )
            for name, device in self.devices().items()
        }
        if shutil.which("ojph_compress"):
            jobs["OpenJPH, all cores"] = partial(with_openjph, outputs / "peer"), outputs / "peer"
        for name, milliseconds in race(jobs, FOLDER_ROUNDS).items():
            files = sorted(jobs[name][1].iterdir())
            first = files[0].read_bytes()
            self.check(source, files[0])
            if len(files) != FOLDER_FILES or any(file.read_bytes() != first for file in files):
                raise SystemExit(f"{case}: the files of {name} are not all alike")
            yield Figure(case, name, "encode ms", milliseconds)
        remove(inputs, outputs)


def time_processes(bench_command: list[str], cli: str, only: str) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory(prefix="dwt-bench-") as scratch:
        bench = Bench(bench_command, cli, Path(scratch))
        cases: dict[str, Callable[[str], Iterator[Figure]]] = {
            "process ht lossless, 1 thread": partial(bench.ht, threads=1, step=None),
            "process ht lossless, 2 threads": partial(bench.ht, threads=2, step=None),
            "process ht 2 bpp, 1 thread": partial(bench.ht, threads=1, step=STEP_FOR_2_BPP),
            "process classic, 2 threads": bench.classic,
            "process cinema-2k, 2 threads": bench.cinema,
            "auto 512x512": partial(bench.one_file, picture="tiles"),
            "auto 4k": partial(bench.one_file, picture="4k"),
            "folder of 200 4k TIFFs": bench.folder,
        }
        for case, measure in cases.items():
            if re.search(only, case):
                yield from measure(case)
