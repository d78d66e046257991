#!/usr/bin/env python3
"""Draw speed.svg and rates.svg from the benchmark's JSON. Usage: charts.py BENCHMARK.json FOLDER"""

import math
import sys
from collections.abc import Iterator
from html import escape
from pathlib import Path

from figures import OURS, Figure, Results, advantage
from rates import CASE as RATES_CASE

WIDTH, MARGIN, ROW = 760, 16, 30
BLUE, ORANGE, GREY, INK = "#1f6fb2", "#e08a1e", "#8a8f98", "#22262b"

# A label, the benchmark's case, and the peer.
GPU_ROWS = [
    ("HT, 4k lossless", "ht 4k lossless", "nvJPEG2000"),
    ("HT, 4k at 2 bpp", "ht 4k 2 bpp", "nvJPEG2000"),
    ("HT, 4k lossless, busy", "ht 4k busy lossless", "nvJPEG2000"),
    ("HT, 4k lossless, 12-bit grey", "ht 4k grey12 lossless", "nvJPEG2000"),
    ("HT, 8k lossless", "ht 8k lossless", "nvJPEG2000"),
    ("HT, 512×512 tiles", "ht tiles lossless", "nvJPEG2000"),
    ("Classic, 4k lossless", "classic 4k lossless", "nvJPEG2000"),
    ("Classic, 4k at 2 bpp", "classic 4k 2 bpp", "nvJPEG2000"),
]
CPU_ROWS = [
    ("HT 4k, 1 thread, OpenJPH", "process ht lossless, 1 thread", "OpenJPH"),
    ("HT 4k, 1 thread, Grok", "process ht lossless, 1 thread", "Grok"),
    ("Classic 2k, 2 threads, OpenJPEG", "process classic, 2 threads", "OpenJPEG"),
    ("Classic 2k, 2 threads, Grok", "process classic, 2 threads", "Grok"),
]
CURVES = [
    ("libdwt classic", BLUE, "none"),
    ("OpenJPEG", INK, "2 6"),
    ("libdwt HT", ORANGE, "none"),
    ("OpenJPH", INK, "9 9"),
    ("JPEG 4:4:4", GREY, "none"),
]


def text(x: float, y: float, words: str, anchor: str = "start", weight: str = "normal") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" font-weight="{weight}">{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{height:.0f}" fill="{colour}"/>'


def line(points: list[tuple[float, float]], colour: str, dashes: str = "none", width: float = 1) -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return (
        f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{width}" stroke-dasharray="{dashes}"/>'
    )


def document(height: float, parts: Iterator[str]) -> str:
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height:.0f}" '
        f'font-family="sans-serif" font-size="13" fill="{INK}">'
    )
    return "\n".join([head, box(0, 0, WIDTH, height, "white"), *parts, "</svg>\n"])


def speed_chart(figures: list[Figure], machine: dict[str, str]) -> str:
    found = {(f.case, f.codec, f.measure): f for f in figures}

    def bars(rows: list[tuple[str, str, str]], unit: str) -> list[tuple[str, list[float]]]:
        """A row that lacks a figure is left out."""
        drawn = []
        for label, case, peer in rows:
            try:
                pairs = [(found[case, OURS, m], found[case, peer, m]) for m in (f"encode {unit}", f"decode {unit}")]
            except KeyError:
                print(f"no figures for {label}", file=sys.stderr)
            else:
                drawn.append((label, [advantage(*pair) or 0 for pair in pairs]))
        return drawn

    groups = {
        f"Throughput on an {machine.get('gpu')}, as a multiple of nvJPEG2000's": bars(GPU_ROWS, "/s"),
        "Speed on the CPU, lossless, whole process, as a multiple of the peer's": bars(CPU_ROWS, "ms"),
    }
    groups = {title: rows for title, rows in groups.items() if rows}
    if not groups:
        sys.exit("the run has no peer's figures")
    left = 240
    scale = (WIDTH - left - 60) / max(ratio for rows in groups.values() for _, pair in rows for ratio in pair)

    def parts() -> Iterator[str]:
        y = MARGIN
        for title, rows in groups.items():
            yield text(MARGIN, y + 14, title, weight="bold")
            top = y = y + ROW
            for label, pair in rows:
                yield text(left - 8, y + 17, label, "end")
                for offset, ratio, colour in zip((0, 13), pair, (BLUE, ORANGE), strict=True):
                    yield box(left, y + offset, ratio * scale, 12, colour)
                    yield text(left + ratio * scale + 4, y + offset + 11, f"{ratio:.1f}×")
                y += ROW
            yield line([(left + scale, top - 3), (left + scale, y)], INK, "3 3")
        for x, label, colour in ((left, "encoding", BLUE), (left + 110, "decoding", ORANGE)):
            yield box(x, y + 8, 12, 12, colour) + text(x + 17, y + 19, label)
        yield line([(left + 226, y + 6), (left + 226, y + 22)], INK, "3 3") + text(left + 233, y + 19, "the peer")

    return document(2 * MARGIN + ROW * (1 + sum(1 + len(rows) for rows in groups.values())), parts())


def rates_chart(figures: list[Figure]) -> str:
    rates, decibels = (0.25, 0.5, 1, 2, 4), range(28, 57, 4)
    left, top, bottom = 70, 44, 380

    def place(rate: float, psnr: float) -> tuple[float, float]:
        across = (math.log2(rate / rates[0]) + 0.4) / (math.log2(rates[-1] / rates[0]) + 0.8)
        up = (psnr - decibels[0]) / (decibels[-1] - decibels[0])
        return left + across * (WIDTH - left - MARGIN), bottom - up * (bottom - top)

    def parts() -> Iterator[str]:
        yield text(MARGIN, 26, "PSNR of a 2268×1512 photograph against bits a pixel", weight="bold")
        for psnr in decibels:
            _, y = place(1, psnr)
            yield line([(left, y), (WIDTH - MARGIN, y)], "#e3e5e8") + text(left - 6, y + 4, f"{psnr} dB", "end")
        for rate in rates:
            x, _ = place(rate, 0)
            yield line([(x, top), (x, bottom)], "#e3e5e8") + text(x, bottom + 18, f"{rate} bpp", "middle")
        for row, (codec, colour, dashes) in enumerate(CURVES):
            points = [f for f in figures if (f.case, f.codec) == (RATES_CASE, codec)]
            width, y = 3 if dashes == "none" else 1.5, top + 16 + 19 * row
            yield line([place(float(f.measure.split()[2]), f.value) for f in points], colour, dashes, width)
            yield line([(left + 14, y), (left + 50, y)], colour, dashes, width) + text(left + 56, y + 4, codec)

    return document(bottom + 34, parts())


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    results = Results.load(Path(sys.argv[1]))
    if any(figure.case == RATES_CASE for figure in results.figures):
        Path(sys.argv[2], "rates.svg").write_text(rates_chart(results.figures), encoding="utf-8")
    Path(sys.argv[2], "speed.svg").write_text(speed_chart(results.figures, results.machine), encoding="utf-8")


if __name__ == "__main__":
    main()
