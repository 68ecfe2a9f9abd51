"""The frame and the widgets that all reports share, in Chromium."""

import json
import subprocess

import numpy as np
import pytest

RECEIPT = {
    "notice": "This release is differentially private, and fit for open release.",
    "personal_data": False,
    "mechanism": "publish",
    "version": "1.2.3",
    "unit": "person",
    "guarantee": {
        "text": "About as likely without any one person.",
        "epsilon": 1,
        "delta": 1e-8,
        "spending": [
            {"converted": "the rest of the budget, to zCDP", "epsilon": 0.9, "delta": 1e-8, "rho": 0.0138},
            {"measured": "moves", "noise": "discrete Gaussian", "rho": 0.0125, "delta": 0},
        ],
    },
    "not_protected": ["What many people have in common."],
    "settings": {"region": [-122.52, 37.6, -122.35, 37.82], "cell_m": 250},
    "results": {"reading": "A count is a number of people.", "routes": 12},
    "files": ["routes.csv", "report.html"],
}
LINES = [[[50 + i / 1000, 0], [50 + i / 1000, 0.05]] for i in range(25)]
PAINTED = """() => {
    const canvas = document.querySelector('.map canvas');
    const pixels = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data;
    return pixels.filter((value, i) => i % 4 == 3 && value).length;
}"""


@pytest.fixture
def gallery(tool, tmp_path, open_page):
    def render(lines=LINES, names=("Ann", "Bo"), receipt=RECEIPT):
        given = {"lines": lines, "names": names} | ({"receipt": receipt} if receipt else {})
        made = subprocess.run(
            tool("render_gallery"), input=json.dumps(given).encode(), capture_output=True, check=True
        )
        (tmp_path / "report.html").write_bytes(made.stdout)
        return open_page(tmp_path / "report.html")

    return render


def scale_metres(page):
    number, unit = page.inner_text(".leaflet-control-scale-line").split()
    return float(number) * {"m": 1, "km": 1000}[unit]


def point_at_middle_of_map(page):
    page.locator(".map").hover()


def test_the_notice_comes_first_and_the_receipt_is_shown(gallery):
    page = gallery()
    page.click("summary")
    text = page.inner_text("body")
    assert text.startswith(RECEIPT["notice"])
    for part in [
        "without any one person",
        "1e-8",
        "have in common",
        "number of people",
        "-122.52, 37.6",
        "rho 0.0125",
    ]:
        assert part in text


def test_personal_data_and_pages_without_a_receipt_look_private(gallery):
    assert gallery().get_attribute("#notice", "class") == "open"
    assert gallery(receipt=RECEIPT | {"personal_data": True}).get_attribute("#notice", "class") == "private"
    page = gallery(receipt=None)
    assert page.get_attribute("#notice", "class") == "private"
    assert page.inner_text("body").startswith("Private.")


def test_text_stays_text(gallery, tmp_path):
    name = "</script><!--<script><b id=bold>&amp;\u2028\u2029 \u2013 \\ %s \"Zoë'"
    page = gallery(names=[name], receipt=RECEIPT | {"settings": {name: name}})
    point_at_middle_of_map(page)
    assert page.locator("#bold").count() == 0
    for place in [".figure:last-child strong", ".tip", "section:has(h2:text-is('Table')) td"]:
        assert page.locator(place).first.text_content() == name
    assert not set("\u2028\u2029") & set((tmp_path / "report.html").read_text())


def test_the_policy_lets_no_other_script_run(gallery):
    page = gallery()
    assert "default-src 'none'" in page.get_attribute("meta[http-equiv=Content-Security-Policy]", "content")
    page.evaluate("document.body.append(tv.el('script', null, 'window.ran = true'))")
    assert page.evaluate("window.ran") is None


def test_leaflet_keeps_its_licence(gallery):
    html = gallery().content()
    assert "Vladimir Agafonkin" in html and "Redistribution and use" in html


def test_the_street_map_is_fetched_only_when_asked_for(gallery):
    page = gallery()
    toggle = page.get_by_label("tells a third party")
    assert not toggle.is_checked() and not page.requested
    toggle.check()
    page.get_by_text("could not be loaded").wait_for()
    toggle.uncheck()
    assert page.locator(".leaflet-tile").count() == 0
    page.close()
    assert {url.split("/")[2] for url in page.requested} == {"tile.openstreetmap.org"}
    page.requested.clear()


def test_paths_come_back_to_the_metre(gallery):
    line = [[-90, -180], [90, 180], [0, 0], [-0.000014, 0.000016], [37.774929, -122.419416]]
    page = gallery([line, []])
    decoded = page.evaluate("JSON.parse(document.getElementById('data').textContent).paths.map(tv.decode)")
    assert np.abs(np.array(decoded[0]) - line).max() <= 5e-6 and decoded[1] == []


def test_the_antimeridian_is_a_place_like_any_other(gallery):
    def around(lon):
        west, east = ((lon + side + 180) % 360 - 180 for side in (-0.02, 0.02))
        return gallery(
            [[[10, west], [10.01, east]], [[10.02, east], [10.01, west]], [[10, east], [10.02, east]]]
        )

    usual, far = around(20), around(180)
    assert scale_metres(far) == scale_metres(usual) <= 1000
    assert far.evaluate(PAINTED) == pytest.approx(usual.evaluate(PAINTED), rel=0.05)
    assert far.evaluate(PAINTED) > 1000


def test_tens_of_thousands_of_lines_are_drawn(gallery):
    rng = np.random.default_rng(1)
    lines = rng.uniform(0, 0.1, (30000, 1, 2)) + rng.normal(0, 0.001, (30000, 4, 2))
    assert gallery(lines.round(5).tolist()).evaluate(PAINTED) > 200000


def test_the_slider_moves_and_plays(gallery):
    page = gallery()
    everything = page.evaluate(PAINTED)
    page.locator(".slider input").fill("1")
    assert page.inner_text(".slider output") == "Half"
    assert page.evaluate(PAINTED) == pytest.approx(everything * 13 / 25, rel=0.15)
    page.get_by_role("button", name="Play").click()
    page.locator(".slider output", has_text="A third").wait_for()
    page.get_by_role("button", name="Pause").click()


def test_the_table_sorts_pages_and_selects(gallery):
    page = gallery()
    table = page.locator("section:has(h2:text-is('Table'))")
    first_count = table.locator("td.numeric").first
    assert first_count.inner_text() == "25 24 to 26"
    table.get_by_role("button", name="Count").click()
    for _ in range(2):
        table.get_by_role("button", name="Next").click()
    assert first_count.inner_text() == "21 20 to 22"
    assert table.locator("tbody tr").count() == 5 and table.get_by_role("button", name="Next").is_disabled()
    before = page.evaluate(PAINTED)
    first_count.click()
    assert page.evaluate(PAINTED) != before


def test_bars_are_to_scale(gallery):
    heights = [
        bar.bounding_box()["height"] for bar in gallery().locator(".chart").first.locator(".bar").all()
    ]
    assert np.array(heights) / heights[0] == pytest.approx(np.array([3, 4, 8, 5]) / 3, rel=0.01)


def test_a_phone_needs_no_sideways_scrolling(gallery):
    page = gallery(names=["x" * 200])
    wide = scale_metres(page)
    page.set_viewport_size({"width": 360, "height": 740})
    page.locator(".leaflet-control-scale-line", has_text="2 km").wait_for()
    assert scale_metres(page) > wide
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_print_keeps_the_content_and_drops_the_controls(gallery):
    page = gallery()
    page.pdf()
    page.emulate_media(media="print")
    assert page.get_by_text("discrete Gaussian").is_visible() and page.locator("#notice").is_visible()
    assert not page.locator(".slider button").is_visible() and page.evaluate(PAINTED) > 1000
