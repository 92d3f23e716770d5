import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import patmine
from support import subgroup_oracle as oracle
from support.top_subgroups import find_top_subgroups

LABELS = ("l0", "l1", "l2", "l3")


def compute_class_scores(targets, rows, by):
    column = targets["y"]
    table = {"y": column}
    return {
        name: oracle.compute_quality(table, rows, by, name)
        for name in set(column)
        if oracle.compute_quality(table, rows, "wracc", name) >= 0
    }


def find_rows_with_labels(targets, subset):
    return {row for row in range(len(targets["l0"])) if all(targets[n][row] for n in subset)}


def list_label_subsets(targets, max_labels):
    varying = [name for name in LABELS if len(set(targets[name])) == 2]
    return [s for size in range(1, max_labels + 1) for s in itertools.combinations(varying, size)]


def compute_f_scores(
    targets, rows, use, max_labels=3, relative=True, weighted=True, midpoint=0, width=0
):
    size, scores = len(targets["l0"]), {}
    for subset in list_label_subsets(targets, max_labels):
        if positives := find_rows_with_labels(targets, subset):
            beta = (
                1 if use == "label-f1" else (1 + math.tanh((midpoint - len(positives)) / width)) / 2
            )

            def compute_f_score(covered, positives=positives, beta=beta):
                true_positives = len(covered & positives)
                precision, recall = true_positives / len(covered), true_positives / len(positives)
                return true_positives and (1 + beta**2) * precision * recall / (
                    beta**2 * precision + recall
                )

            score = compute_f_score(rows) - relative * compute_f_score(set(range(size)))
            scores[", ".join(subset)] = score * (len(rows) / size if weighted else 1)
    return scores


def compute_wkl(targets, rows, max_labels):
    def compute_divergence(name):
        subgroup_rate = np.mean([targets[name][row] for row in rows])
        table_rate = np.mean(targets[name])
        return stats.entropy(
            [subgroup_rate, 1 - subgroup_rate], [table_rate, 1 - table_rate], base=2
        )

    divergences = {name: compute_divergence(name) for (name,) in list_label_subsets(targets, 1)}
    best = max(
        sum(divergences[name] for name in subset)
        for subset in list_label_subsets(targets, max_labels)
    )
    return best * len(rows) / len(targets["l0"])


def compute_moments(targets, rows):
    """Return the exact variances and covariance of the targets in `rows`."""
    x, y = ([Fraction(targets[name][row]) for row in rows] for name in "uv")
    dx, dy = ([value - sum(values) / len(rows) for value in values] for values in (x, y))
    pairs = [(dx, dx), (dy, dy), (dx, dy)]
    return [sum(a * b for a, b in zip(*pair, strict=True)) / len(rows) for pair in pairs]


def compute_model_score(targets, rows, use, direction="both", exponent=0.5):
    size = len(targets["u"])
    (xx, yy, xy) = compute_moments(targets, rows)
    (all_xx, all_yy, all_xy) = compute_moments(targets, range(size))
    if not xx or (use == "correlation" and not yy):
        return 0
    if use == "correlation":
        change = xy / math.sqrt(xx * yy) - all_xy / math.sqrt(all_xx * all_yy)
    else:
        change = (xy / xx - all_xy / all_xx) * math.sqrt(xx / all_yy)
    change = {"both": abs(change), "higher": change, "lower": -change}[direction]
    return change * (len(rows) / size) ** exponent


def compute_scores(targets, rows, measure):
    """Return the score of each possible conclusion of `rows` under `measure`."""
    if measure["use"] == "best-class":
        return compute_class_scores(targets, rows, measure["by"])
    if measure["use"] == "wkl":
        return {None: compute_wkl(targets, rows, measure["max_labels"] or len(LABELS))}
    if measure["use"].startswith("label"):
        return compute_f_scores(targets, rows, **measure)
    return {None: compute_model_score(targets, rows, **measure)}


MEASURES = [
    {"use": "best-class", "by": "wracc"},
    {"use": "best-class", "by": "chi-squared"},
    {"use": "label-f1"},
    {"use": "label-f1", "relative": False, "weighted": False, "max_labels": 4},
    {"use": "label-f-beta", "midpoint": 3, "width": 2, "weighted": False, "max_labels": 2},
    {"use": "label-f-beta", "midpoint": 3, "width": 2, "relative": False},
    {"use": "wkl", "max_labels": 2},
    {"use": "wkl", "max_labels": None},
    {"use": "correlation"},
    {"use": "correlation", "direction": "lower", "exponent": 1},
    {"use": "slope"},
    {"use": "slope", "direction": "higher"},
]
MEASURE_NAMES = ["best-class", "label-f1", "label-f-beta", "wkl", "correlation", "slope"]


def get_target_columns(name):
    return (
        ["y"] if name == "best-class" else ["v", "u"] if name in MEASURE_NAMES[4:] else list(LABELS)
    )


def make_target(name, **options):
    first, *others = get_target_columns(name)
    return {"column": first, "columns": others, **options}


@st.composite
def problems(draw, name):
    """Draw the feature columns, and the target columns for the measure `name`."""
    table = draw(oracle.tables(max_columns=2))
    varying = table.pop("y")
    choices = {"y": list("abc"), "u": [0, 1, 2, 5.5], "v": [-3, 0, 1, 2]}
    targets = {}
    for index, column in enumerate(get_target_columns(name)):
        values = choices.get(column, [0, 1])
        cells = draw(
            st.lists(st.sampled_from(values), min_size=len(varying), max_size=len(varying))
        )
        if not index or column == "u":
            cells[varying.index(0)], cells[varying.index(1)] = values[:2]
        targets[column] = cells
    return table, targets


def run_mcts(data, measure, weights=None, **sections):
    recipe = {"search": "mcts", "measure": measure, "budget": {}}
    return patmine.run(
        recipe | {"target": make_target(measure["use"], weights=weights)} | sections, data
    )


def get_quality_by_extent(table, result):
    extents = oracle.get_result_extents(table, result)
    return {rows: pattern.quality for rows, pattern in zip(extents, result, strict=True)}


@pytest.mark.parametrize("measure", MEASURES, ids=str)
@settings(max_examples=12)
@given(data=st.data())
def test_quality_equals_score_of_best_conclusion(measure, data):
    table, targets = data.draw(problems(measure["use"]))
    result = run_mcts(table | targets, measure)
    extents = oracle.get_result_extents(table, result)
    assert set(extents) == oracle.enumerate_extents(table | {"y": next(iter(targets.values()))})
    for rows, pattern in zip(extents, result, strict=True):
        expected = compute_scores(targets, rows, measure)
        assert pattern.quality == pytest.approx(max(expected.values()), abs=1e-7)
        if None not in expected:
            name = pattern.fields.get("class") or pattern.fields["labels"]
            assert expected[name] == pytest.approx(pattern.quality, abs=1e-9)


@pytest.mark.parametrize("measure", [m for m in MEASURES if m.get("by") != "chi-squared"], ids=str)
@settings(max_examples=6)
@given(data=st.data())
def test_integer_weight_equals_repeated_row(measure, data):
    table, targets = data.draw(problems(measure["use"]))
    rows = len(table["x0"])
    weights = data.draw(st.lists(st.integers(1, 3), min_size=rows, max_size=rows))
    source = np.repeat(np.arange(rows), weights).tolist()
    repeated = {name: [cells[row] for row in source] for name, cells in (table | targets).items()}
    # Weights are relative, so options that count rows grow with the repeats.
    scaled = {n: measure[n] * len(source) / rows for n in ("midpoint", "width") if n in measure}
    expected = get_quality_by_extent(repeated, run_mcts(repeated, measure | scaled))
    expected = {
        frozenset(source[row] for row in extent): score for extent, score in expected.items()
    }
    weighted = run_mcts(table | targets | {"w": weights}, measure, "w")
    assert get_quality_by_extent(table, weighted) == pytest.approx(expected, abs=1e-7)


def make_planted_table(name, rows=240, seed=0, is_noise=False):
    """Return a table in which every kind of target is exceptional where `x0 >= 7`."""
    random = np.random.default_rng(seed)
    table = {f"x{index}": random.integers(0, 10, rows) for index in range(3)}
    inside = (random.integers(0, 10, rows) if is_noise else table["x0"]) >= 7
    u = random.normal(size=rows)
    other = random.random(rows) < 0.5
    targets = {
        "y": np.where(inside, "a", random.choice(["b", "c"], rows)),
        "l0": (inside | other) * 1,
        "l1": (inside | ~other) * 1,
        "l2": random.integers(0, 2, rows),
        "l3": (random.random(rows) < 0.1) * 1,
        "u": u,
        "v": np.where(inside, -u, u) + 0.2 * random.normal(size=rows),
    }
    columns = table | {column: targets[column] for column in get_target_columns(name)}
    return {column: cells.tolist() for column, cells in columns.items()}


def run_recipe(recipe, name, data, **overrides):
    overrides = {"target": make_target(name), "measure": name} | overrides
    return patmine.run(recipe, data, overrides=overrides)


BEAM_ONLY_OVERRIDES = {"budget.seconds": 30, "search.stages": [{"search": "beam"}]}


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("name", MEASURE_NAMES)
@pytest.mark.parametrize("recipe", ["mcts4dm", "beam", "permutation", "holdout"])
def test_each_search_finds_planted_subgroup(recipe, name, is_weighted):
    data, overrides = make_planted_table(name), {"budget.iterations": 3000}
    if is_tested := recipe in {"permutation", "holdout"}:
        recipe, overrides = (
            "top-subgroups",
            BEAM_ONLY_OVERRIDES | {"filters.significance.method": recipe},
        )
    if is_weighted:
        data["w"], overrides["target.weights"] = [1, 2, 1.5] * 80, "w"
    result = run_recipe(recipe, name, data, **overrides)
    inside = {row for row, value in enumerate(data["x0"]) if value >= 7}
    first = result[0].fields
    assert oracle.compute_jaccard(set(np.flatnonzero(result.membership()[:, 0])), inside) > 0.85
    assert first.get("class", "a") == "a"
    assert first.get("labels", "l0, l1").startswith("l0, l1")
    assert ("class" in first, "labels" in first) == (
        name == MEASURE_NAMES[0],
        name in MEASURE_NAMES[1:4],
    )
    assert first.get("significant", False) == is_tested
    assert str(first.get("labels", first.get("class", name))) in str(result)


@pytest.mark.parametrize("name", ["best-class", "label-f1", "wkl", "slope"])
def test_noise_is_rarely_significant(name):
    results = (
        run_recipe(
            "top-subgroups", name, make_planted_table(name, 120, seed, True), **BEAM_ONLY_OVERRIDES
        )
        for seed in range(12)
    )
    assert sum(any(p.fields["significant"] for p in result) for result in results) <= 2


@pytest.mark.parametrize("name", MEASURE_NAMES)
def test_exhaustive_rejects_unbounded_measure_with_reason(name):
    with pytest.raises(patmine.InputError, match="'exhaustive' needs a measure that is"):
        run_recipe("exhaustive", name, make_planted_table(name))


def test_rare_class_gets_subgroup_with_correct_metrics():
    random = np.random.default_rng(0)
    x, z = random.integers(0, 100, (2, 1000))
    y = np.where((x >= 90) & (z >= 90), "rare", np.where(x < 50, "low", "high"))
    data = {"x": x.tolist(), "z": z.tolist(), "y": y.tolist()}
    result = find_top_subgroups(data, "y", overrides=BEAM_ONLY_OVERRIDES | {"filters.top.k": 2})
    assert [p.fields["class"] for p in result] == ["low", "high", "rare"]
    assert result.stats["classes_without_finding"] == []
    for pattern, rows in zip(result, result.membership().T, strict=True):
        fields, positive = pattern.fields, y == pattern.fields["class"]
        interval = stats.binomtest(positive[rows].sum(), rows.sum()).proportion_ci(method="wilson")
        rate, base_rate = positive[rows].mean(), positive.mean()
        names = ("rate", "base_rate", "lift", "rate_low", "rate_high")
        assert [fields[name] for name in names] == pytest.approx(
            [rate, base_rate, rate / base_rate, *interval]
        )
        assert pattern.quality == pytest.approx(rows.mean() * (rate - base_rate))


@pytest.mark.parametrize("use", ["diverse", "local-optima"])
def test_overlap_filters_compare_only_equal_labels(use):
    data, measure = make_planted_table("label-f1", 20, is_noise=True), {"use": "label-f1"}
    del data["x2"]
    unfiltered = run_mcts(data, measure)
    labels = [pattern.fields["labels"] for pattern in unfiltered]
    extents, kept = oracle.get_result_extents(data, unfiltered), []
    for index, rows in enumerate(extents):
        better = [
            other_index
            for other_index in range(index)
            if unfiltered[other_index].quality > unfiltered[index].quality
        ]
        competitors = [
            other_index
            for other_index in (kept if use == "diverse" else better)
            if labels[other_index] == labels[index]
        ]
        if all(
            oracle.compute_jaccard(extents[other_index], rows) < 0.41 for other_index in competitors
        ):
            kept.append(index)
    result = run_mcts(data, measure, filters=[{"use": use, "threshold": 0.41}])
    assert oracle.get_result_extents(data, result) == [extents[index] for index in kept]
    assert any(
        oracle.compute_jaccard(extents[a], extents[b]) > 0.41
        for a, b in itertools.combinations(kept, 2)
    )
    assert result.stats["redundancy"] == 0 or use != "diverse"


def test_wkl_reports_underrepresented_label_as_negated():
    data = {
        "x": [0, 0, 1, 1],
        "l0": [1, 1, 0, 0],
        "l1": [0, 0, 1, 1],
        "l2": [0, 1] * 2,
        "l3": [1] * 4,
    }
    result = run_mcts(data, {"use": "wkl"}, filters=["effect"])
    assert {p.fields["labels"] for p in result[:2]} == {"l0, not l1", "not l0, l1"}
    assert (result[0].quality, result[0].fields["lift"]) == pytest.approx((1, 2))


def test_combination_limit_keeps_most_associated_labels():
    data = make_planted_table("label-f1")
    data["l3"] = [int(label and row % 9 > 0) for row, label in enumerate(data["l2"])]
    data["l2"][0], data["l3"][0], data["x1"] = 0, 1, data["l3"].copy()
    sections = {"search": "beam", "filters": [{"use": "top", "k": 50}, "effect"]}
    limited_result = run_mcts(data, {"use": "label-f1", "combinations": 1}, **sections)
    assert (limited_result.stats["label_subsets"], limited_result.stats["all_label_subsets"]) == (
        5,
        False,
    )
    assert {p.fields["labels"] for p in limited_result} - set(LABELS) == {"l2, l3"}
    assert run_mcts(data, {"use": "label-f1"}, **sections).stats["all_label_subsets"]


@pytest.mark.parametrize("name", MEASURE_NAMES[4:])
def test_model_metrics_match_scipy(name):
    data = make_planted_table(name)
    result = run_recipe("beam", name, data, filters=[{"use": "top", "k": 1}, "effect"])
    u, v = (np.array(data[column])[result.membership()[:, 0]] for column in "uv")
    if name == "slope":
        line, table_value = stats.linregress(u, v), stats.linregress(data["u"], data["v"]).slope
        margin = stats.t.ppf(0.975, len(u) - 2) * line.stderr
        expected = [line.slope, line.slope - margin, line.slope + margin]
        assert result[0].fields["intercept"] == pytest.approx(line.intercept)
    else:
        test, table_value = stats.pearsonr(u, v), stats.pearsonr(data["u"], data["v"]).statistic
        expected = [test.statistic, *test.confidence_interval()]
    assert [result[0].fields[name + suffix] for suffix in ("", "_low", "_high")] == pytest.approx(
        expected
    )
    assert result.stats[name] == pytest.approx(table_value)
    assert f" {expected[0]:#.4g} " in str(result)


@pytest.mark.parametrize("name", MEASURE_NAMES[4:])
@pytest.mark.parametrize(
    "change", [lambda u: u + 2**62, lambda u: u * 1e300, lambda u: u * 1e-300, lambda u: u + 1e12]
)
def test_model_quality_is_invariant_to_offset_and_scale(name, change):
    data = make_planted_table(name)
    data["u"] = [round(10 * u) for u in data["u"]]
    original = run_recipe("beam", name, data)
    transformed = run_recipe("beam", name, data | {"u": list(map(change, data["u"]))})
    assert [p.quality for p in transformed] == pytest.approx([p.quality for p in original])


def test_outlier_does_not_reduce_precision_of_other_rows():
    data = make_planted_table("correlation", 60)
    data["u"][0] = 1e12
    result = run_recipe("beam", "correlation", data)
    for pattern, rows in zip(result, oracle.get_result_extents(data, result), strict=True):
        assert pattern.quality == pytest.approx(compute_model_score(data, rows, "correlation"))
    assert result[0].quality > 0.5


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("l0..l2", {}, LABELS[:3]),
        ("L1..", {"target.weights": "w"}, LABELS[1:]),
        ("l*", {}, LABELS),
        ("l*", {"data.ignore": ["l1"]}, ("l0", "l2", "l3")),
    ],
)
def test_target_range_or_glob_selects_several_labels(text, options, expected):
    data = make_planted_table("wkl") | {"w": [1, 2] * 120}
    result = patmine.run("beam", data, overrides={"measure": "wkl", "target": text} | options)
    assert (result.recipe["target"]["column"], *result.recipe["target"]["columns"]) == expected


def test_exact_column_name_takes_precedence_over_range():
    data = {"a": [1, 2, 3, 4], "b": [1, 1, 2, 2], "a..b": [0, 0, 1, 1]}
    assert patmine.run("beam", data, overrides={"target": "a..b"}).stats["positives"] == 2


def test_mcts4dm_file_pair_provides_label_columns(tmp_path):
    data = make_planted_table("label-f1")
    for name, columns in {"properties": ["x0", "x1"], "qualities": LABELS}.items():
        lines = [columns, *zip(*(map(str, data[column]) for column in columns), strict=True)]
        (tmp_path / f"{name}.csv").write_text("".join("\t".join(line) + "\n" for line in lines))
    overrides = BEAM_ONLY_OVERRIDES | {"data.reader": "mcts4dm"}
    first = patmine.run("multi-label", tmp_path / "properties.csv", overrides=overrides)[0]
    assert (first.description, first.fields["labels"]) == ("x0 >= 7", "l0, l1")


@pytest.mark.parametrize(
    ("name", "cells", "overrides", "message"),
    [
        ("best-class", {"y": ["a"] * 240}, {}, "takes 2 to 200 classes"),
        ("best-class", {"y": list(range(240))}, {}, "set target.value"),
        ("best-class", {}, {"target.value": "a"}, "and no value"),
        ("best-class", {}, {"measure.by": "slope"}, "measure of counts"),
        ("label-f1", {"l1": [0, 1, 2] * 80}, {}, "'l1' must contain 0 and 1"),
        ("label-f1", {"l1": ["x", None] * 120}, {}, "write 0 where"),
        ("wkl", dict.fromkeys(LABELS, [1] * 240), {}, "no label varies"),
        ("slope", {"u": [3] * 240}, {}, "'u' does not vary"),
        ("slope", {}, {"target.columns": []}, "two numeric targets"),
        ("slope", {}, {"measure": "auto", "measure.labels": "wkl"}, "correlation or slope"),
    ],
)
def test_unsupported_target_raises_input_error(name, cells, overrides, message):
    with pytest.raises(patmine.InputError, match=message):
        run_recipe("beam", name, make_planted_table(name) | cells, **overrides)


@pytest.mark.parametrize("method", ["permutation", "holdout"])
@pytest.mark.parametrize("name", MEASURE_NAMES)
def test_tiny_table_with_missing_target_produces_result(name, method):
    data = make_planted_table(name, 7, seed=2)
    data[get_target_columns(name)[-1]][0] = None
    overrides = BEAM_ONLY_OVERRIDES | {
        "filters.significance.method": method,
        "constraints.min_support": 1,
    }
    result = run_recipe("top-subgroups", name, data, **overrides)
    assert result.stats["rows_mined"] == 6
    assert not result.membership()[0].any()
    # The cleaning rules record how the source writes a missing cell.
    assert "NaN" not in result.to_json().replace('"missing_cells": ["NaN"]', "")
    assert "Target" in str(result)
    assert "Target" in result.to_html()


def test_reference_tables_produce_expected_conclusions(reference_data):
    iris = find_top_subgroups(
        reference_data / "tables/iris.csv", "class", overrides=BEAM_ONLY_OVERRIDES
    )
    assert len({pattern.fields["class"] for pattern in iris[:3]}) == 3
    assert iris[0].quality == pytest.approx(2 / 9)
    overrides = {"target": "happy-pleased..", "measure": "label-f1", "search.width": 2}
    emotions = patmine.run("beam", reference_data / "tables/emotions.csv", overrides=overrides)
    assert "quiet-still" in emotions[0].fields["labels"]
