"""The sample programs, which are in DWT_SAMPLES. DWT_LIBRARY is the folder of the shared library."""

import math
import os
import random
import subprocess
from dataclasses import replace
from pathlib import Path

from harness import Case
from pictures import gradient, noise, pnm


class SampleCase(Case):
    def call(self, *words, status=0, **options):
        environment = {**self.environment, "LD_LIBRARY_PATH": os.environ["DWT_LIBRARY"]}
        result = subprocess.run(
            list(map(str, words)), cwd=self.folder, env=environment, capture_output=True, check=False, **options
        )
        self.assertEqual(result.returncode, status, result.stderr.decode())
        return result

    def sample(self, name, *words, **options):
        return self.call(Path(os.environ["DWT_SAMPLES"], name), *words, **options)

    def coded(self, picture, name):
        self.cli("encode", self.put("source.pnm", pnm(picture)), name)
        return name


class Denoise(SampleCase):
    clean = gradient(129, 95, 1)

    def error(self, content):
        samples = content[-len(self.clean.samples) :]
        return math.dist(samples, self.clean.samples) / math.sqrt(len(samples))

    def test_most_of_the_noise_goes(self):
        generator = random.Random(3)
        samples = tuple(min(255, max(0, round(generator.gauss(value, 15)))) for value in self.clean.samples)
        noisy = pnm(replace(self.clean, samples=samples))
        self.assertLess(self.error(self.sample("denoise", 15, input=noisy).stdout), self.error(noisy) / 2)

    def test_no_threshold_changes_nothing(self):
        self.assertEqual(self.sample("denoise", 0, input=pnm(self.clean)).stdout, pnm(self.clean))

    def test_a_cut_picture_is_refused(self):
        self.assertIn(b"cannot read", self.sample("denoise", 10, input=pnm(self.clean)[:-1], status=1).stderr)


class Codec(SampleCase):
    def test_roundtrip(self):
        self.assertIn(b"came back exactly", self.sample("roundtrip").stdout)

    def test_window(self):
        picture = noise(90, 70, 3)
        name = self.coded(picture, "a.jp2")
        self.assertEqual(self.sample("window", name, "13,7,40,50").stdout, pnm(picture.crop(13, 7, 40, 50)))
        self.assertIn(b"region", self.sample("window", name, "100,0,4,4", status=1).stderr)

    def test_window_of_a_deep_grey_picture(self):
        picture = noise(20, 20, 1, 16)
        expected = bytes(round(value / 257) for value in picture.crop(1, 2, 3, 4).samples for _ in range(3))
        self.assertEqual(self.sample("window", self.coded(picture, "a.jph"), "1,2,3,4").stdout[-36:], expected)

    def test_stream_rows(self):
        self.sample("stream_rows", "600x1100", "a.jph")
        corner = self.components("a.jph", "--region=590,1090,10,10")
        self.assertEqual(corner.samples, tuple(x + 3 * y for y in range(1090, 1100) for x in range(590, 600)))


class OnTheDevice(SampleCase):
    def windows_of(self, program):
        picture = noise(150, 110, 3)
        result = self.call(program, self.coded(picture, "slide.jph"))
        corners = [tuple(map(int, line.split())) for line in result.stderr.splitlines()]
        self.assertGreater(len(set(corners)), 10)
        expected = b"".join(picture.crop(x, y, 64, 64).raw() for x, y in corners)
        self.assertEqual(result.stdout, b"P6\n64 768\n255\n" + expected)

    def corners_of(self, program):
        pictures = [noise(40 + 9 * i, 50, 3, seed=i) for i in range(2)]
        names = [
            self.coded(pictures[0], "a.jph"),
            self.put("bad.jph", b"not a picture"),
            self.coded(pictures[1], "b.jp2"),
        ]
        result = self.call(program, *names)
        first, last = (picture.crop(0, 0, 32, 32).raw() for picture in pictures)
        self.assertEqual(result.stdout, b"P6\n32 96\n255\n" + first + bytes(len(first)) + last)
        self.assertIn(b"file 2: ", result.stderr)

    def test_on_the_stand_in(self):
        if "DWT_SAMPLES_SIMT" not in os.environ:
            self.skipTest("the stand-in is not built")
        self.corners_of(Path(os.environ["DWT_SAMPLES_SIMT"], "device_batch-simt"))
        self.windows_of(Path(os.environ["DWT_SAMPLES_SIMT"], "serve_windows-simt"))

    def test_on_the_gpu(self):
        if b"cuda:0" not in self.cli("devices").stdout:
            self.skipTest("there is no GPU")
        self.corners_of(Path(os.environ["DWT_SAMPLES"], "device_batch"))
        self.windows_of(Path(os.environ["DWT_SAMPLES"], "serve_windows"))
