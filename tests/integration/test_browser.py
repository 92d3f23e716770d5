"""The report in a real Chromium, opened from its file."""

import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import patmine
from patmine_report import View, report

MARKUP = '</td></title></svg></script><img src=x onerror="window.ran=1">'


@pytest.fixture(scope="module")
def browser():
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if executable is None:
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=executable, args=["--disable-quic"])


@pytest.fixture
def open_page(browser, tmp_path):
    """Yield a function that returns a page, with its errors and its requests for other URLs."""
    context, path = browser.new_context(offline=True), tmp_path / "report.html"

    def load_html(text):
        path.write_text(text, "utf-8")
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error.message))
        page.on("console", lambda message: errors.append(message.text))
        page.on(
            "request", lambda request: request.url == path.as_uri() or errors.append(request.url)
        )
        page.goto(path.as_uri())
        return page, errors

    yield load_html
    context.close()


def test_clicking_a_heading_sorts_the_table(open_page):
    result = patmine.run("top-subgroups")
    page, errors = open_page(result.to_html())
    page.get_by_text("For specialists").click()

    def sort_and_read_column(heading, position):
        page.get_by_role("button", name=heading).click()
        return page.locator(f"#view-findings td:nth-child({position})").all_inner_texts()

    supports = sorted(pattern.support for pattern in result)
    assert list(map(int, sort_and_read_column("rows", 3))) == supports[::-1]
    assert list(map(int, sort_and_read_column("rows", 3))) == supports
    assert sort_and_read_column("#", 2) == [pattern.description for pattern in result]
    names = [text.split()[0] for text in sort_and_read_column("description", 2)]
    assert names == sorted(names)
    assert not errors


@pytest.mark.parametrize(
    "recipe",
    ["discover", "treatment-effect", "metric-change", "prediction-error", "concepts", "debrouille"],
)
@pytest.mark.parametrize("width", [380, 1280])
def test_page_fits_the_viewport(open_page, recipe, width):
    page, errors = open_page(patmine.run(recipe).to_html())
    page.set_viewport_size({"width": width, "height": 800})
    page.evaluate("document.querySelectorAll('details').forEach((item) => item.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("svg").first.is_visible()
    assert not errors


def test_finding_expands_on_click(open_page):
    page, errors = open_page(patmine.run("discover").to_html())
    finding = page.locator("details.finding").first
    assert not finding.locator(".row-chart").is_visible()
    finding.locator("summary").click()
    assert finding.locator(".row-chart").is_visible()
    assert not errors


def test_print_layout_omits_the_closed_part_for_specialists(open_page):
    page, _ = open_page(patmine.run("discover").to_html())
    page.emulate_media(media="print")
    assert page.locator("#view-estimates").is_visible()
    assert not page.locator("#specialists").is_visible()


def test_markup_in_names_and_values_stays_text(open_page):
    cells = np.tile([MARKUP, f"{MARKUP} and {MARKUP}", "plain", "other"], 20)
    table = {MARKUP: cells, f"{MARKUP}!": np.char.add(cells, "?"), f"{MARKUP}y": cells}
    labels = [f"{MARKUP}{n}" for n in range(2)]
    results = [
        patmine.discover(table, f"{MARKUP}y", MARKUP),
        patmine.run("concepts", {name: table[name] for name in list(table)[:2]}),
        patmine.run("debrouille", {"": labels, labels[0]: [6, 5], labels[1]: [4, 5]}),
    ]
    for result in results:
        for text in (result.to_html(), result._repr_html_()):
            page, errors = open_page(text)
            assert page.locator("img").count() == 0
            assert page.locator("td:nth-child(2)").first.text_content() == result[0].description
            assert not errors


def test_script_in_a_view_does_not_run(open_page):
    class UnescapedView(View):
        name = title = "unescaped"

        def applies(self, result):
            return True

        def html(self, result):
            return "<script>window.ran = 1</script>"

    class Plugin:
        @patmine.hookimpl
        def patmine_components(self):
            return [UnescapedView]

    page, errors = open_page(report(patmine.run("concepts"), [Plugin()]))
    assert page.evaluate("window.ran") is None
    assert "Content Security Policy" in errors[0]
