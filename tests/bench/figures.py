"""The benchmark's figures, and their table."""

from dataclasses import dataclass

OURS = "libdwt"


@dataclass(frozen=True)
class Figure:
    case: str
    codec: str
    measure: str
    value: float


def advantage(ours: Figure, other: Figure) -> float | None:
    """How many times better ours is, where more or less is plainly better."""
    if ours.measure.endswith("/s"):
        return ours.value / other.value
    return other.value / ours.value if ours.measure.endswith(" ms") else None


def table(figures: list[Figure]) -> str:
    """One line for each codec of a case; beside a peer's figure, how many times better libdwt's is."""
    ours = {(f.case, f.measure): f for f in figures if f.codec == OURS}
    lines: dict[tuple[str, str], list[str]] = {}
    for figure in figures:
        mine = ours.get((figure.case, figure.measure))
        ratio = advantage(mine, figure) if mine and mine is not figure else None
        value = f"{figure.value:.0f}" if figure.value >= 1000 else f"{figure.value:.4g}"
        cell = f"{figure.measure} {value}" + (f" ({ratio:.2f}x)" if ratio else "")
        lines.setdefault((figure.case, figure.codec), []).append(cell)
    return "\n".join(f"{case:<30} {codec:<21} {', '.join(cells)}" for (case, codec), cells in lines.items())
