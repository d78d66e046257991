"""Georeferencing and GDAL's tags, whole and in windows."""

import json
import re
from typing import Any

from harness import Case, needs
from pictures import EXTRA_SAMPLES, Page, box, noise, tiff, with_boxes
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
        self.assertIn("no-data samples at 65535", self.warnings("encode", "--quality", 90, "a.tif", "a.jph"))
        self.encode({**utm(AREA), MATRIX: [1.0, 2.0]})
        self.assertRegex(self.warnings("decode", *WINDOW, "a.jp2", "b.tif"), "georeferencing$")

    def test_gml_alone(self) -> None:
        self.encode({})
        plain = self.get("a.jp2")
        for code, origin, across, down, expected in (
            (32733, "300005 5000035", "10 0", "0 -10", [300160, 40, 0, 4999960, 0, -40]),
            (4326, "40.75 15.125", "0 0.25", "-0.5 0", [19, 1, 0, 37, 0, -2]),
            (4326, "40.75 15.125", "-0.5 0", "0 0.25", None),
            (31467, "5000035 3500005", "0 10", "-10 0", None),
        ):
            grid = (
                f'<gml:RectifiedGrid dimension="2"><gml:origin><gml:Point srsName="urn:ogc:def:crs:EPSG::{code}">'
                f"<gml:pos>{origin}</gml:pos></gml:Point></gml:origin><gml:offsetVector>{across}</gml:offsetVector>"
                f"<gml:offsetVector>{down}</gml:offsetVector></gml:RectifiedGrid>"
            )
            self.put("a.jp2", with_boxes(plain, box(b"asoc", box(b"lbl ", b"gml.data") + box(b"xml ", grid.encode()))))
            self.assertEqual("georeferencing" in self.warnings("decode", *WINDOW, "a.jp2", "b.tif"), not expected)
            found = self.info("b.tif")["metadata"]
            self.assertEqual(found, {"crs": f"EPSG:{code}", "geotransform": expected} if expected else {})

    def gdal(self, name: str) -> list[Any]:
        found = json.loads(self.peer("gdalinfo", "-json", name))
        return [found["stac"]["proj:epsg"], found["cornerCoordinates"], found["metadata"].get("RPC")]

    @needs("gdalinfo")
    def test_gdal_agrees(self) -> None:
        for tags in (SCENE, {**utm(POINT), **NORTH_UP}, {**utm(AREA), **ROTATED}):
            self.encode(tags)
            self.assertEqual(self.gdal("a.jp2"), self.gdal("a.tif"))
            self.decoded(*WINDOW)
            self.peer("gdal_translate", "-srcwin", 16, 8, 40, 32, "-outsize", 10, 8, "a.tif", "theirs.tif")
            self.assertEqual(self.gdal("b.tif")[:2], self.gdal("theirs.tif")[:2])

    @needs("gdalinfo")
    def test_what_gdal_writes(self) -> None:
        self.encode({**utm(AREA), **NORTH_UP})
        for options in ("-co GMLJP2=NO", "-co GeoJP2=NO", "-co GeoJP2=NO -a_srs EPSG:4326 -a_ullr 15 41 16 40"):
            self.peer("gdal_translate", "-of", "JP2OpenJPEG", *options.split(), "a.tif", "theirs.jp2")
            self.cli("decode", "theirs.jp2", "b.tif")
            self.assertEqual(self.gdal("b.tif"), self.gdal("theirs.jp2"))
