"""Checks a stored result against the table that it came from, by the fields of its patterns."""

import itertools
import json
import math
import operator
from fractions import Fraction

import pytest

from robustness.edge_tables import build_games, build_matrix
from support import dependency_oracle, polygon_oracle, sequence_oracle
from support import subgroup_oracle as oracle

OPERATORS = oracle.OPERATORS | {"<": operator.lt, ">": operator.gt}


def parse_strict_json(text):
    def reject_constant(constant):
        raise ValueError(f"JSON has no {constant}")

    return json.loads(text, parse_constant=reject_constant)


def check_patterns(document, case, max_count=12):
    """Check at most `max_count` evenly spaced patterns. Each kind needs an entry in `_CHECKS`."""
    patterns, recipe = document["patterns"], document["recipe"]
    for pattern in patterns[:: len(patterns) // max_count + 1]:
        field = next((field for field in _CHECKS if field in pattern), None)
        assert field, f"nothing checks {pattern}"
        _CHECKS[field](pattern, case, recipe)


def _select_scored_rows(case, recipe):
    """Return the rows in which no target or weight is missing."""
    target = recipe["target"]
    names = {target["column"], *target["columns"], target["weights"]} & set(case.targets)
    return {
        r for r in range(case.row_count) if all(case.targets[name][r] is not None for name in names)
    }


def _select_rows(case, conditions):
    def is_satisfied(row, condition):
        cell, op = case.table[condition["column"]][row], condition["op"]
        if cell is None or op == "is_missing":
            return cell is None and op == "is_missing"
        return OPERATORS[op](cell, condition["value"])

    return {
        row
        for row in range(case.row_count)
        if all(is_satisfied(row, condition) for condition in conditions)
    }


def _check_subgroup(pattern, case, recipe, rows):
    scored = _select_scored_rows(case, recipe)
    rows &= scored
    assert pattern["support"] == len(rows), pattern
    measure = (recipe["measure"] or {}).get("use")
    if measure in oracle.MEASURES and not recipe["target"]["weights"]:
        label = int(recipe["target"]["value"] in {"1", "p1", "True"})
        expected = oracle.compute_quality(case.targets, rows, measure, label)
        assert pattern["quality"] == pytest.approx(expected, abs=1e-12), pattern
    elif measure == "mean-shift" and not recipe["target"]["weights"]:
        values = {row: Fraction(case.targets[recipe["target"]["column"]][row]) for row in scored}
        shift = sum(map(values.get, rows)) / len(rows) - sum(values.values()) / len(values)
        difference = Fraction(pattern["quality"]) - shift * Fraction(math.sqrt(len(rows)))
        assert abs(difference) <= (max(values.values()) - min(values.values())) / 10**9, pattern
    elif measure:
        assert math.isfinite(pattern["quality"]) or measure == "growth-rate", pattern


def _check_conditions(pattern, case, recipe):
    _check_subgroup(pattern, case, recipe, _select_rows(case, pattern["conditions"]))


def _parse_item(case, text):
    if " " not in text:  # A column of flags or counts is an item wherever it is positive.
        return {"column": text, "op": ">", "value": 0}
    name, op, value = text.split()
    value_by_text = {str(cell).removesuffix(".0"): cell for cell in case.table[name]}
    value = value_by_text.get(value, value)
    return {"column": name, "op": "==" if op == "=" else op, "value": value}


def _select_rows_with_items(case, items):
    return _select_rows(case, [_parse_item(case, item) for item in items])


def _check_rule(pattern, case, recipe):
    premise = _select_rows_with_items(case, pattern["premise"])
    both = premise and premise & _select_rows_with_items(case, pattern["conclusion"])
    assert pattern["support"] == len(both), pattern
    assert pattern.get("confidence", 1) * len(premise) == pytest.approx(len(both)), pattern


def _check_context_row(pattern, case, recipe):
    assert int(pattern["name"]) - 1 in _select_rows_with_items(case, pattern["items"]), pattern


def _find_agreeing_pairs(case, columns):
    pairs = itertools.combinations(range(case.row_count), 2)
    return {(i, j) for i, j in pairs if all(case.table[c][i] == case.table[c][j] for c in columns)}


def _check_row_pairs(pattern, case, recipe):
    assert pattern["support"] == len(_find_agreeing_pairs(case, pattern["items"])), pattern


def _check_partition(pattern, case, recipe):
    pairs = {pair for rows in pattern["blocks"] for pair in itertools.combinations(rows, 2)}
    expected = _find_agreeing_pairs(case, [])
    for name in pattern["intent"]:
        is_tolerant = recipe["language"]["use"] == "tolerance"
        others = _find_agreeing_pairs(case, case.table.keys() - {name}) if is_tolerant else set()
        expected &= _find_agreeing_pairs(case, [name]) | others
    assert {(i - 1, j - 1) for i, j in pairs} == expected, pattern


def _find_ordered_pairs(case, attributes):
    def is_satisfied(i, j, name, direction):
        first, second = ((c is None, c or 0) for c in (case.table[name][i], case.table[name][j]))
        return first == second or (direction != "same" and (first < second) == (direction == "up"))

    pairs = itertools.permutations(range(case.row_count), 2)
    return {
        pair
        for pair in pairs
        if all(is_satisfied(*pair, *attribute.split()) for attribute in attributes)
    }


def _check_dependency(pattern, case, recipe):
    find_pairs = (
        _find_ordered_pairs if recipe["language"]["use"] == "order" else _find_agreeing_pairs
    )
    sides = [find_pairs(case, pattern[side]) for side in ("rhs", "rest") if side in pattern]
    assert find_pairs(case, pattern["lhs"]) <= set().union(*sides), pattern


def _check_violation(pattern, case, recipe):
    pair = pattern["row"] - 1, pattern["other_row"] - 1
    direction = "up" if recipe["language"]["use"] == "order" else "same"
    violating_pairs = _find_ordered_pairs(case, [f"a {direction}"]) - _find_ordered_pairs(
        case, [f"b {direction}"]
    )
    assert pair in violating_pairs or pair[::-1] in violating_pairs, pattern


def check_all_dependencies(document, case):
    """Compare the complete result with the oracle's, if the table has few enough columns."""
    recipe, names = document["recipe"], dependency_oracle.NAMES
    if recipe["language"]["use"] == "order" or not set(case.table) <= set(names):
        return
    table = list(zip(*case.table.values(), strict=True))
    oracle_function = {
        "dependencies": dependency_oracle.find_minimal_dependencies,
        "dependency-basis": dependency_oracle.compute_basis,
        "dmvds": dependency_oracle.find_dmvds,
    }.get(recipe["search"]["use"])
    if oracle_function:
        sides = ([p[s] for s in ("lhs", "rhs", "rest") if s in p] for p in document["patterns"])
        actual = sorted(tuple(map("".join, dependency)) for dependency in sides)
        assert actual == oracle_function(
            table, dependency_oracle.make_agreement_test(table, "equal")
        )


def _check_gradual(pattern, case, recipe):
    items = pattern.get("intent") or [*pattern.get("premise", ()), *pattern.get("conclusion", ())]
    signs = [(item[:-1], int(item[-1] + "1")) for item in items]
    cells = (
        [(case.table[name][row], sign) for name, sign in signs] for row in range(case.row_count)
    )
    points = sorted(
        [c * s for c, s in row_cells]
        for row_cells in cells
        if all(c is not None for c, _ in row_cells)
    )
    is_ordered = operator.le if recipe["language"]["ties"] == "weak" else operator.lt
    pairs = itertools.combinations(range(len(points)), 2)
    pairs = [(i, j) for i, j in pairs if all(map(is_ordered, points[i], points[j]))]
    chain_lengths = [1] * len(points)
    for i, j in pairs:
        chain_lengths[j] = max(chain_lengths[j], chain_lengths[i] + 1)
    by_pairs = recipe["language"]["use"] == "gradual-pairs"
    assert pattern["support"] == (len(pairs) if by_pairs else max(chain_lengths, default=0)), (
        pattern
    )


def _check_polygon(pattern, case, recipe):
    vertices = set(map(polygon_oracle.to_exact_point, pattern["vertices"]))
    points = list(zip(*list(case.table.values())[:2], strict=True))
    complete_points = (point for point in set(points) if None not in point)
    inside = {
        p
        for p in complete_points
        if polygon_oracle.is_inside(vertices, polygon_oracle.to_exact_point(p))
    }
    _check_subgroup(
        pattern, case, recipe, {row for row, point in enumerate(points) if point in inside}
    )


def _check_bicluster(pattern, case, recipe):
    block = [[case.table[c][row - 1] for row in pattern["rows"]] for c in pattern["columns"]]
    assert pattern["support"] == len(pattern["rows"]), pattern
    if "range" in pattern:
        assert pattern["range"] == [min(map(min, block)), max(map(max, block))], pattern
    if recipe["search"].get("theta") == 0:
        assert all(len(set(column)) == 1 for column in block), pattern


def _check_numeric_box(pattern, case, recipe):
    rows = [int(name[1:]) + 1 for name in pattern["gene"]]
    _check_bicluster(pattern | {"rows": rows, "columns": pattern["probe"]}, case, recipe)


def _check_relational_box(pattern, case, recipe):
    rows = {tuple(map(str, row)) for row in zip(*case.table.values(), strict=True)}
    assert rows >= set(itertools.product(*(map(str, pattern[name]) for name in case.table)))


def _check_sequence(pattern, case, recipe):
    def to_itemsets(winner, events):
        is_signed = recipe["data"]["reader"]["signed"]
        timed_actions = [
            (t, a + "-+"[player == f"p{winner}"] * is_signed) for t, player, a in events
        ]
        times = sorted({time for time, _ in timed_actions})
        return [
            {action for event_time, action in timed_actions if event_time == time} for time in times
        ]

    rows = list(itertools.starmap(to_itemsets, build_games(case)))
    matching_rows = sequence_oracle.select_rows(rows, list(map(set, pattern["itemsets"])))
    _check_subgroup(pattern, case, recipe, matching_rows)


def _check_aliases(pattern, case, recipe):
    score = pattern.get("score", pattern["quality"])
    assert 0 <= score <= 1, pattern
    if recipe["target"]["column"] is None:
        matrix, names = build_matrix(case), pattern.get("pair") or pattern["labels"]
        rows = ([Fraction(cell or 0) for cell in matrix[int(name[1:])]] for name in names)
        shares = ([cell / total for cell in row] for row in rows if (total := sum(row)))
        common = sum(map(min, zip(*shares, strict=True)))
        assert score == pytest.approx(float(common), abs=1e-8), pattern


_CHECKS = {
    "conditions": _check_conditions,
    "trends": _check_gradual,
    "premise": _check_rule,
    "name": _check_context_row,
    "items": _check_row_pairs,
    "blocks": _check_partition,
    "lhs": _check_dependency,
    "other_row": _check_violation,
    "vertices": _check_polygon,
    "columns": _check_bicluster,
    "probe": _check_numeric_box,
    "itemsets": _check_sequence,
    "pair": _check_aliases,
    "shares": _check_aliases,
    "a": _check_relational_box,
}
