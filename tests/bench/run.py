#!/usr/bin/env python3
"""Time libdwt and each peer that is found, in one run, and print a table.

After a figure stands its spread, and beside a peer's, how many times better libdwt's is. Other arguments go to
dwt-bench.
"""

import argparse
import os
import signal
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

from api import list_cases, time_api
from figures import Results, table
from processes import DEVICE_CASES, PEER_CASES, time_processes
from rates import measure_rates

DEFAULT_PARTS = "gpu,nvjpeg2000,transcode,cpu,processes,rates"


def parts_of(bench: list[str], cli: str, only: str, results: Results) -> dict[str, Callable[[], None]]:
    peer = [*bench, "--peer"]

    @cache
    def our_cases() -> list[str]:
        return list_cases(bench, only)

    def ours(*first_words: str) -> Callable[[], None]:
        return lambda: time_api(bench, [case for case in our_cases() if case.split()[0] in first_words], results)

    return {
        "gpu": ours("transform", "ht", "classic"),
        "nvjpeg2000": lambda: time_api(peer, list_cases(peer, only), results),
        "transcode": ours("transcode"),
        "cpu": ours("cpu"),
        "processes": lambda: time_processes(PEER_CASES, bench, cli, only, results),
        "rates": lambda: measure_rates(bench, cli, only, results),
        "devices": lambda: time_processes(DEVICE_CASES, bench, cli, only, results),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("bench", help="the dwt-bench program")
    parser.add_argument("cli", help="the dwt-cli program")
    parser.add_argument("--only", default="", metavar="REGEX", help="only the cases whose names match")
    parser.add_argument("--parts", default=DEFAULT_PARTS, help="in order, of these and devices (default: %(default)s)")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the figures here, each as it comes")
    parser.add_argument("--append", action="store_true", help="keep the figures in that file, unless measured again")
    options, rest = parser.parse_known_args()

    has_earlier = options.append and options.json and options.json.exists()
    results = Results.load(options.json) if has_earlier else Results(options.json)
    parts = parts_of([options.bench, *rest], options.cli, options.only, results)
    chosen = options.parts.replace(",", " ").split()
    if unknown := [name for name in chosen if name not in parts]:
        parser.error(f"no part is named {unknown[0]}")

    # libdwt runs as users have it. dwt-bench sets this again for nvJPEG2000.
    os.environ.pop("CUDA_DEVICE_MAX_CONNECTIONS", None)
    # A run that is cut off still ends its programs, and prints what it has.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        for name in chosen:
            start = time.perf_counter()
            parts[name]()
            print(f"{name}: {time.perf_counter() - start:.0f} s", file=sys.stderr)
    finally:
        machine = (f"{name}: {value}" for name, value in results.machine.items())
        print(*machine, table(results.figures), *results.notes, sep="\n")
    return 1 if results.failed else 0


if __name__ == "__main__":
    sys.exit(main())
