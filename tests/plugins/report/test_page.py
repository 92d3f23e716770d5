import html
import math
import re
import xml.etree.ElementTree as ET

import attrs
import numpy as np
import pytest

import patmine
import patmine_report as report
from patmine_report import Point

PENGUINS_PATH = "recipes/data/penguins.csv"
COMMON_VIEWS = {"findings", "provenance"}
SUBGROUP_VIEWS = COMMON_VIEWS | {"summary", "estimates", "coverage", "overlap", "filters"}


@pytest.fixture(scope="module")
def result():
    return patmine.run("top-subgroups")


def get_sections(page):
    return dict(re.findall(r'<section id="view-([\w-]+)"(.*?)</section>', page, re.DOTALL))


def get_tooltips(section):
    return list(map(html.unescape, re.findall(r"<title>(.*?)</title>", section)))


@pytest.mark.parametrize(
    ("recipe", "views"),
    [
        ("discover", SUBGROUP_VIEWS | {"roc", "distributions"}),
        ("top-subgroups", SUBGROUP_VIEWS | {"roc", "distributions", "progress"}),
        ("concepts", COMMON_VIEWS | {"lattice"}),
        ("debrouille", COMMON_VIEWS | {"aliases", "alias-scores"}),
        ("implications", COMMON_VIEWS),
    ],
)
def test_recipe_has_its_expected_views(cli, tmp_path, recipe, views):
    assert cli("run", recipe, "--output", "r.html").status == 0
    page = (tmp_path / "r.html").read_text()
    assert get_sections(page).keys() == views
    assert "Not sections" not in page


@pytest.mark.parametrize(
    ("target", "overrides"),
    [
        ("body_mass_g", {}),
        ("species", {}),
        (["bill_length_mm", "bill_depth_mm"], {"measure": "slope"}),
    ],
)
def test_non_binary_targets_have_charts(request, target, overrides):
    path = request.config.rootpath / PENGUINS_PATH
    result = patmine.discover(path, target, overrides=overrides)
    sections = get_sections(result.to_html())
    assert sections.keys() >= SUBGROUP_VIEWS
    assert sections["estimates"].count("<circle") == len(result)
    assert sections["summary"].count("What each condition contributes") == len(result)
    if target == "body_mass_g":
        assert sections["distributions"].count("<svg") == len(result)
    assert "95% interval" in sections["findings"]


def test_charts_match_the_result(result):
    sections, (first_mask, second_mask) = get_sections(result.to_html()), result.membership().T[:2]
    assert (
        f"1, 2: {(first_mask & second_mask).sum() / (first_mask | second_mask).sum():.1%}"
        in get_tooltips(sections["overlap"])
    )
    positives, row_count = result[0].fields["positives"], result[0].support
    rest_rate = (result.stats["positives"] - positives) / (result.stats["rows_mined"] - row_count)
    shares = re.findall(r">([\d.]+%)<", sections["distributions"])
    assert shares[:2] == [f"{positives / row_count:.1%}", f"{rest_rate:.1%}"]
    diagonal = re.search(r'points="(.*?),(.*?) (.*?),(.*?)"', sections["roc"])
    left, bottom, right, top = map(float, diagonal.groups())
    x, y = map(float, re.findall(r'cx="(.*?)" cy="(.*?)"', sections["roc"])[-1])
    negatives = result.stats["rows_mined"] - result.stats["positives"]
    position = (x - left) / (right - left), (y - bottom) / (top - bottom)
    expected = (row_count - positives) / negatives, positives / result.stats["positives"]
    assert position == pytest.approx(expected, abs=1e-3)


def test_result_without_membership_explains_the_missing_view(result, tmp_path):
    (tmp_path / "r.json").write_text(result.to_json())
    sections = get_sections(patmine.load(tmp_path / "r.json").to_html())
    assert "no row membership" in sections["overlap"]
    assert sections["findings"] == get_sections(result.to_html())["findings"]


def test_empty_result_renders_a_page(result):
    assert "No pattern was found" in attrs.evolve(result, patterns=()).to_html()


def test_long_result_is_truncated_at_the_documented_limit():
    columns = {f"c{n}": [None if row == n else "x" for row in range(12)] for n in range(12)}
    sections = get_sections(patmine.run("concepts", columns).to_html())
    assert "The first 1,000 of 4,096" in sections["findings"]
    assert sections["findings"].count("<tr>") == 1 + 1000
    assert "over 300 patterns cannot be read" in sections["lattice"]
    assert "<rect" in sections["supports"]


def test_notebook_has_a_table_and_a_chart_without_script(result, monkeypatch, tmp_path):
    fragment = result._repr_html_()
    assert fragment.count("<tr>") == 1 + len(result)
    assert "<script" not in fragment
    assert fragment.split("</table>")[1].count("<circle") == len(result)
    result.save(tmp_path / "result.json")
    monkeypatch.setenv("PATMINE_DISABLE", "report")
    assert patmine.load(tmp_path / "result.json")._repr_html_() is None


@pytest.mark.parametrize(
    "values", [[], [0], [-2, -2], [1, math.inf, math.nan], [-1e-12, 1e-12], [1e9, 1e9 + 1], [1e300]]
)
def test_chart_of_extreme_values_stays_on_its_canvas(values):
    name, pairs = '<a b="&\x00">', [(value, value) for value in values]
    charts = [
        report.scatter([Point(*pair, name, name) for pair in pairs], report.Axis(name)),
        report.lines({name: pairs, "other": pairs}, steps=True),
        report.histogram(np.arange(len(values) + 1).tolist(), {name: values, "other": values}),
        report.bars([(name, value) for value in values]),
        report.heat_map([values], [name], [name] * len(values)),
    ]
    for chart in map(ET.fromstring, charts):
        assert chart.find(".//a") is None
        for mark in [*chart.iter("rect"), *chart.iter("circle")]:
            assert 0 <= float(mark.get("x") or mark.get("cx")) <= float(chart.get("width"))
            assert 0 <= float(mark.get("y") or mark.get("cy")) <= float(chart.get("height"))
