import math
import random

import pytest
from patmine_circles import Circles

import patmine
import patmine.testing


def make_points(seed, rows=14):
    """Return random grid points, with duplicates, equal distances and one missing x."""
    rng = random.Random(seed)
    return {
        "x": [None, *(rng.randrange(7) for _ in range(rows - 1))],
        "y": [rng.randrange(7) for _ in range(rows)],
        "hit": [True, False, *(rng.random() < 0.4 for _ in range(rows - 2))],
    }


def compute_all_qualities(table):
    """Return the WRAcc of each cover of a circle centred on one point and through another."""
    hits = table["hit"]
    points = {row: (x, table["y"][row]) for row, x in enumerate(table["x"]) if x is not None}

    def squared_distance(a, b):
        return (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2

    covers = {frozenset(range(len(hits)))} | {
        frozenset(
            row
            for row in points
            if squared_distance(points[row], centre) <= squared_distance(boundary_point, centre)
        )
        for centre in points.values()
        for boundary_point in points.values()
    }
    rate = sum(hits) / len(hits)
    return {rows: sum(hits[row] - rate for row in rows) / len(hits) for rows in covers}


def run_search(table, search):
    target = {"column": "hit", "value": True}
    return patmine.run({"language": "circles", "search": search, "target": target}, table)


@patmine.testing.parametrize(Circles, data=make_points(0), target="hit")
def test_laws(law):
    law()


@pytest.mark.parametrize("seed", range(5))
def test_mcts_lists_every_circle(seed):
    table = make_points(seed)
    result = run_search(table, {"use": "mcts", "rollout": "direct-freq"})
    covers = [frozenset(rows.nonzero()[0].tolist()) for rows in result.membership().T]
    assert result.stopped == "complete"
    actual = {rows: pattern.quality for rows, pattern in zip(covers, result, strict=True)}
    assert actual == pytest.approx(compute_all_qualities(table))


@pytest.mark.parametrize("seed", range(5))
def test_beam_finds_the_best_circle(seed):
    table = make_points(seed)
    assert run_search(table, "beam")[0].quality == pytest.approx(
        max(compute_all_qualities(table).values())
    )


def test_fields_reproduce_the_support():
    table = make_points(1)
    best = run_search(table, "beam")[0]
    points = [(x, y) for x, y in zip(table["x"], table["y"], strict=True) if x is not None]
    max_distance = best.fields["radius"] + 1e-9
    assert (
        sum(math.dist(point, best.fields["centre"]) <= max_distance for point in points)
        == best.support
    )


def test_third_column_is_rejected():
    with pytest.raises(patmine.InputError, match="two numeric columns"):
        run_search(make_points(0) | {"z": list(range(14))}, "beam")


@pytest.mark.parametrize("recipe", ["circles-beam", "circles-mcts"])
def test_the_recipe_finds_the_chinstraps(recipe):
    best = patmine.run(recipe)[0]
    assert best.quality > 0.11
    assert math.dist(best.fields["centre"], (48.8, 18.4)) < 2  # their mean bill
