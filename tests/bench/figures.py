"""The benchmark's figures, their JSON and their table."""

import json
import statistics
import sys
from dataclasses import asdict, dataclass, field
from pathlib import Path

OURS = "libdwt"


@dataclass(frozen=True)
class Figure:
    case: str
    codec: str
    measure: str
    value: float
    spread: float | None = None  # of a time or a rate: the calls' interquartile range, in percent of their median


def median_and_spread(times: list[float]) -> tuple[float, float]:
    low, median, high = statistics.quantiles(times, n=4, method="inclusive")
    return median, round(100 * (high - low) / median, 1)


@dataclass
class Results:
    """Saved at each change, so that a run that is cut off keeps what it has."""

    path: Path | None
    machine: dict[str, str] = field(default_factory=dict)
    figures: list[Figure] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failed: bool = False

    @staticmethod
    def load(path: Path) -> "Results":
        saved = json.loads(path.read_text())
        return Results(path, saved["machine"], [Figure(**figure) for figure in saved["figures"]], saved["notes"])

    def add(self, figure: Figure) -> None:
        key = (figure.case, figure.codec, figure.measure)
        self.figures = [f for f in self.figures if (f.case, f.codec, f.measure) != key] + [figure]
        self.save()

    def note(self, failure: str, is_ours: bool) -> None:
        """Only libdwt's failures fail the run."""
        print(failure, file=sys.stderr)
        self.notes.append(failure)
        self.failed |= is_ours
        self.save()

    def save(self) -> None:
        if self.path:
            saved = {"machine": self.machine, "figures": [asdict(f) for f in self.figures], "notes": self.notes}
            unfinished = self.path.with_name(f"{self.path.name}.part")
            unfinished.write_text(json.dumps(saved, indent=1))
            unfinished.replace(self.path)


def advantage(ours: Figure, other: Figure) -> float | None:
    """How many times better ours is, where more or less is plainly better."""
    if ours.measure.endswith("/s"):
        return ours.value / other.value
    return other.value / ours.value if ours.measure.endswith(" ms") else None


def table(figures: list[Figure]) -> str:
    """One line for each codec of a case; beside a peer's figure, how many times better libdwt's is."""
    ours = {(f.case, f.measure): f for f in figures if f.codec == OURS}
    cases = list(dict.fromkeys(f.case for f in figures))
    lines: dict[tuple[str, str], list[str]] = {}
    for figure in sorted(figures, key=lambda f: cases.index(f.case)):
        mine = ours.get((figure.case, figure.measure))
        ratio = advantage(mine, figure) if mine and mine is not figure else None
        value = f"{figure.value:.0f}" if figure.value >= 1000 else f"{figure.value:.4g}"
        spread = "" if figure.spread is None else f" [{figure.spread:.0f}%]"
        cell = f"{figure.measure} {value}{spread}" + (f" ({ratio:.2f}x)" if ratio else "")
        lines.setdefault((figure.case, figure.codec), []).append(cell)
    return "\n".join(f"{case:<34} {codec:<21} {', '.join(cells)}" for (case, codec), cells in lines.items())
