"""Other people's programs under `dwt-cli run`, beside the same programs on the system's OpenJPEG."""

import math
import os
import re
import shutil
import struct
import subprocess
import unittest
from dataclasses import replace

from harness import Case, needs
from pictures import Picture, box, boxed, colr, gradient, icc_profile, noise, palette_boxes, parse_pgx, pnm

# meson puts our library on this path, where it would also stand in for the system's.
os.environ.pop("LD_LIBRARY_PATH", None)

PHOTO = gradient(131, 99)
SOT = b"\xff\x90\x00\x0a"
SYSTEM_PYTHON = "/usr/bin/python3"  # a Pillow from PyPI brings its own OpenJPEG


def needs_pillow(case: type[Case]) -> type[Case]:
    check = 'exec "$0" -c "from PIL import features; assert features.check(\'jpg_2000\')"'
    is_there = subprocess.run(["sh", "-c", check, SYSTEM_PYTHON], capture_output=True, check=False).returncode == 0
    assert is_there or not os.environ.get("DWT_TEST_ALL_PEERS"), "the system's Python has no Pillow"
    return unittest.skipUnless(is_there, "the system's Python has no Pillow")(case)


def psnr(found: Picture, expected: Picture) -> float:
    error = sum((a - b) ** 2 for a, b in zip(found.samples, expected.samples, strict=True)) / len(found.samples)
    return 10 * math.log10(((1 << expected.bits) - 1) ** 2 / max(error, 1e-9))


class Run(Case):
    def shell(self, script: str, *options: str, status: int = 0) -> str:
        return self.cli("run", *options, "sh", "-c", script, status=status).stdout.decode()

    def test_the_folder_comes_first_on_the_loaders_path(self) -> None:
        self.environment["LD_LIBRARY_PATH"] = ""
        folder = self.shell('printf %s "$LD_LIBRARY_PATH"')
        self.assertIn("libopenjp2.so.7", os.listdir(folder))
        self.environment["LD_LIBRARY_PATH"] = "/mine"
        self.assertEqual(self.shell('printf %s "$LD_LIBRARY_PATH"', "--"), f"{folder}:/mine")
        self.assertIn(folder, self.says("run", "--verbose", "true"))

    def test_options_end_at_the_command(self) -> None:
        self.assertEqual(self.cli("run", "printf", "%s|", "--help", " a b ", "--").stdout, b"--help| a b |--|")
        script = "echo $OPJ_NUM_THREADS $DWT_OPENJP2_DEVICE"
        self.assertEqual(self.shell(script, "--threads", "3", "--device", "auto"), "3 auto\n")
        self.environment["OPJ_NUM_THREADS"] = "5"
        self.assertEqual(self.shell(script), "5\n")

    def test_the_status_is_the_programs(self) -> None:
        self.shell("exit 42", status=42)
        self.refuses("cannot run ./absent", "run", "./absent", status=127)
        self.refuses("cannot run ./text", "run", "./" + self.put("text", b"words"), status=126)

    def test_a_missing_library_is_an_error_and_never_the_systems(self) -> None:
        self.environment["LD_LIBRARY_PATH"] = str(self.program.parents[1] / "lib")
        (self.folder / "bin").mkdir()
        self.program = shutil.copy(self.program, self.folder / "bin")
        self.refuses("libopenjp2.so.7 is missing", "run", "touch", "started")


class Beside(Case):
    def ours(self, *words: object) -> str:
        result = self.cli("run", "--", *words)
        self.assertNotRegex(result.stdout + result.stderr, b"(?i)warning|error")
        return result.stdout.decode()

    def outputs(self) -> dict[str, bytes]:
        found = {name: self.get(name) for name in self.files() if name.startswith("out")}
        for name in found:
            (self.folder / name).unlink()
        self.assertTrue(found)
        return found

    def assert_same_outputs(self, *words: object) -> None:
        self.peer(*words)
        expected = self.outputs()
        self.ours(*words)
        self.assertEqual(self.outputs(), expected, words)

    def assert_uses_libdwt(self, *words: object) -> None:
        """OpenJPEG takes no notice of this variable."""
        self.peer("env", "DWT_OPENJP2_DEVICE=abacus", *words)
        self.cli("run", "env", "DWT_OPENJP2_DEVICE=abacus", *words, status=1)

    def decoded(self, name: str) -> Picture:
        """By the system's OpenJPEG."""
        self.peer("opj_decompress", "-i", name, "-o", "out.pgx")
        return parse_pgx(list(self.outputs().values()))

    def fields(self, dump: str) -> list[str]:
        """Less the steps and the places of markers, which are an encoder's own choice."""
        found = re.findall(r"\w+=[\w^]+|preccintsize.*", re.sub(r"type=0x.*|(?i:main header \w+ position).*", "", dump))
        self.assertIn("numlayers", " ".join(found))
        return found

    def assert_codes_alike(self, picture: Picture, name: str, *words: object) -> None:
        self.peer(*words)
        file, theirs, dump = self.get(name), self.decoded(name), self.peer("opj_dump", "-i", name)
        self.ours(*words)
        self.assertNotEqual(self.get(name), file, "OpenJPEG wrote both")
        self.assertEqual(self.fields(self.peer("opj_dump", "-i", name)), self.fields(dump), words)
        self.assertEqual(self.get(name).count(SOT), file.count(SOT), words)
        self.assertLess(len(self.get(name)), len(file) * 1.05 + 50, words)
        self.assertGreater(psnr(self.decoded(name), picture), psnr(theirs, picture) - 0.5, words)


@needs("opj_compress")
class Tools(Beside):
    def compress(self, picture: Picture, name: str, options: str = "") -> str:
        self.peer("opj_compress", "-i", self.put("in.pnm", pnm(picture)), "-o", name, *options.split())
        return name

    def test_decoding(self) -> None:
        for coding in ("", "-t 50,40 -n 4 -d 17,9 -T 3,5 -r 20,5,1 -p RPCL -c [32,32] -SOP -EPH -M 63"):
            name = self.compress(PHOTO, "a.jp2", coding)
            for options in ("", "-r 2 -l 2", "-d 31,23,111,77", "-d 31,23,111,77 -r 1", "-t 0", "-c 2,0", "-threads 2"):
                self.assert_same_outputs("opj_decompress", "-i", name, "-o", "out.pgx", *options.split())
            self.assertEqual(
                self.fields(self.ours("opj_dump", "-i", name)), self.fields(self.peer("opj_dump", "-i", name))
            )
        self.assert_uses_libdwt("opj_decompress", "-i", name, "-o", "out.pgx")

    def test_boxes(self) -> None:
        def channels(*entries: tuple[int, int, int]) -> bytes:
            return box(b"cdef", struct.pack(f">{1 + 3 * len(entries)}H", len(entries), *sum(entries, ())))

        colours = self.get(self.compress(PHOTO, "a.j2k", "-mct 0"))
        indices = self.get(self.compress(noise(40, 40, 1, 8), "a.j2k"))
        palette = noise(3, 200).rows()
        for file in (
            boxed(colours, colr(18)),
            boxed(colours, colr(14)),
            boxed(colours, colr(14, 100, 0, 255, 128, 255, 128, 0x443530)),
            boxed(colours, box(b"colr", b"\2\0\0" + icc_profile())),
            boxed(colours, colr(16), channels((0, 0, 2), (1, 0, 3), (2, 0, 1))),
            boxed(colours, colr(17), channels((0, 1, 0), (1, 65535, 65535), (2, 0, 1))),
            boxed(indices, palette_boxes(palette)),
            boxed(indices, palette_boxes(palette), channels((2, 0, 1), (1, 0, 2), (0, 0, 3))),
        ):
            self.assert_same_outputs("opj_decompress", "-i", self.put("a.jp2", file), "-o", "out.pgx")

    def test_a_cut_file(self) -> None:
        whole = self.get(self.compress(PHOTO, "a.j2k", "-t 50,40 -n 3"))
        words = ("opj_decompress", "-i", self.put("cut.j2k", whole[: len(whole) // 2]), "-o", "out.pgx")
        self.assertIn(b"is cut in tile", self.cli("run", *words, status=1).stdout)
        self.assert_same_outputs(*words, "-t", "1")
        self.peer(*words, "-allow-partial")
        expected = self.outputs()
        self.assertIn(b"WARNING", self.cli("run", *words, "-allow-partial").stdout)
        self.assertEqual(self.outputs(), expected)

    def test_encoding(self) -> None:
        for options in (
            "",
            "-I",
            "-r 12",
            "-I -r 40,20,10",
            "-q 28,34,0",
            "-I -q 33 -mct 0",
            "-t 50,40 -n 4 -d 17,9 -T 3,5 -b 16,32 -c [64,32],[32,32] -p PCRL -M 63 -SOP -EPH -PLT -TLM -GuardBits 3",
            *(f"-n 3 -r 10,1 -p {order} -TP {letter}" for order in ("LRCP", "RLCP") for letter in "LRC"),
            "-p CPRL -TP C",
        ):
            words = ("opj_compress", "-i", self.put("in.ppm", pnm(PHOTO)), "-o", "a.jp2", *options.split())
            self.assert_codes_alike(PHOTO, "a.jp2", *words)

    def test_cinema(self) -> None:
        picture = replace(PHOTO, bits=12, samples=tuple(16 * value for value in PHOTO.samples))
        words = ("opj_compress", "-i", self.put("in.ppm", pnm(picture)), "-o", "a.j2k", "-cinema2K", "48")
        self.ours(*words)
        self.assertEqual(self.get("a.j2k")[6:8], b"\0\3")
        self.assertGreater(psnr(self.decoded("a.j2k"), picture), 60)

    def test_a_picture_that_cannot_be_cinema_loses_the_profile_with_a_warning(self) -> None:
        words = ("opj_compress", "-i", self.put("in.ppm", pnm(PHOTO)), "-o", "a.j2k", "-cinema2K", "24")
        self.assertIn(b"states no profile", self.cli("run", *words).stdout)
        self.assertEqual(self.get("a.j2k")[6:8], b"\0\0")
        self.assertGreater(psnr(self.decoded("a.j2k"), PHOTO), 45)

    def test_a_damaged_tile_header_is_no_missing_tile(self) -> None:
        self.ours("opj_compress", "-i", self.put("in.ppm", pnm(PHOTO)), "-o", "a.j2k", "-t", "64,64")
        whole = self.get("a.j2k")
        second = whole.index(SOT + b"\0\1")
        for damaged in (
            whole[:second] + bytes(12) + whole[second + 12 :],
            whole[: second - 20] + whole[second - 10 :],
            whole[: second + 5] + b"\0" + whole[second + 6 :],
        ):
            words = ("opj_decompress", "-i", self.put("b.j2k", damaged), "-o", "b.ppm")
            self.cli("run", *words, status=1)
            self.assertIn(b"cut or damaged", self.cli("run", *words, "-allow-partial").stdout)

    def test_a_refusal_reaches_the_user(self) -> None:
        words = ("opj_compress", "-i", self.put("in.ppm", pnm(PHOTO)), "-o", "a.j2k", "-ROI", "c=0,U=5")
        self.assertIn(b"region of interest", self.cli("run", *words, status=1).stdout)


@needs_pillow
@needs("opj_compress")
class Pillow(Beside):
    def program_words(self, text: str) -> tuple[str, ...]:
        return (SYSTEM_PYTHON, "-c", f"import io, os; from PIL import Image; {text}")

    def test_reading(self) -> None:
        self.put("in.ppm", pnm(PHOTO))
        for mode, options in (("RGB", ""), ("RGBA", "tile_size=(40, 33)"), ("LA", ""), ("I;16", "tile_size=(64, 64)")):
            source = f"Image.open('in.ppm').convert('{'I' if mode == 'I;16' else mode}').convert('{mode}')"
            self.peer(*self.program_words(f"{source}.save('a.jp2', {options})"))
            for step in ("", "p.reduce = 1; " * (not options)):
                words = self.program_words(
                    f"p = Image.open(io.BytesIO(open('a.jp2', 'rb').read())); {step}"
                    "p.load(); open('out', 'wb').write(p.tobytes())"
                )
                self.assert_same_outputs(*words)
        self.assert_uses_libdwt(*words)

    def test_reading_after_a_fork(self) -> None:
        self.environment["OPJ_NUM_THREADS"] = "2"
        self.peer(*self.program_words("Image.effect_noise((1100, 1000), 9).save('a.jp2')"))
        text = "Image.open('a.jp2').load(); os.wait() if os.fork() else Image.open('a.jp2').save('out.pgm')"
        self.assert_same_outputs(*self.program_words(text))

    def test_writing(self) -> None:
        self.put("in.ppm", pnm(PHOTO))
        for name, options in (
            ("a.jp2", ""),
            ("a.j2k", "tile_size=(64, 64), tile_offset=(3, 5), offset=(17, 9), precinct_size=(64, 64)"),
            ("a.jp2", "irreversible=True, quality_layers=[30, 10], progression='RPCL'"),
            ("a.j2k", "quality_mode='dB', quality_layers=[30, 35]"),
        ):
            words = self.program_words(f"Image.open('in.ppm').save('{name}', {options})")
            self.assert_codes_alike(PHOTO, name, *words)


@needs("gdal_translate")
@needs("opj_compress")
class Gdal(Beside):
    def test_writing_and_reading(self) -> None:
        options = ("REVERSIBLE=YES", "QUALITY=10,100", "BLOCKXSIZE=64", "BLOCKYSIZE=64", "TILEPARTS=RESOLUTIONS")
        words = [word for option in (*options, "RESOLUTIONS=3", "TLM=YES") for word in ("-co", option)]
        self.put("in.ppm", pnm(PHOTO))
        self.assert_codes_alike(PHOTO, "a.jp2", "gdal_translate", "-of", "JP2OpenJPEG", *words, "in.ppm", "a.jp2")
        for view in ("", "-srcwin 50 30 60 50", "-outsize 50% 50%"):
            self.assert_same_outputs("gdal_translate", "-q", *view.split(), "a.jp2", "out.tif")
