"""The sample program."""

import math
import random
from dataclasses import replace

from harness import Case
from pictures import gradient, pnm


class Denoise(Case):
    clean = gradient(129, 95, 1)

    def error(self, content: bytes) -> float:
        samples = content[-len(self.clean.samples) :]
        return math.dist(samples, self.clean.samples) / math.sqrt(len(samples))

    def test_most_of_the_noise_goes(self) -> None:
        generator = random.Random(3)
        samples = tuple(min(255, max(0, round(generator.gauss(value, 15)))) for value in self.clean.samples)
        noisy = pnm(replace(self.clean, samples=samples))
        self.assertLess(self.error(self.cli(15, input=noisy).stdout), self.error(noisy) / 2)

    def test_no_threshold_changes_nothing(self) -> None:
        self.assertEqual(self.cli(0, input=pnm(self.clean)).stdout, pnm(self.clean))

    def test_a_cut_picture_is_refused(self) -> None:
        self.assertIn(b"cannot read", self.cli(10, input=pnm(self.clean)[:-1], status=1).stderr)
