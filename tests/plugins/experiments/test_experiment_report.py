import re
import statistics
from pathlib import Path
from xml.etree import ElementTree

import pytest

from patmine_experiments import load_experiment
from patmine_report import Axis, Spread, curves, ranges


@pytest.mark.slow
def test_the_summary_and_the_report_show_means_and_spread(write_experiment, cli):
    write_experiment("""
        recipe: mcts4dm
        options: {budget.iterations: [3, 300], search.select: [uct, ucb1]}
        seeds: 3
        report: {figures: [best_quality, nodez]}
    """)
    _, out, _ = cli("experiment", "study.yaml")
    page = Path("study-results/report.html").read_text()
    values = load_experiment("study-results").runs["best_quality"][:3].to_list()
    mean, deviation = statistics.mean(values), statistics.stdev(values)
    expected_text = f"{mean:#.4g} \u00b1 {deviation:.2g}"
    assert out.splitlines()[1].split()[2:] == ["3", "uct", "3", *expected_text.split()]
    assert "unknown figure 'nodez'; did you mean 'nodes'?" in out
    assert expected_text in page
    assert f"select uct at 3: {mean:.4g}, from {min(values):.4g} to {max(values):.4g}" in page
    assert re.findall("<h2>(.*?)</h2>", page) == ["Best quality", "Quality over time", "Settings"]
    assert not re.search(r"src=|href=|https?:", page)


@pytest.mark.slow
def test_a_proved_bound_is_drawn(write_experiment, cli):
    write_experiment("recipe: exhaustive\nreport: {figures: [count]}")
    cli("experiment", "study.yaml")
    assert load_experiment("study-results").history["quality_bound"].null_count() == 0
    assert 'stroke-dasharray="5 4"' in Path("study-results/report.html").read_text()


@pytest.mark.slow
def test_settings_are_split_into_charts_of_at_most_six_lines(write_experiment, cli):
    write_experiment("""
        recipe: mcts4dm
        options:
          budget.iterations: [1, 2]
          search.select: [uct, ucb1, sp-mcts]
          search.update: [max, mean]
          search.reward: [max, mean]
        report: {figures: [count], anytime: no}
    """)
    cli("experiment", "study.yaml")
    charts = re.findall("<svg.*?</svg>", Path("study-results/report.html").read_text())
    lines = [chart.count("<polyline") for chart in charts]
    assert (sum(lines), max(lines) <= 6) == (12, True)


def test_a_log_axis_spaces_powers_of_ten_evenly():
    line = [(x, Spread(1, 0, 2)) for x in (1, 10, 100, 1000)]
    chart = ElementTree.fromstring(curves({"": line}, Axis(log=True), Axis()))
    a, b, c, d = (float(dot.get("cx")) for dot in chart.iter("circle"))
    assert [b - a, c - b] == pytest.approx([d - c] * 2, abs=0.2)


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("value", [0, -1, 5e-324, 1e308, float("inf"), float("nan")])
def test_charts_render_extreme_values(value, log):
    spread, axis = Spread(value, value, value), Axis(log=log)
    for chart in (curves({"a": [(value, spread)]}, axis, axis), ranges([("a", spread)], axis)):
        ElementTree.fromstring(chart)
        assert not re.search(r"\b(nan|inf)\b", chart)
