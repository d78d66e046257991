"""Time whole programs on the system's OpenJPEG and under `dwt-cli run`, as the least CPU time of several runs.

Usage: clients.py DWT-CLI [REGEX] [--runs N] [--threads N]

Needs Debian's gdal-bin, ghostscript, imagemagick, libgdcm-tools, libjxl-testdata, libopenjp2-tools, libvips-tools,
mupdf-tools, poppler-utils and python3-pil.
"""

import argparse
import os
import re
import resource
import shlex
import subprocess
import tempfile
from pathlib import Path

FLOWER = "/usr/share/libjxl-testdata/jxl/flower/flower.png"
WIDTH, HEIGHT = 4200, 2800
PILLOW = "/usr/bin/python3 -c 'import sys; from PIL import Image; p = Image.open(sys.argv[1]); p.load(); "
PILLOW += "[p.save(name) for name in sys.argv[2:]]'"
GDAL_WRITE = "gdal_translate -q -of JP2OpenJPEG"
LOSSLESS = "-co REVERSIBLE=YES -co QUALITY=100"

RECIPES = {
    "photo.ppm": f"vips embed {FLOWER} photo.ppm 0 0 {WIDTH} {HEIGHT} --extend mirror",
    "photo.tif": "gdal_translate -q photo.ppm photo.tif",
    "photo.dcm": "gdcmimg -i photo.ppm -o photo.dcm",
    "coded.dcm": "gdcmconv --j2k photo.dcm coded.dcm",
    "whole.jp2": "opj_compress -i photo.ppm -o whole.jp2",
    "lossy.jp2": "opj_compress -i photo.ppm -o lossy.jp2 -I -r 20",
    **{f"t{side}.jp2": f"opj_compress -i photo.ppm -o t{side}.jp2 -t {side},{side}" for side in (1024, 256, 64)},
}

CASES = {
    "GDAL reads one tile": "gdal_translate -q whole.jp2 out.tif",
    "GDAL reads tiles of 1024": "gdal_translate -q t1024.jp2 out.tif",
    "GDAL reads tiles of 256": "gdal_translate -q t256.jp2 out.tif",
    "GDAL reads tiles of 64": "gdal_translate -q -srcwin 1000 1000 1000 1000 t64.jp2 out.tif",
    "GDAL reads a window": "gdal_translate -q -srcwin 1900 900 700 500 whole.jp2 out.tif",
    "GDAL reads lossy": "gdal_translate -q lossy.jp2 out.tif",
    "GDAL writes": f"{GDAL_WRITE} {LOSSLESS} photo.tif out.jp2",
    "GDAL writes tiles of 64": f"{GDAL_WRITE} {LOSSLESS} -co BLOCKXSIZE=64 -co BLOCKYSIZE=64 photo.tif out.jp2",
    "GDAL writes lossy": f"{GDAL_WRITE} -co QUALITY=5 photo.tif out.jp2",
    "poppler": "pdftoppm -r 72 whole.pdf out",
    "MuPDF": "mutool draw -q -r 72 -o out.ppm whole.pdf",
    "Ghostscript": "gs -q -sDEVICE=ppmraw -r72 -o out.ppm whole.pdf",
    "Pillow reads": f"{PILLOW} whole.jp2",
    "Pillow reads tiles of 64": f"{PILLOW} t64.jp2",
    "Pillow reads lossy": f"{PILLOW} lossy.jp2",
    "Pillow writes": f"{PILLOW} photo.ppm out.jp2",
    "libvips reads one tile": "vips jp2kload whole.jp2 out.ppm",
    "libvips reads tiles of 64": "vips jp2kload t64.jp2 out.ppm",
    "libvips reads lossy": "vips jp2kload lossy.jp2 out.ppm",
    "libvips writes": "vips jp2ksave photo.ppm out.jp2 --lossless",
    "ImageMagick reads": "convert whole.jp2 out.ppm",
    "ImageMagick writes": "convert photo.ppm out.jp2",
    "GDCM reads": "gdcmconv --raw coded.dcm out.dcm",
    "GDCM writes": "gdcmconv --j2k photo.dcm out.dcm",
}


def page_of(coded: bytes) -> bytes:
    """A PDF that shows the picture at 72 pixels an inch."""
    drawing = b"%d 0 0 %d 0 0 cm /P Do" % (WIDTH, HEIGHT)
    objects = (
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Count 1/Kids[3 0 R]>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 %d %d]/Contents 4 0 R/Resources<</XObject<</P 5 0 R>>>>>>"
        % (WIDTH, HEIGHT),
        b"<</Length %d>>stream\n%b\nendstream" % (len(drawing), drawing),
        b"<</Subtype/Image/Width %d/Height %d/ColorSpace/DeviceRGB/BitsPerComponent 8/Filter/JPXDecode/Length %d>>"
        b"stream\n%b\nendstream" % (WIDTH, HEIGHT, len(coded), coded),
    )
    file, table = b"%PDF-1.5\n", b"xref\n0 6\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(file)
        file += b"%d 0 obj\n%b\nendobj\n" % (number, body)
    return file + table + b"trailer\n<</Size 6/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n" % len(file)


def cpu_seconds(words: list[str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(words, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def prepare(command: str) -> list[str]:
    """Makes the inputs that a command names, and returns its words."""
    words = shlex.split(command)
    for name in words:
        if name == "whole.pdf":
            prepare("whole.jp2")
            Path(name).write_bytes(page_of(Path("whole.jp2").read_bytes()))
        elif name in RECIPES:
            cpu_seconds(prepare(RECIPES.pop(name)))
    return words


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=lambda name: str(Path(name).resolve()))
    parser.add_argument("regex", nargs="?", default="")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--threads", default="1")
    options = parser.parse_args()
    for name in ("OPJ_NUM_THREADS", "GDAL_NUM_THREADS", "VIPS_CONCURRENCY", "OMP_NUM_THREADS"):
        os.environ[name] = options.threads
    print("| Job | OpenJPEG, s | libdwt, s | Times as fast |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, command in CASES.items():
            if re.search(options.regex, name):
                words = prepare(command)
                ours = [options.program, "run", "--", *words]
                runs = [(cpu_seconds(words), cpu_seconds(ours)) for _ in range(options.runs)]
                old, new = map(min, zip(*runs, strict=True))
                print(f"| {name} | {old:.2f} | {new:.2f} | {old / new:.2f} |", flush=True)


if __name__ == "__main__":
    main()
