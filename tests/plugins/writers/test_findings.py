"""The terminal's table of findings."""

import attrs
import numpy as np
import pytest

import patmine
from patmine import Pattern
from patmine.hooks import Display, FieldDisplay


@pytest.fixture(scope="module")
def top_result():
    return patmine.run("top-subgroups")


@pytest.fixture(scope="module")
def set_result():
    return patmine.run("discover")


def format_result(result, patterns=None, **stats):
    patterns = result.patterns if patterns is None else patterns
    return str(attrs.evolve(result, stats={**result.stats, **stats}, patterns=patterns))


def unwrap_text(text):
    return " ".join(text.split())


def build_finding(description, p_value, rate=0.75, low=0.7247, high=0.7737):
    fields = {"positives": 900, "rate": rate, "rate_low": low, "rate_high": high, "lift": 1.5}
    test_fields = {"p_value": p_value, "significant": p_value <= 0.05}
    return Pattern(description, 1200, 0.125, fields | test_fields)


def test_finding_has_its_metrics_under_it(top_result):
    text = format_result(top_result, [build_finding("plan = b", 0.2)])
    assert text.splitlines()[2:5] == [
        "      rows   rate   95% interval  lift   wracc      p  significant",
        "1  plan = b",
        "     1,200  75.0%  72.5 to 77.4%  1.50  0.1250  0.200           no",
    ]
    assert "None of 1 significant at 5%" in text


def test_first_finding_is_proved_best_only_at_the_bound(top_result):
    quality = top_result[0].quality
    at_bound, below_bound, far_below_bound = (
        unwrap_text(format_result(top_result, quality_bound=quality + gap)) for gap in (0, 1e-3, 1)
    )
    assert "proved best" in at_bound
    assert "proved" not in below_bound
    assert "within 0.001000 of the best" in below_bound
    assert "scores above" not in far_below_bound


def test_long_findings_with_control_characters_fit_80_columns(top_result):
    condition = {"column": "a_long_column_name", "op": ">=", "value": 1234.5}
    conditions = [condition] * 6 + [{"column": "c", "op": "==", "value": "\x1b[2J."}]
    description = " and ".join(["a_long_column_name >= 1234.5"] * 6) + " and c = \x1b[2J."
    fields = {**top_result[0].fields, "class": "\x1b[1m\n", "conditions": conditions}
    fields |= {f"metric_{index}": 1e6 / 7 for index in range(9)}
    leaks = [{"column": "\x1b]0;", "reason": "it\x07 restates the target"}]
    text = format_result(top_result, [Pattern(description, 10**7, 0.1, fields)] * 12, leaks=leaks)
    assert max(map(len, text.splitlines())) <= 80
    assert all(line.isprintable() for line in text.split("\n"))
    assert text.count("a_long_column_name >= 1234.5") == 6 * 12
    assert text.count("142,857") == 9 * 12
    assert "restates the target" in text


def test_line_breaks_between_conditions_not_at_and_in_a_value(set_result):
    conditions = [
        {"column": "a" * 50, "op": "==", "value": 1},
        {"column": "department", "op": "==", "value": "research and development"},
    ]
    last_part = 'and department = "research and development"'
    fields = {**set_result[0].fields, "conditions": conditions}
    text = format_result(set_result, [Pattern(f"{'a' * 50} = 1 {last_part}", 9, 1.0, fields)])
    assert f"   {last_part}" in text.splitlines()


def test_weak_candidates_follow_under_a_separate_heading(set_result):
    patterns = [build_finding("plan = a", 0.01), build_finding("plan = b", 0.2)]
    assert format_result(set_result, patterns).splitlines()[2:9] == [
        "      rows   rate   95% interval  lift      p",
        "1  plan = a",
        "     1,200  75.0%  72.5 to 77.4%  1.50  0.010",
        "",
        "Not significant (the findings above, or chance, could explain these):",
        "2  plan = b",
        "     1,200  75.0%  72.5 to 77.4%  1.50  0.200",
    ]


@pytest.mark.parametrize("patterns", [[], [build_finding("plan = b", 0.2)]])
def test_set_without_significant_finding_says_so_first(set_result, patterns):
    text = format_result(set_result, patterns)
    assert text.splitlines()[2].startswith("No subgroup differs from the other rows")
    assert ("Not significant" in text) == bool(patterns)


def test_set_omits_iterations_and_reports_a_time_limit(set_result):
    assert "iterations" not in str(set_result)
    assert "cut short" not in str(set_result)
    text = format_result(attrs.evolve(set_result, stopped="budget"), limit="seconds")
    assert "cut short at budget.seconds = 300" in text


def test_empty_set_at_a_limit_does_not_claim_that_nothing_differs(set_result):
    text = format_result(attrs.evolve(set_result, stopped="budget"), [], limit="seconds")
    assert "Nothing significant was found before the search stopped." in text
    assert "No subgroup differs" not in text


def test_optional_columns_are_omitted_to_fit_one_line():
    result = patmine.run("prediction-error", overrides={"measure.metrics": ["auc", "calibration"]})
    headings = str(result).split("\n\n")[1].splitlines()[0].split()
    assert headings[-4:] == ["AUC", "predicted", "observed", "p"]


def test_rare_rate_prints_with_two_significant_digits(set_result):
    finding = build_finding("plan = a", 0.01, rate=0.0035, low=0.00348, high=0.00353)
    assert "0.35%  0.348 to 0.353%" in format_result(set_result, [finding])


@pytest.mark.parametrize(
    ("recipe", "headline", "headings"),
    [
        ("treatment-effect", "Effect of arm = ", ["effect", "treated", "control", "elsewhere"]),
        ("metric-change", "The rate of bought = yes went from", ["contribution", "mix", "rate"]),
        ("prediction-error", "Prediction score of bought = yes", ["log-loss", "false pos."]),
    ],
)
def test_question_has_a_headline_and_one_line_of_columns(recipe, headline, headings):
    text = str(patmine.run(recipe))
    assert text.startswith(headline)
    heading_line = text.split("\n\n")[1].splitlines()[0]
    assert [heading for heading in [*headings, " p"] if heading not in heading_line] == []
    assert max(map(len, text.splitlines())) <= 80


def test_treatment_effect_prints_in_points_and_warns_about_unbalanced_arms():
    result = patmine.run("treatment-effect")
    assert f"{100 * result[0].fields['effect']:+.1f} pts" in str(result)
    assert "not balanced" not in str(result)
    assert "In finding 1, the arms are not" in format_result(result, unbalanced_findings=[1])


def test_third_party_filter_declares_its_column_and_warning():
    class Revenue(patmine.Filter):
        """Add a revenue."""

        @classmethod
        def declare_display(cls, context):
            field = FieldDisplay("revenue", "sales", "${:,.0f}".format)
            return Display(fields=(field,), warnings=(f"{context.stats['rows']} rows priced.",))

        def apply(self, batches):
            for batch in batches:
                yield attrs.evolve(batch, metrics={"revenue": np.full(len(batch), 1200.0)})

    class Plugin:
        @patmine.hookimpl
        def patmine_filters(self):
            return [Revenue]

    result = patmine.run("concepts", overrides={"filters": ["revenue"]}, plugins=[Plugin()])
    lines = str(result).splitlines()
    assert "sales" in lines[0]
    assert "$1,200" in lines[1]
    assert lines[-1] == f"{result.stats['rows']} rows priced."


def test_stored_result_displays_without_its_plugins(set_result, tmp_path, monkeypatch):
    set_result.save(tmp_path / "result.json")
    assert str(patmine.load(tmp_path / "result.json")) == str(set_result)
    monkeypatch.setenv("PATMINE_DISABLE", "significance,residual")
    assert "rate_low" in str(patmine.load(tmp_path / "result.json"))
