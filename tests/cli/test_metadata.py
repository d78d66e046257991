"""Metadata between PNG or TIFF and JP2 or JPH; what cannot be kept is named."""

import json
import random
import struct
import zlib
from fractions import Fraction

from harness import Case, needs
from pictures import (
    COLOUR_MAP,
    PHOTOMETRIC,
    Page,
    box,
    icc_profile,
    noise,
    png,
    png_chunk,
    png_chunks,
    tiff,
    with_boxes,
    with_palette,
)
from tiff_tags import EXIF, GPS, INTEROPERABILITY, Shorts, Tags, read_tags, tiff_directory

ORIENTATION, X_RESOLUTION, Y_RESOLUTION, UNIT, ARTIST, XMP, IPTC, PROFILE = 274, 282, 283, 296, 315, 700, 33723, 34675
PACKET = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    b'<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" dc:identifier="MS 408"/></rdf:RDF></x:xmpmeta>'
)
MASTER: Tags = {
    269: "Herbal",
    270: 'Folio 1 "recto"\n<ink>',
    271: "Sc\udce4nner",  # Latin-1
    ORIENTATION: Shorts([6]),
    X_RESOLUTION: [Fraction(400)],
    Y_RESOLUTION: [Fraction(300)],
    UNIT: Shorts([2]),
    306: "2020:01:02 03:04:05",
    ARTIST: "Zoë Ångström",
    XMP: PACKET,
    33432: "Public domain",
    IPTC: b"\x1c\x02\x05\x00\x07Voynich",
    PROFILE: icc_profile(),
    EXIF: {33434: [Fraction(1, 125)], 36864: b"0230", INTEROPERABILITY: {1: "R98"}},
    GPS: {1: "N", 2: [Fraction(41), Fraction(18), Fraction(81, 2)]},
    65000: [1.5, -2.5],
}
PICTURE = noise(20, 12, 3)


class MetadataCase(Case):
    def master(self, tags: Tags = MASTER, order: str = "<") -> str:
        return self.put("master.tif", tiff(Page(PICTURE, tags), order=order))

    def tags(self, name: str, wanted: Tags) -> Tags:
        found = read_tags(self.get(name))
        return {tag: found.get(tag) for tag in wanted}

    def convert(self, *names: str) -> str:
        """From each file to the next. Gives the warnings."""
        return "".join(
            self.warnings("encode" if output.endswith((".jph", ".jp2")) else "decode", source, output)
            for source, output in zip(names, names[1:], strict=False)
        )


class Tiff(MetadataCase):
    def test_everything_comes_back(self) -> None:
        for order, coded in (("<", "a.jph"), (">", "a.jp2")):
            self.assertEqual(self.warnings("encode", "--verify", self.master(order=order), coded), "")
            for compression in ("none", "lzw"):
                self.assertEqual(self.warnings("decode", "--compress", compression, coded, "b.tif"), "")
                self.assertEqual(self.tags("b.tif", MASTER), MASTER)
                self.assertEqual(self.read_back("b.tif"), PICTURE)
        self.assertEqual(self.cli("decode", "--compress=lzw", "a.jp2", "-").stdout, self.get("b.tif"))

    def test_through_a_second_encoding_and_a_png(self) -> None:
        self.assertEqual(self.convert(self.master(), "a.jp2", "a.jph", "a.png", "b.jph", "b.tif"), "")
        self.assertEqual(self.tags("b.tif", MASTER), MASTER)

    def test_each_page_has_its_own(self) -> None:
        self.put("a.tif", tiff(Page(PICTURE, {ARTIST: "first"}), Page(PICTURE, {33432: "second"})))
        self.cli("encode", "--page", "all", "a.tif", "a.jph")
        found = [self.info(f"a_{page}.jph")["metadata"] for page in range(2)]
        self.assertEqual(found, [{"artist": "first"}, {"copyright": "second"}])

    def test_resolution_in_any_unit(self) -> None:
        for x, y, unit in ((Fraction(1199, 2), 72, 2), (Fraction(15748, 100), 40, 3), (1, 2, 1), (0, 0, 2)):
            tags = {X_RESOLUTION: [Fraction(x)], Y_RESOLUTION: [Fraction(y)], UNIT: Shorts([unit])}
            self.convert(self.master(tags), "a.jp2", "b.tif")
            self.assertEqual(self.tags("b.tif", tags), tags)

    def test_reduction_divides_the_resolution(self) -> None:
        self.convert(self.master(), "a.jph")
        self.cli("decode", "--reduce", 3, "a.jph", "b.tif")
        expected = {**MASTER, X_RESOLUTION: [50], Y_RESOLUTION: [Fraction(75, 2)]}
        self.assertEqual(self.tags("b.tif", MASTER), expected)

    def test_profiles_that_plain_jp2_cannot_state(self) -> None:
        for picture, tags in (
            (PICTURE, {PROFILE: icc_profile(tables=True)}),
            (noise(9, 9, 4), {PHOTOMETRIC: [5], PROFILE: icc_profile(b"CMYK", tables=True)}),
            (noise(9, 9), {PROFILE: icc_profile()}),
            (PICTURE, {PROFILE: icc_profile(b"GRAY")}),
            (PICTURE, {PROFILE: b"junk"}),
        ):
            with self.subTest(profile=tags[PROFILE][16:20], components=picture.components):
                self.put("a.tif", tiff(Page(picture, tags)))
                self.assertIn("JPX", self.warnings("encode", "--verify", "a.tif", "a.jp2"))
                self.assertEqual(self.info("a.jp2")["container"], "jpx")
                self.convert("a.jp2", "b.tif")
                self.assertEqual(self.tags("b.tif", tags), tags)
                self.assertEqual(self.info("b.tif")["colour"], self.info("a.tif")["colour"])

    def test_a_size_target_counts_the_metadata(self) -> None:
        self.cli("encode", "--size", 2000, self.master(), "a.jph")
        self.assertLessEqual(len(self.get("a.jph")), 2000)
        self.refuses("--strip", "encode", "--size", 700, "master.tif", "b.jph")
        self.cli("encode", "--strip", "--size", 700, "master.tif", "b.jph")

    def test_info(self) -> None:
        self.convert(self.master(), "a.jph")
        found = self.info("a.jph")["metadata"]
        self.assertEqual(found, self.info("master.tif")["metadata"])
        keys = ("icc_profile_bytes", "xmp_bytes", "dpi", "orientation", "description", "make", "gps_tags", "other_tags")
        self.assertEqual(
            [found[key] for key in keys],
            [len(icc_profile()), len(PACKET), [400, 300], 6, MASTER[270], MASTER[271], 2, 1],
        )
        self.assertRegex(self.cli("info", "a.jph").stdout.decode(), r"description +Folio 1 .recto.\\x0a<ink>\n")


class Png(MetadataCase):
    def test_what_png_has_chunks_for(self) -> None:
        self.convert(self.master(), "a.jph", "a.png")
        chunks = png_chunks(self.get("a.png"))
        self.assertEqual(zlib.decompress(dict(chunks)[b"iCCP"].split(b"\0", 2)[2]), icc_profile())
        self.assertIn((b"pHYs", struct.pack(">IIB", 15748, 11811, 1)), chunks)
        self.assertIn((b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + PACKET), chunks)
        self.assertIn((b"iTXt", b"Author\0\0\0\0\0" + MASTER[ARTIST].encode()), chunks)
        self.assertIn((b"tEXt", b"Copyright\0Public domain"), chunks)
        self.assertEqual(read_tags(dict(chunks)[b"eXIf"])[ORIENTATION], [6])

    def test_its_own_chunks_come_back(self) -> None:
        own = [
            (b"gAMA", struct.pack(">I", 45455)),
            (b"pHYs", struct.pack(">IIB", 1234, 4321, 1)),
            (b"sBIT", b"\5\6\5"),
            (b"tEXt", b"Comment\0caf\xe9"),
            (b"iTXt", b"Title\0\0\0fi\0Otsikko\0Yrttikirja"),
            (b"prVt", b""),
        ]
        late = (b"zTXt", b"Notes\0\0" + zlib.compress(b"after the samples"))
        content = png(PICTURE, b"".join(png_chunk(*chunk) for chunk in own))
        self.put("a.png", content[:-12] + png_chunk(*late) + content[-12:])
        self.assertEqual(self.convert("a.png", "a.jp2", "b.png"), "")
        self.assertCountEqual(png_chunks(self.get("b.png")), [*own, late])
        self.assertIn({"name": "PNG text 'Comment'", "text": "café"}, self.info("a.jp2")["metadata"]["others"])
        lost = self.convert("a.jp2", "b.tif")
        for name in ("gAMA", "'Comment'", "'Title'", "'Notes'", "prVt"):
            self.assertIn(name, lost)

    def test_text_and_profile_become_tags(self) -> None:
        chunks = png_chunk(b"iCCP", b"name\0\0" + zlib.compress(icc_profile()))
        chunks += png_chunk(b"zTXt", b"Author\0\0" + zlib.compress(b"Zo\xeb" * 9999))
        chunks += png_chunk(b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(PACKET))
        chunks += png_chunk(b"pHYs", struct.pack(">IIB", 15748, 15748, 1))
        self.assertEqual(self.convert(self.put("a.png", png(PICTURE, chunks)), "a.jph", "b.tif"), "")
        expected = {PROFILE: icc_profile(), ARTIST: "Zoë" * 9999, XMP: PACKET, X_RESOLUTION: [400]}
        self.assertEqual(self.tags("b.tif", expected), expected)
        self.assertRegex(self.cli("info", "a.png").stdout.decode(), r"artist +(Zoë){50}\.\.\. \(39996 bytes")

    def test_exif_as_a_chunk_and_as_gimp_writes_it(self) -> None:
        exif = b"MM\0*\0\0\0\x08" + tiff_directory({ORIENTATION: Shorts([8]), 272: "Pixel"}, 8, ">")
        text = f"\nexif\n{len(exif) + 6:8}\n457869660000\n{exif.hex()}\n".encode()
        for chunk in (png_chunk(b"eXIf", exif), png_chunk(b"zTXt", b"Raw profile type exif\0\0" + zlib.compress(text))):
            self.convert(self.put("a.png", png(PICTURE, chunk)), "a.jph")
            self.assertEqual(self.info("a.jph")["metadata"], {"orientation": 8, "model": "Pixel"})


class Losses(MetadataCase):
    def test_formats_without_metadata(self) -> None:
        self.convert(self.master(), "a.jph")
        names = "the ICC profile, the resolution, the orientation, XMP, IPTC, descriptive tags, Exif, GPS tags$"
        for command, source, extensions in (("encode", "master.tif", "j2k jhc"), ("decode", "a.jph", "ppm pgx raw")):
            for extension in extensions.split():
                self.assertRegex(self.warnings(command, source, f"b.{extension}"), rf"^[^\n]*\.{extension}: {names}")
                self.assertEqual(self.warnings(command, "--strip", source, f"b.{extension}"), "")

    def test_a_bare_codestream_does_not_say_what_its_components_are(self) -> None:
        self.put("a.png", png(noise(9, 9, 4)))
        for name in ("a.png", self.master({PHOTOMETRIC: [8]})):
            self.assertRegex(self.warnings("encode", name, "a.j2k"), "which components are alpha, CMYK or Lab$")

    def test_strip(self) -> None:
        self.cli("encode", "--strip", self.master(), "stripped.jph")
        self.convert("master.tif", "a.jph")
        for name in ("b.tif", "b.png"):
            self.cli("decode", "--strip", "a.jph", name)
        self.assertEqual([self.info(name)["metadata"] for name in ("stripped.jph", "b.tif", "b.png")], [{}] * 3)

    def test_a_profile_does_not_follow_other_components(self) -> None:
        self.convert(self.master(), "a.jph")
        for components in ("1", "2,1,0"):
            self.assertRegex(self.warnings("decode", "--components", components, "a.jph", "b.tif"), "the ICC profile$")
            self.assertNotIn(PROFILE, read_tags(self.get("b.tif")))
        self.assertEqual(self.warnings("decode", "--components", "0,1,2", "a.jph", "b.tif"), "")

    def test_palette_indices(self) -> None:
        indices, colours = noise(9, 9, 1, 2), [(0, 0, 0), (255, 0, 9), (1, 2, 3), (7, 200, 90)]
        colour_map = [257 * colour[c] for c in range(3) for colour in colours]
        self.put("a.tif", tiff(Page(indices, {PHOTOMETRIC: [3], COLOUR_MAP: colour_map, 42113: "0"})))
        self.assertEqual(self.convert("a.tif", "a.jph"), "")
        self.assertIn("the no-data value, the palette's indices", self.warnings("encode", "a.tif", "a.jhc"))
        self.put("a.png", png(indices, png_chunk(b"PLTE", b"".join(map(bytes, colours))), indexed=True))
        self.assertIn("the palette's indices", self.warnings("encode", "--quality", 90, "a.png", "a.jph"))
        self.cli("encode", indices.raw_option(), self.put("a.raw", indices.raw()), "grey.jp2")
        self.put("a.jp2", with_palette(self.get("grey.jp2"), colours))
        for name in ("b.tif", "b.png"):
            self.assertIn("the palette's indices", self.convert("a.jp2", name))
            self.assertEqual(self.read_back(name).samples, tuple(v for i in indices.samples for v in colours[i]))
        self.assertEqual(self.convert("a.jp2", "b.pgx"), "")

    def test_layers_stay_in_their_byte_order_and_out_of_a_window(self) -> None:
        for order, signature in (("<", b"MIB8"), (">", b"8BIM")):
            layers = b"Adobe Photoshop Document Data Block\0" + signature + bytes(range(200))
            picture = noise(20, 12, 3, 16)
            self.put("a.tif", tiff(Page(picture, {**MASTER, 37724: layers}), order=order))
            self.assertEqual(self.convert("a.tif", "a.jph") + self.convert("a.jph", "b.tif"), "")
            found = read_tags(self.get("b.tif"))
            self.assertEqual((self.get("b.tif")[:2], found[37724]), (self.get("a.tif")[:2], layers))
            self.assertEqual({tag: found[tag] for tag in MASTER}, MASTER)
            self.assertEqual(self.samples_of("b.tif"), picture)
            self.assertIn("Photoshop's layers", self.warnings("decode", "--region", "0,0,4,4", "a.jph", "b.tif"))
            self.assertNotIn(layers, self.get("b.tif"))

    def test_other_programs_boxes(self) -> None:
        boxes = box(b"xml ", b"<mets/>") + box(b"asoc", box(b"lbl ", b"gml.data"))
        self.convert(self.master({}), "a.jp2")
        self.put("a.jp2", with_boxes(self.get("a.jp2"), boxes))
        self.assertEqual(self.convert("a.jp2", "b.jph"), "")
        self.assertIn(boxes, self.get("b.jph"))
        self.assertRegex(self.convert("a.jp2", "b.tif"), "georeferencing, the GMLJP2 box, the 'xml ' box")

    def test_damaged_metadata_spares_the_picture(self) -> None:
        entry = struct.pack("<HHI", XMP, 7, len(PACKET))
        self.put("a.tif", self.get(self.master()).replace(entry, entry[:4] + struct.pack("<I", 1 << 30)))
        self.put("a.png", png(PICTURE, png_chunk(b"iCCP", b"name\0\0not deflated")))
        for name in ("a.tif", "a.png"):
            self.assertRegex(self.convert(name, "a.jph"), "metadata that is damaged$")
            self.assertEqual(self.components("a.jph"), PICTURE)

    def test_any_damage_to_the_exif_box_still_gives_a_sound_file(self) -> None:
        self.convert(self.master(), "a.jph")
        content, generator = self.get("a.jph"), random.Random(1)
        start = content.index(b"JpgTiffExif->JP2") + 16
        for number in range(200):
            damaged = bytearray(content)
            for _ in range(4):
                damaged[start + generator.randrange(400)] = generator.choice(
                    (0, 1, 2, 12, 255, generator.randrange(256))
                )
            self.put(f"damaged/{number}.jph", damaged)
        for extension in ("tif", "png"):
            self.cli("decode", "--format", extension, "--output-dir", extension, "damaged")
            self.cli("encode", "--strip", "--output-dir", f"{extension}-again", extension)


class OtherReaders(MetadataCase):
    @needs("exiftool")
    def test_exiftool(self) -> None:
        self.convert(self.master(), "a.jp2", "b.png")
        self.convert("a.jp2", "b.tif")
        expected = {
            "ProfileClass": "scnr",
            "Identifier": "MS 408",
            "Artist": MASTER[ARTIST],
            "Orientation": 6,
            "ObjectName": "Voynich",
            "ExposureTime": 0.008,
        }
        for found in json.loads(self.peer("exiftool", "-json", "-n", "a.jp2", "b.png", "b.tif")):
            self.assertEqual({key: found.get(key) for key in expected}, expected, found["SourceFile"])

    @needs("jpylyzer")
    def test_jpylyzer_under_each_profile(self) -> None:
        self.master({**MASTER, 42113: "0"})
        for extension, profiles in (("jph", ["iiif"]), ("jp2", ["iiif", "archive"])):
            self.cli("encode", "master.tif", f"default.{extension}")
            for profile in profiles:
                self.cli("encode", "--profile", profile, "master.tif", f"{profile}.{extension}")
            self.cli("transcode", "default.jph", f"transcoded.{extension}")
            names = [f"{name}.{extension}" for name in ("default", "transcoded", *profiles)]
            report = self.peer("jpylyzer", "--format", extension, *names)
            self.assertEqual(report.count(">True</isValid>"), len(names), report)
            self.assertEqual(report.count("<hRescInPixelsPerInch>400.0<"), len(names))
