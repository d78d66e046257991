"""Help, and the status and message of every kind of wrong usage."""

from harness import Case
from pictures import noise, pnm

COMMANDS = ("encode", "decode", "transcode", "transform", "info", "compare", "devices", "run")


class Usage(Case):
    def test_help(self) -> None:
        overview = self.cli("--help").stdout.decode()
        for command in COMMANDS:
            self.assertIn(f"\n  {command} ", overview)
            text = self.cli(command, "--help").stdout.decode()
            self.assertRegex(text, rf"(?s)\AUsage: dwt-cli {command} .*--threads.*Examples:\n  dwt-cli {command}")
            self.assertEqual(self.cli("help", command).stdout.decode(), text)
        self.assertRegex(self.cli("--version").stdout, rb"dwt-cli \d+\.\d+\.\d+")

    def test_wrong_usage(self) -> None:
        self.put("a.pgm", pnm(noise(4, 4)))
        for line, cause in (
            ("", "Usage"),
            ("squash a b", "'squash' is not a command"),
            ("encode a.pgm", "needs an INPUT and an OUTPUT"),
            ("encode a.pgm a.pgm b.jph", "--output-dir"),
            ("encode a.pgm b.png", "writes jph"),
            ("encode a.pgm b", "--format"),
            ("encode --format gif a.pgm b", "--format takes"),
            ("encode --reduce=1 a.pgm b.jph", "no option --reduce, though decode has"),
            ("encode --lossy a.pgm b.jph", "no option --lossy"),
            ("encode --ver a.pgm b.jph", "--ver could be --verify or --verbose"),
            ("encode . coded", "use: dwt-cli encode --output-dir coded \\."),
            ("encode a.pgm coded/", "use: dwt-cli encode --output-dir coded/ a.pgm"),
            ("encode --output-dir a.pgm a.pgm", "a.pgm is a file"),
            ("encode -x a.pgm b.jph", "no option -x"),
            ("encode a.pgm b.jph --levels", "--levels needs a value"),
            ("encode --force=yes a.pgm b.jph", "takes no value"),
            ("encode --quality 50 --step 0.1 a.pgm b.jph", "--quality and --step"),
            ("encode --psnr 40 --size 1M a.pgm b.jph", "--size and --psnr"),
            ("encode --layers 2 a.pgm b.jph", "--layers and the HT coder"),
            ("encode --profile dicom a.pgm b.jph", "--profile dicom and .jph"),
            ("encode --profile archive a.pgm b.jph", "--profile archive and .jph"),
            ("encode --profile archive a.pgm b.j2k", "--profile archive and .j2k"),
            ("encode --quiet --verbose a.pgm b.jph", "--quiet and --verbose"),
            ("encode --coder classic a.pgm b.jph", "--coder classic and .jph"),
            ("encode --coder ht a.pgm b.jp2", "--coder ht and .jp2"),
            ("encode --style bypass a.pgm b.jph", "--style and the HT coder"),
            ("encode --block 128x128 a.pgm b.jph", "4096"),
            ("encode --precincts 100x100 a.pgm b.jph", "power"),
            ("encode --page all a.pgm -", "several files"),
            ("encode --shard 0/2 a.pgm b.jph", "needs --output-dir"),
            ("encode --shard auto --output-dir d a.pgm", "mpirun or srun"),
            ("encode --output-dir d", "at least one INPUT"),
            ("encode --output-dir d -", "standard input"),
            ("decode a.jph b.jp2", "writes png"),
            ("decode --compress lzw a.jph b.png", "--compress and .png"),
            ("transcode a.jp2 b.png", "writes jph"),
            ("transcode --coder classic a.jp2 b.jph", "--coder classic and .jph"),
            ("transform a.pgm b.tif", "npy or png"),
            ("info", "at least one file"),
            ("compare a.pgm", "two files"),
            ("run --", "needs a COMMAND"),
            ("run --device cuda:0 true", "--device takes"),
            ("devices a.pgm", "no files"),
        ):
            with self.subTest(line=line):
                self.refuses(cause, *line.split(), status=2)

    def test_wrong_values(self) -> None:
        wrong = {
            "encode": "quality=0 quality=101 quality=nan quality=9x step=0 levels=33 levels=-1 block=64 tile=0x0 "
            "size=0 bpp=-1 ratio=inf ratio=0.1 ratio=1:10 psnr=x layers=0 profile=web "
            "order=RLPC markers=sop, markers=sopeph mct=yes coder=mixed raw=4x4x1 raw=4x4x1,d32 raw=4x4x1,u8,le "
            "page=x device=gpu device=cuda: device=cuda:0, threads=0 max-memory=1Q max-pixels=0 shard=2/2 shard=1",
            "decode": "region=1,2,3 region=1,2,0,4 region=1,2,3,4,5 components=a layers=0 reduce=4294967297 "
            "compress=zip",
            "transform": "wavelet=haar",
        }
        for command, options in wrong.items():
            for option in options.split():
                with self.subTest(option=option):
                    name, value = option.split("=")
                    self.refuses(f"--{name} takes .*, not '{value}'", command, f"--{option}", "a", "b", status=2)

    def test_values_as_people_paste_them(self) -> None:
        self.cli(
            "encode", "--ratio", "10:1", "--markers", "sop , eph\r\n", self.put("a.pgm", pnm(noise(64, 64))), "a.jph"
        )
        self.assertEqual(self.info("a.jph")["markers"], ["sop", "eph"])
        self.assertLessEqual(len(self.get("a.jph")), 409)
        self.cli("decode", "--region", " 1, 2, 30, 4\r", "--output-dir", " b, c ", "a.jph")
        self.assertEqual(self.info(" b, c /a.tif")["width"], 30)
        self.refuses("not '1,2,3 0,4'", "decode", "--region", "1,2,3 0,4", "a.jph", "a.tif", status=2)

    def test_unreadable_inputs(self) -> None:
        self.put("folder/a.pgm", pnm(noise(4, 4)))
        self.refuses("missing.png: cannot open: No such file", "encode", "missing.png", "a.jph")
        self.refuses("folder: is a folder", "encode", "folder", "a.jph")
        self.refuses("is a Netpbm image, not JPEG 2000", "decode", "folder/a.pgm", "a.png")
        self.refuses("cannot write nowhere/a.jph: No such file", "encode", "folder/a.pgm", "nowhere/a.jph")
