"""Aliases in the report."""

import math

from patmine import Result
from patmine_report import COLOURS, Axis, Point, View, heat_map, note, scatter

MAX_LABELS = 24
MAX_PAIRS = 1000


class Aliases(View):
    """The scores among the labels of the best pairs."""

    name = "aliases"
    title = "Likely aliases"
    position = 20
    wide = False

    def applies(self, result: Result) -> bool:
        return bool(result) and "pair" in result[0].fields

    def html(self, result: Result) -> str:
        scores: dict[frozenset[str], float] = {}
        groups: dict[str, float] = {}
        for pattern in result.patterns[:MAX_PAIRS]:
            pair = pattern.fields["pair"]
            scores[frozenset(pair)] = pattern.fields.get("score", pattern.quality)
            if len(groups.keys() | pair) <= MAX_LABELS:
                group = pattern.fields.get("group") or math.inf
                groups |= {name: min(group, groups.get(name, group)) for name in pair}
        names = sorted(groups, key=groups.__getitem__)
        grid = [
            [scores.get(frozenset((a, b)), 0 if a != b else math.nan) for b in names] for a in names
        ]
        text = f"Scores in percent among the {len(names)} labels of the best pairs, by group."
        return note(text) + heat_map(grid, names, names, Axis("score", (0, 1), True), width=540)


class AliasScores(View):
    """Each pair's score against its cluster score."""

    name = "alias-scores"
    title = "Score and cluster score"
    position = 21
    wide = False

    def applies(self, result: Result) -> bool:
        return bool(result) and {"pair", "cluster_score"} <= result[0].fields.keys()

    def html(self, result: Result) -> str:
        points = [
            Point(
                pattern.fields.get("score", pattern.quality),
                pattern.fields["cluster_score"],
                tip=pattern.description,
                colour=COLOURS[0 if pattern.fields.get("group", True) else -1],
            )
            for pattern in result.patterns[:MAX_PAIRS]
        ]
        text = "Aliases are at the top right. Grey pairs are in no group; hover for the names."
        axes = Axis("score", (0, 1)), Axis("cluster score", (0, 1))
        return note(text) + scatter(points, *axes, size=(480, 320))
