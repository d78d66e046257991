#!/usr/bin/env python3
"""Time libdwt and each peer that is found, in one run, and print a table.

Beside a peer's figure stands how many times better libdwt's is. Other arguments go to dwt-bench.
"""

import argparse
import json
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

from figures import Figure, table
from processes import time_processes
from rates import measure_rates


def time_api(command: list[str], machine: dict[str, str], figures: list[Figure]) -> bool:
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    for line in result.stdout.splitlines():
        case, codec, measure, value = line.split("\t")
        if case == "machine":
            machine[measure] = value
        else:
            figures.append(Figure(case, codec, measure, float(value)))
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", help="the dwt-bench program")
    parser.add_argument("cli", help="the dwt-cli program")
    parser.add_argument("--only", default="", metavar="REGEX", help="only the cases whose names match")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the figures here")
    options, rest = parser.parse_known_args()

    machine: dict[str, str] = {}
    figures: list[Figure] = []
    try:
        whole = time_api([options.bench, "--only", options.only, *rest], machine, figures)
        if whole:
            figures.extend(time_processes([options.bench, *rest], options.cli, options.only))
            figures.extend(measure_rates([options.bench, *rest], options.cli, options.only))
    finally:
        print(*(f"{name}: {value}" for name, value in machine.items()), table(figures), sep="\n")
        if options.json:
            options.json.write_text(json.dumps({"machine": machine, "figures": [asdict(f) for f in figures]}, indent=1))
    return 0 if whole else 1


if __name__ == "__main__":
    sys.exit(main())
