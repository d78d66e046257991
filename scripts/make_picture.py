"""Write a 3840x2160 PPM that compresses much as a photograph does: waves of colour under a fine grain."""

import math
import random
import sys
from pathlib import Path

WIDTH, HEIGHT = 3840, 2160
GRAIN_LEVELS = 4


def wave(x: int, channel: int) -> int:
    return round(62 + 40 * math.sin(x / 310 + 2 * channel) + 14 * math.sin(x / 47) + 6 * math.sin(x * x / 90000))


def row_from(line: bytes, x: int) -> int:
    return int.from_bytes(line[3 * x : 3 * (x + WIDTH)], "big")


def main() -> None:
    chance = random.Random(1)
    waves = bytes(wave(x, channel) for x in range(3 * WIDTH) for channel in range(3))
    grain = bytes(chance.randrange(GRAIN_LEVELS) for _ in waves)
    with Path(sys.argv[1]).open("wb") as file:
        file.write(b"P6\n%d %d\n255\n" % (WIDTH, HEIGHT))
        for y in range(HEIGHT):
            # Whole rows are added as long integers; no byte's sum passes 255, so nothing carries.
            row = row_from(waves, y) + row_from(waves, WIDTH + round(600 * math.sin(y / 400)))
            file.write((row + row_from(grain, chance.randrange(2 * WIDTH))).to_bytes(3 * WIDTH, "big"))


if __name__ == "__main__":
    main()
