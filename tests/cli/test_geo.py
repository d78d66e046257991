"""Georeferencing and GDAL's tags, whole and in windows."""

import json
import re
from typing import Any

from harness import Case, needs
from pictures import EXTRA_SAMPLES, PHOTOMETRIC, SUBFILE_TYPE, Page, Picture, box, noise, png, tiff, with_boxes
from tiff_tags import Shorts, Tags, read_tags

SCALE, TIEPOINTS, MATRIX, KEYS, GDAL_METADATA, NO_DATA, RPC = 33550, 33922, 34264, 34735, 42112, 42113, 50844
AREA, POINT = 1, 2
PICTURE = noise(64, 48, 4, 16)
WINDOW = ("--region", "13,8,40,32", "--reduce", 2)  # its first pixel is (16, 8)


def utm(raster: int) -> Tags:
    return {KEYS: Shorts([1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, raster, 3072, 0, 1, 32633])}


NORTH_UP = {SCALE: [10.0, 20.0, 0.0], TIEPOINTS: [2.0, 1.0, 0.0, 500020.0, 4599980.0, 0.0]}
ROTATED = {MATRIX: [8.0, 6.0, 0.0, 500000.0, 6.0, -8.0, 0.0, 4600000.0, *[0.0] * 7, 1.0]}
ITEMS = (
    '<GDALMetadata><Item name="SENSOR">MSI</Item><Item name="STATISTICS_MEAN" sample="1">7</Item>'
    '<Item name="SCALE" sample="1" role="scale">0.5</Item>'
    '<Item name="DESCRIPTION" sample="3" role="description">NIR</Item></GDALMetadata>'
)
SCENE = {
    **utm(AREA),
    **NORTH_UP,
    34737: "WGS 84|",
    GDAL_METADATA: ITEMS,
    NO_DATA: "65535",
    RPC: [0.0, 0.0, 23.5, 31.5, 41.0, 15.0, 0.0, 24.0, 32.0, *map(float, range(1, 84))],
}


class Geo(Case):
    def encode(self, tags: Tags, coded: str = "a.jp2") -> None:
        self.put("a.tif", tiff(Page(PICTURE, {EXTRA_SAMPLES: [0, 0, 0], **tags})))
        self.assertEqual(self.warnings("encode", "--verify", "a.tif", coded), "")

    def decoded(self, *options: object, coded: str = "a.jp2") -> Tags:
        self.assertEqual(self.warnings("decode", *options, coded, "b.tif"), "")
        return read_tags(self.get("b.tif"))

    def test_every_tag_comes_back(self) -> None:
        for coded in ("a.jph", "a.jp2"):
            self.encode(SCENE, coded)
            found = self.decoded(coded=coded)
            self.assertEqual({tag: found[tag] for tag in SCENE}, SCENE)
        found = self.info("a.jp2")["metadata"]
        self.assertEqual([found[key] for key in ("crs", "no_data", "rpc")], ["EPSG:32633", "65535", True])
        self.assertEqual(found["geotransform"], [500000, 10, 0, 4600000, 0, -20])

    def test_a_window_keeps_its_place(self) -> None:
        for tags, expected in (
            ({**utm(AREA), **NORTH_UP}, [500160, 40, 0, 4599840, 0, -80]),
            ({**utm(POINT), **NORTH_UP}, [500155, 40, 0, 4599850, 0, -80]),
            ({**utm(AREA), **ROTATED}, [500176, 32, 24, 4600032, 24, -32]),
            ({**utm(POINT), **ROTATED}, [500169, 32, 24, 4600033, 24, -32]),
        ):
            self.encode(tags)
            self.decoded(*WINDOW)
            self.assertEqual(self.info("b.tif")["metadata"]["geotransform"], expected)

    def test_control_points_and_rpc_follow_a_window(self) -> None:
        points = [0.0, 0.0, 0.0, 15.0, 41.0, 0.0, 64.0, 48.0, 0.0, 16.0, 40.0, 0.0]
        self.encode({**utm(AREA), TIEPOINTS: points, RPC: SCENE[RPC]})
        found = self.decoded(*WINDOW)
        self.assertEqual(found[TIEPOINTS], [-4, -2, 0, 15, 41, 0, 12, 10, 0, 16, 40, 0])
        self.assertEqual(found[RPC], [0, 0, 3.5, 3.5, 41, 15, 0, 6, 8, *SCENE[RPC][9:]])

    def test_what_is_said_of_a_band_follows_it(self) -> None:
        self.encode(SCENE)

        def items(*options: object) -> list[tuple[str, str]]:
            return re.findall(r'<Item name="(\w+)"(?: sample="(\d)")?', self.decoded(*options)[GDAL_METADATA])

        self.assertEqual(items("--components", "3,0,3"), [("SENSOR", ""), ("DESCRIPTION", "0"), ("DESCRIPTION", "2")])
        self.assertEqual(items(*WINDOW), [("SENSOR", ""), ("SCALE", "1"), ("DESCRIPTION", "3")])

    def test_losses_are_named(self) -> None:
        self.encode(SCENE)
        self.assertRegex(
            self.warnings("decode", "--components", "2,1,0", "a.jp2", "b.png"),
            r"not kept in the \.png: georeferencing, RPC coefficients, the no-data value, GDAL metadata$",
        )
        self.encode({**utm(AREA), MATRIX: [1.0, 2.0]})
        self.assertRegex(self.warnings("decode", *WINDOW, "a.jp2", "b.tif"), "georeferencing$")

    def test_gml_alone(self) -> None:
        self.encode({})
        plain = self.get("a.jp2")
        urn, short = "urn:ogc:def:crs:EPSG::", "EPSG:"
        for prefix, code, axes, origin, across, down, expected in (
            (urn, 32733, "x y", "300005 5000035", "10 0", "0 -10", [300160, 40, 0, 4999960, 0, -40]),
            (urn, 4326, "x y", "40.75 15.125", "0 0.25", "-0.5 0", [19, 1, 0, 37, 0, -2]),
            (urn, 4326, "x y", "40.75 15.125", "-0.5 0", "0 0.25", [17, 0, 1, 33, -2, 0]),
            (urn, 31467, "x y", "5000035 3500005", "0 10", "-10 0", [3500160, 40, 0, 4999960, 0, -40]),
            (urn, 31467, "Easting Northing", "3500005 5000035", "10 0", "0 -10", [3500160, 40, 0, 4999960, 0, -40]),
            (short, 25832, "x y", "300005,5000035", "10 0", "0 -10", [300160, 40, 0, 4999960, 0, -40]),
            (short, 4326, "x y", "40.75 15.125", "0 0.25", "-0.5 0", None),
            (urn, 32661, "x y", "5 5", "10 0", "0 -10", None),
            (urn, 99999, "x y", "5 5", "10 0", "0 -10", None),
        ):
            names = "".join(f"<axisName>{name}</axisName>" for name in axes.split())
            grid = (
                f"<!-- <g:pos>1 2</g:pos> --><g:RectifiedGrid\n>{names}<g:origin><g:Point srsName = '{prefix}{code}'>"
                f"<g:pos>\r\n{origin}</g:pos></g:Point></g:origin><g:offsetVector>{across}</g:offsetVector>"
                f"<g:offsetVector>{down}</g:offsetVector></g:RectifiedGrid>"
            )
            self.put("a.jp2", with_boxes(plain, box(b"asoc", box(b"lbl ", b"gml.data") + box(b"xml ", grid.encode()))))
            self.assertEqual("georeferencing" in self.warnings("decode", *WINDOW, "a.jp2", "b.tif"), not expected)
            found = self.info("b.tif")["metadata"]
            self.assertEqual(found, {"crs": f"EPSG:{code}", "geotransform": expected} if expected else {})

    def test_gdals_own_box(self) -> None:
        items = '<GDALMetadata><Item name="A&amp;B" domain="D">x &amp;amp; &amp;lt;y</Item></GDALMetadata>'
        self.encode({GDAL_METADATA: items})
        document = b'<Metadata domain="D"><MDI key="A&amp;B">x &amp; &lt;y</MDI></Metadata>'
        document = b"<GDALMultiDomainMetadata>" + document + b"</GDALMultiDomainMetadata>"
        self.assertIn(box(b"xml ", document), self.get("a.jp2"))
        self.assertEqual(self.decoded()[GDAL_METADATA], items)
        self.encode({})
        self.put("a.jp2", with_boxes(self.get("a.jp2"), box(b"xml ", document + b"\0")))
        self.assertEqual(re.sub(r"\n *", "", self.decoded()[GDAL_METADATA]), items)

    def test_what_lies_beside_the_input_reaches_the_output(self) -> None:
        placed = [500000, 8, 6, 4600000, 6, -8]
        aux = b'<PAMDataset><SRS>PROJCS["x",UNIT["m",1,AUTHORITY["EPSG","9001"]],AUTHORITY["EPSG","25832"]]</SRS>'
        aux += b'<PAMRasterBand band="1"><NoDataValue>7.0E+00</NoDataValue><Scale>0.25</Scale></PAMRasterBand>'
        for name, content, world in (("a.tif", tiff(Page(noise(9, 9))), "a.TFW"), ("b.png", png(noise(9, 9)), "b.wld")):
            self.put(world, b"\xef\xbb\xbf8,0\r\n6\r\n6\r\n-8\r\n500007\r\n4599999\r\n\r\n")
            self.put(f"{name}.aux.xml", aux + b"</PAMDataset>")
            steps = (("encode", "c.j2k"), ("transcode", "d.jhc"), ("decode", "e.png"), ("encode", "f.jph"))
            source = self.put(name, content)
            for command, output in (*steps[:2], ("transcode", "g.jph")):
                self.assertEqual(self.warnings(command, "--verify", source, output), "")
                source = output
            source = "d.jhc"
            for command, output in steps[2:]:
                self.assertEqual(self.warnings(command, source, output), "")
                source = output
            for coded in ("f.jph", "g.jph"):
                self.assertIn(
                    '<Item name="SCALE" sample="0" role="scale">0.25<', self.decoded(coded=coded)[GDAL_METADATA]
                )
                found = self.info("b.tif")["metadata"]
                self.assertEqual(
                    [found[key] for key in ("geotransform", "crs", "no_data")], [placed, "EPSG:25832", "7"]
                )
            (self.folder / world).write_bytes(b"1\n0\n0\n")
            self.refuses(f"cannot use {world}.*--strip", "encode", name, "h.jph")
            self.cli("encode", "--strip", name, "c.jph")
            self.assertEqual(self.info("c.jph")["metadata"], {})

    def test_a_mask_becomes_the_last_component(self) -> None:
        valid = noise(20, 12, bits=1, seed=5)
        mask = Page(valid, {SUBFILE_TYPE: [4], PHOTOMETRIC: [4]})
        for picture in (noise(20, 12, 3), noise(20, 12, 1, 16, True), noise(20, 12, 5, 12)):
            count, lowest = picture.components, -(1 << picture.bits - 1) if picture.signed else 0
            self.put("a.tif", tiff(Page(picture, tiled=True), mask))
            self.put("b.tif.msk", tiff(Page(valid)))
            for name in ("a.tif", self.put("b.tif", tiff(Page(picture)))):
                self.assertEqual(self.warnings("encode", "--verify", name, "a.jp2"), "")
                self.assertEqual(self.warnings("decode", "a.jp2", "c.tif"), "")
                found = self.samples_of("c.tif")
                self.assertEqual([found.plane(c) for c in range(count)], [picture.plane(c) for c in range(count)])
                self.assertEqual(
                    found.plane(count).samples, tuple(lowest + v * ((1 << picture.bits) - 1) for v in valid.samples)
                )
                self.assertEqual(read_tags(self.get("c.tif"))[EXTRA_SAMPLES][-1], 2)

    def heights(self, value: int, void: bool) -> Picture:
        """From 1 up, with steps that ring."""
        samples = (
            value if void and x < 20 and y < 30 else 1 + 200 * (x % 17 > 8) for y in range(48) for x in range(64)
        )
        picture = Picture(64, 48, 1, 16, value < 0, tuple(samples))
        self.put("a.tif", tiff(Page(picture, {NO_DATA: str(value)})))
        return picture

    def test_no_data_is_never_blended(self) -> None:
        picture = self.heights(-9999, void=True)
        for words in (("--quality", 90), ("--size", 480), ("--psnr", 40), ("--quality", 90, "--strip")):
            for name in ("b.jph", "b.j2k"):
                self.refuses("no-data value -9999.*--no-data blend", "encode", *words, "a.tif", name)
        self.cli("encode", "--size", "1M", "a.tif", "b.jph")
        self.assertEqual(self.components("b.jph"), picture)
        self.cli("encode", "--layers", 4, "a.tif", "a.jp2")
        self.refuses("--no-data blend", "decode", "--layers", 2, "a.jp2", "b.tif")
        expected = tuple(value for row in picture.rows()[8:40:4] for value in row[16:53:4])
        self.put("foreign.jp2", self.get("a.jp2").replace(b"libdwt no-data", b"something else"))
        for name in ("a.jp2", "foreign.jp2"):
            self.assertEqual(self.shown(name, *WINDOW).samples, expected)
            self.assertEqual(self.components(name, "--strip", *WINDOW).samples, expected)
            self.assertNotEqual(self.shown(name, "--no-data", "blend", *WINDOW).samples, expected)

    def test_no_data_is_never_invented(self) -> None:
        self.heights(0, void=False)
        self.cli("encode", "--quality", 20, "--verify", "a.tif", "lossy.jph")
        self.cli("encode", "a.tif", "exact.jph")
        for words in (("lossy.jph",), ("exact.jph", "--reduce", 1)):
            blended = self.shown(*words, "--no-data", "blend").samples
            self.assertIn(0, blended)
            self.assertEqual(self.shown(*words).samples, tuple(max(value, 1) for value in blended))

    def gdal(self, name: str) -> list[Any]:
        found = json.loads(self.peer("gdalinfo", "-json", name))
        return [found["stac"]["proj:epsg"], found["cornerCoordinates"], found["metadata"].get("RPC")]

    @needs("gdalinfo")
    def test_gdal_agrees(self) -> None:
        for tags in (SCENE, {**utm(POINT), **NORTH_UP}, {**utm(AREA), **ROTATED}, {**utm(POINT), **ROTATED}):
            self.encode(tags)
            self.assertEqual(self.gdal("a.jp2"), self.gdal("a.tif"))
            self.decoded(*WINDOW)
            self.peer("gdal_translate", "-srcwin", 16, 8, 40, 32, "-outsize", 10, 8, "a.tif", "theirs.tif")
            self.assertEqual(self.gdal("b.tif")[:2], self.gdal("theirs.tif")[:2])

    @needs("gdalinfo")
    def test_what_gdal_writes(self) -> None:
        self.encode({**utm(AREA), **NORTH_UP})
        systems = [f"-co GeoJP2=NO -a_srs EPSG:{code} -a_ullr 15 41 16 40" for code in (4326, 3035, 2193, 27700)]
        for options in ("-co GMLJP2=NO", "-co GeoJP2=NO", "-co GeoJP2=NO -co GMLJP2V2_DEF=YES", *systems):
            self.peer("gdal_translate", "-of", "JP2OpenJPEG", *options.split(), "a.tif", "theirs.jp2")
            self.cli("decode", "theirs.jp2", "b.tif")
            self.assertEqual(self.gdal("b.tif"), self.gdal("theirs.jp2"))
