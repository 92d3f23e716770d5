"""The views that open a report of findings, against values computed from the table."""

import html
import re

import numpy as np
import pytest

import patmine
from patmine.results import BoundCondition
from patmine_report.breakdown import MIN_BIN_ROW_COUNT, compute_breakdown
from patmine_report.condition_text import describe_conditions


def get_section(page, name):
    return page.split(f'<section id="view-{name}"')[1].split("</section>")[0]


def extract_text(markup):
    return html.unescape(re.sub(r"<[^>]+>", "", markup))


def extract_values(markup):
    return [cell.split("<br>") for cell in re.findall(r'<div class="value">(.*?)</div>', markup)]


@pytest.fixture(scope="module")
def table():
    generator, row_count = np.random.default_rng(0), 6000
    age, plan = generator.integers(18, 80, row_count), generator.choice(list("abc"), row_count)
    region = generator.choice(["north", "south", "east", "west"], row_count)
    rates = 0.05 + 0.7 * ((age >= 60) & (plan == "a")) + 0.2 * (region == "west")
    churn = np.where(generator.random(row_count) < rates, "yes", "no")
    return {"age": age, "plan": plan, "region": region, "churn": churn}


@pytest.fixture(scope="module")
def result(table):
    return patmine.discover(table, "churn", "yes")


def test_sentence_states_rate_and_shares(table, result):
    selected, is_positive = (table["age"] >= 60) & (table["plan"] == "a"), table["churn"] == "yes"
    text = extract_text(get_section(result.to_html(), "summary"))
    assert (
        f"Where age is at least 60 and plan is a, churn is yes in "
        f"{is_positive[selected].mean():.1%} of rows, against {is_positive.mean():.1%} overall."
    ) in text
    assert f"{selected.sum():,} rows ({selected.mean():.1%} of all)" in text
    assert f"{selected[is_positive].mean():.1%} of all rows where churn is yes" in text


def test_breakdown_matches_rates_computed_from_the_table(table, result):
    is_positive, has_plan = table["churn"] == "yes", table["plan"] == "a"
    age, plan = compute_breakdown(result, result[0]).columns
    assert age.without.estimate.value == pytest.approx(is_positive[has_plan].mean())
    assert plan.without.estimate.value == pytest.approx(is_positive[table["age"] >= 60].mean())
    assert not plan.bins
    counts = np.array([bin_.selection.row_count for bin_ in age.bins])
    rates = np.array([bin_.selection.estimate.value for bin_ in age.bins])
    is_inside = np.array([bin_.is_inside for bin_ in age.bins])
    assert counts.sum() == has_plan.sum()
    assert counts.min() >= MIN_BIN_ROW_COUNT
    assert counts[is_inside].sum() == result[0].support
    assert counts @ rates == pytest.approx(is_positive[has_plan].sum())
    assert re.search(r'class="threshold"[^>]*/><text[^>]*>60<', result.to_html())


def test_coverage_counts_overlapping_rows_once(table, result):
    is_covered, is_positive = result.membership(2).any(axis=1), table["churn"] == "yes"
    expected = [f"{is_covered.mean():.1%}", f"{is_covered[is_positive].mean():.1%}"]
    assert extract_values(get_section(result.to_html(), "coverage"))[1] == expected


def test_stored_result_has_sentences_and_charts_but_no_breakdown(result, tmp_path):
    result.save(tmp_path / "result.json")
    page = patmine.load(tmp_path / "result.json").to_html()
    assert "Where age is at least 60" in extract_text(get_section(page, "summary"))
    assert "What each condition contributes" not in page
    assert get_section(page, "estimates") == get_section(result.to_html(), "estimates")
    assert "share of all rows" in get_section(page, "coverage")


def test_technical_terms_appear_only_in_the_part_for_specialists():
    body = patmine.run("top-subgroups").to_html().split("<body")[1]
    opening, specialists = body.split('<details id="specialists">')
    for term in ("iterations", "wracc", "ROC space", "proved"):
        assert term not in opening
        assert term in specialists


def test_date_threshold_is_marked_along_its_column():
    days = np.datetime64("2024-01-01") + np.arange(1200) % 300
    is_late = days >= np.datetime64("2024-08-01")
    page = patmine.discover({"day": days, "late": is_late, "n": np.arange(1200)}, "late").to_html()
    assert "day is on or after 2024-08-01" in page
    assert re.search(r'class="threshold"[^>]*/><text[^>]*>2024-08-01<', page)


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ([(">=", 3), ("<=", 4.5)], "x is from 3 to 4.5"),
        ([("!=", "a"), ("!=", "b")], "x is neither a nor b"),
        ([("in", "a", "b", "c")], "x is a, b or c"),
        ([("is_missing",)], "x is missing"),
        ([("==", "")], 'x is ""'),
    ],
)
def test_conditions_read_as_plain_english(conditions, expected):
    parsed = [BoundCondition("x", operator, tuple(values)) for operator, *values in conditions]
    assert describe_conditions(parsed) == expected


def test_treatment_report_shows_both_arms_and_the_overall_effect():
    result = patmine.run("treatment-effect")
    page, fields = result.to_html(), result[0].fields
    assert extract_values(get_section(page, "arms"))[0] == [
        f"{fields[f'{arm}_rate']:.1%} (n = {fields[f'{arm}_rows']:,})"
        for arm in ("control", "treated")
    ]
    assert f"all rows: {100 * result.stats['effect']:+.1f} pts" in get_section(page, "estimates")


def test_waterfall_parts_add_up_to_the_total_change():
    result = patmine.run("metric-change")
    rows = extract_values(get_section(result.to_html(), "waterfall"))
    *parts, total = (float(text.split()[-2]) for row in rows for text in row)
    assert len(parts) == 2 * len(result) + 1
    assert total == pytest.approx(100 * result.stats["change"], abs=0.05)
    assert sum(parts) == pytest.approx(total, abs=0.05 * (len(parts) + 1))
    assert result.to_html().count("What each condition contributes") == len(result)
    assert "Remainder" in result._repr_html_().split("</table>")[1]


def test_prediction_report_compares_losses_with_the_overall_loss():
    result = patmine.run("prediction-error")
    chart = get_section(result.to_html(), "estimates")
    assert f"all rows: {result.stats['mean']:#.4g}" in chart
    assert extract_values(chart)[0] == [f"{result[0].fields['mean']:#.4g}"]


def test_prediction_coverage_counts_the_errors(table):
    is_wrong = table["churn"] == "yes"
    truth = np.arange(len(is_wrong)) % 2 == 0
    columns = {name: table[name] for name in ("age", "plan", "region")}
    result = patmine.discover(
        columns | {"y": truth, "model": truth ^ is_wrong}, "y", prediction="model"
    )
    expected = f"{result.membership(2).any(axis=1)[is_wrong].mean():.1%}"
    assert extract_values(get_section(result.to_html(), "coverage"))[1][1] == expected
