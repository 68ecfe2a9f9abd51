"""Zones in each format that holds polygons, and the shapes of places."""

import gzip
import json
import zipfile

import geopandas
import numpy as np
import pytest
import shapely
from test_flows import exact, write_trips
from test_formats import features, put, run

FRAME = shapely.box(13.4, 52.5, 13.5, 52.6) - shapely.box(13.42, 52.52, 13.48, 52.58)
ZONES = {
    "frame": FRAME,
    "Süd, <b>": shapely.MultiPolygon(
        [
            shapely.box(13.43, 52.53, 13.47, 52.57),
            shapely.transform(FRAME, lambda xy: (xy - [0, 0.125]).round(7)),
        ]
    ),
    "007": shapely.Polygon([(13.5, 52.4), (13.6, 52.4), (13.5123457, 52.6)]),
}
SQUARE = "((0 0, 1 0, 1 1, 0 1, 0 0))"


@pytest.fixture
def zones(tmp_path):
    frame = geopandas.GeoDataFrame({"name": list(ZONES)}, geometry=list(ZONES.values()), crs=4326)
    (tmp_path / "zones.geojson").write_text(frame.to_json(drop_id=True))
    return frame


def released(trajveil):
    items = json.loads((trajveil.folder / "out/zones.geojson").read_text())["features"]
    return {item["properties"]["id"]: shapely.geometry.shape(item["geometry"]) for item in items}


def as_read(trajveil, *options):
    write_trips(trajveil, [(13.41, 52.51), (0.5, 0.5)], [(13.45, 52.55), (1.5, 0.5)])
    exact(trajveil, "--zones", *options)
    return released(trajveil)


def assert_are_the_zones(found):
    assert list(found) == list(ZONES)
    for name, shape in ZONES.items():
        assert found[name].normalize().equals_exact(shape.normalize(), 1e-7), name


def refusal(trajveil, name, *options):
    write_trips(trajveil, [(0.5, 0.5)], [(0.6, 0.5)])
    return trajveil("flows", "trips.csv", "-o", "none", "--zones", name, *options, code=1).stderr


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("z.geojson", "-f GeoJSON -t_srs EPSG:25833"),
        ("z.geojsonl", "-f GeoJSONSeq"),
        ("z.geojsons", "-f GeoJSONSeq -lco RS=YES"),
        ("z.kml", "-f KML"),
        ("z.kml", "-f LIBKML -dim XYZ"),
        ("z.kmz", "-f LIBKML"),
        ("z.csv", "-f CSV -lco GEOMETRY=AS_WKT"),
        ("z.csv", "-f CSV -lco GEOMETRY=AS_WKT -lco SEPARATOR=SEMICOLON -dim XYZM -nlt GEOMETRYCOLLECTION"),
    ],
)
def test_zones_as_gdal_writes_them(trajveil, tmp_path, zones, name, options):
    run("ogr2ogr", *options.split(), tmp_path / name, tmp_path / "zones.geojson")
    assert_are_the_zones(as_read(trajveil, name))


def with_srid(frame, srid):
    return shapely.set_srid(np.array(frame.to_crs(srid).geometry), srid)


SPELLINGS = {
    "hex": lambda frame: shapely.to_wkb(frame.geometry, hex=True),
    "big-endian ISO with heights": lambda frame: shapely.to_wkb(
        frame.force_3d(), hex=True, byte_order=0, flavor="iso"
    ),
    "PostGIS": lambda frame: shapely.to_wkb(with_srid(frame, 3857), hex=True, include_srid=True),
    "EWKT": lambda frame: ["SRID=25833;" + shape.wkt.lower() for shape in with_srid(frame, 25833)],
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_polygons_in_any_column_beside_their_centres(trajveil, tmp_path, zones, spelling):
    table = zones[["name"]].assign(lat=1, lon=2, point="POINT (2 1)", border=SPELLINGS[spelling](zones))
    table.to_csv(tmp_path / "z.csv")
    assert_are_the_zones(as_read(trajveil, "z.csv"))


def test_zones_as_geoparquet(trajveil, tmp_path, zones):
    zones.to_parquet(tmp_path / "z.parquet")
    assert_are_the_zones(as_read(trajveil, "z.parquet"))


@pytest.mark.parametrize("name", ["zones.geojson", "zones.csv", "zones.parquet"])
def test_packed_zones(trajveil, tmp_path, zones, name):
    zones.to_csv(tmp_path / "zones.csv")
    zones.to_parquet(tmp_path / "zones.parquet")
    put(tmp_path, name + ".gz", gzip.compress((tmp_path / name).read_bytes()))
    assert_are_the_zones(as_read(trajveil, name + ".gz"))
    with zipfile.ZipFile(tmp_path / "z.zip", "w") as archive:
        archive.writestr("about.json", '{"name": "districts"}')
        archive.writestr(f"__MACOSX/._{name}", "\0")
        archive.write(tmp_path / name, name.replace("geojson", "json"))
    assert_are_the_zones(as_read(trajveil, "z.zip"))
    with zipfile.ZipFile(tmp_path / "z.zip", "a") as archive:
        archive.write(tmp_path / name, "more/" + name)
    assert "are both lists" in refusal(trajveil, "z.zip")


def test_geojson_as_services_send_it(trajveil, tmp_path, zones):
    """With links, a label, hundreds of properties, and the system named last."""
    wide = zones.to_crs(3857).assign(**{f"field_{i}": 1 for i in range(90)}, code=list(ZONES), name="same")
    items = json.loads(wide.to_json())["features"]
    label = {"type": "Feature", "geometry": {"type": "Point", "coordinates": [1.5e6, 6.9e6]}}
    links = [{"href": "next", "id": "link"}]
    crs = {"type": "name", "properties": {"name": "EPSG:3857"}}
    put(tmp_path, "z", json.dumps({"links": links, "features": [label, *items], "more": links, "crs": crs}))
    assert_are_the_zones(as_read(trajveil, "z", "--zone-id", "code"))


@pytest.mark.parametrize("code", [4269, 27700])
def test_degrees_under_the_name_of_a_near_or_former_system(trajveil, tmp_path, zones, code):
    crs = {"type": "name", "properties": {"name": f"urn:ogc:def:crs:EPSG::{code}"}}
    put(tmp_path, "z.json", json.dumps({"crs": crs, **json.loads(zones.to_json(drop_id=True))}))
    assert_are_the_zones(as_read(trajveil, "z.json"))


def test_numbers_stay_numbers_and_text_stays_text(trajveil, tmp_path):
    shapes = [shapely.geometry.mapping(shapely.box(i, 0, i + 1, 1)) for i in range(5)]
    items = [
        {"type": "Feature", "id": name, "geometry": shape}
        for name, shape in zip([7, 7.0, "8", 2.5, 2**62], shapes, strict=True)
    ]
    put(tmp_path, "z.json", json.dumps({"features": items}))
    assert list(as_read(trajveil, "z.json")) == [7, "8", 2.5, 2**62]


def test_names_from_a_windows_file_stay_apart(trajveil, tmp_path):
    rows = f"id;wkt\nMüller;POLYGON {SQUARE}\nMöller;POLYGON {SQUARE.replace('1 ', '2 ')}\n"
    assert list(as_read(trajveil, put(tmp_path, "z.csv", rows.encode("cp1252")))) == ["Müller", "Möller"]
    assert "Müller,Möller,1" in (tmp_path / "out/flows.csv").read_text()


def test_options_for_the_points_reach_only_zones_that_need_them(trajveil, tmp_path, zones):
    options = ["--encoding", "windows-1252", "--crs", "EPSG:3857"]
    put(
        tmp_path,
        "trips.csv",
        "user,trip,time,x,y\na,1,1700000000,1493e3,6893e3\na,1,1700000900,1497e3,6900e3\n",
    )
    put(tmp_path, "z.geojson", zones.to_json(drop_id=True, ensure_ascii=False))
    zones.to_crs(3857).to_csv(tmp_path / "z.csv", encoding="cp1252")
    for name in ("z.geojson", "z.csv"):
        exact(trajveil, "--zones", name, *options)
        assert_are_the_zones(released(trajveil))


def test_kml_as_people_draw_it(trajveil, tmp_path):
    ring = "<LinearRing><coordinates>\n\t0, 0, 5  2 ,0\n2,2,0 0,2 0,0 </coordinates></LinearRing>"
    text = f"""<kml><Folder><name>Layer</name>
        <PhotoOverlay><Point><coordinates>9,9</coordinates></Point></PhotoOverlay>
        <Placemark><name>pin</name><Point><coordinates>1,1</coordinates></Point></Placemark>
        <Placemark><MultiGeometry><Point><coordinates>1,1</coordinates></Point>
          <Polygon><outerBoundaryIs>{ring}</outerBoundaryIs></Polygon></MultiGeometry><name>a</name>
          <ExtendedData><Data name="ward"><value>b</value></Data></ExtendedData></Placemark>
        </Folder></kml>"""
    put(tmp_path, "z.kml", text)
    assert as_read(trajveil, "z.kml")["a"].equals(shapely.box(0, 0, 2, 2))
    assert list(as_read(trajveil, "z.kml", "--zone-id", "ward")) == ["b"]
    assert "passed over 1 point" in exact(trajveil, "--zones", "z.kml").stderr


@pytest.mark.parametrize(
    ("geometry", "complaint"),
    [
        ("POLYGON ((0 0, 1 0, 1 1, 0 1, 0 0)", "damaged or cut short"),
        (f"POLYGON {SQUARE} x", "damaged or cut short"),
        (f"MULTIPOLYGON ({SQUARE}, ((), (0 0, 1 0, 1 1, 0 0)))", "damaged or cut short"),
        ("CURVEPOLYGON (CIRCULARSTRING (0 0, 1 1, 0 0))", "has curves"),
        pytest.param("GEOMETRYCOLLECTION (" * 100_000, "damaged", id="deep text"),
        pytest.param("010700000001000000" * 100_000, "damaged", id="deep binary"),
        ("010300000001000000FFFFFFFF00", "damaged or cut short"),
        ("LINESTRING (0 0, 1 0, 1 1, 0 0)", "it is no Polygon"),
        ("POLYGON EMPTY", "it is no Polygon"),
        ("", "it is no Polygon"),
        ("POLYGON ((0 0, 1 1, 1 0, 0 1, 0 0))", "Self-intersection"),
        ("POLYGON ((0 0, 551000 0, 0 4000000, 0 0))", "ogr2ogr -s_srs"),
        (f"SRID=3857;POLYGON {SQUARE}", "its SRID is 3857, but the rows before have 4326"),
    ],
)
def test_a_bad_polygon_is_named_by_its_line(trajveil, tmp_path, geometry, complaint):
    put(tmp_path, "z.csv", f'id,wkt\na,"SRID=4326;POLYGON {SQUARE}"\nb,"{geometry}"\n')
    said = refusal(trajveil, "z.csv")
    assert "z.csv, line 3" in said
    assert complaint in said


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("z.shp", "\0\0'\n", "ogr2ogr"),
        ("z.csv", "id,lat,lon\na,1,2\n", "it holds no polygons"),
        ("z.csv", "id,wkt\n", "0 rows"),
        ("z.csv", f'id,wkt\na,"SRID=1;POLYGON {SQUARE}"\n', "not known to PROJ: EPSG:1"),
        ("z.kml", "<kml><Placemark>", "cut short"),
    ],
)
def test_files_that_hold_no_zones(trajveil, tmp_path, name, content, complaint):
    assert complaint in refusal(trajveil, put(tmp_path, name, content))


@pytest.mark.parametrize("name", ["p.csv", "p.geojson"])
def test_places_follow_their_own_system_and_may_be_areas(tool, tmp_path, name):
    shapes = [shapely.Point(13.4, 52.5), shapely.LineString([(13.4, 52.5), (13.6, 52.5)])]
    frame = geopandas.GeoDataFrame({"name": ["a", "b"]}, geometry=shapes, crs=4326)
    frame[["name"]].assign(geom=SPELLINGS["PostGIS"](frame)).to_csv(tmp_path / "p.csv", index=False)
    put(tmp_path, "p.geojson", frame.to_crs(3857).to_json())
    lines = run(tool("list_places"), tmp_path / name).splitlines()
    assert [line.split("|", 1)[1] for line in lines] == ["a||525000000|134000000", "b||525000000|135000000"]


def test_a_place_with_no_position_is_skipped_and_one_may_span_the_antimeridian(tool, tmp_path):
    text = features(("Point", [None, None], {}), ("LineString", [[179, 1], [-177, 3]], {}))
    assert run(tool("list_places"), put(tmp_path, "p.geojson", text)) == "1|||20000000|-1790000000\n"
