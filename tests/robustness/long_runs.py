"""For each search, a seeded input on which it would run for minutes or more."""

import itertools

import numpy as np
import polars as pl

from robustness.edge_tables import write_csv
from robustness.recipe_runs import IMPLICATIONS_FILE


def _write_table(path, cells, has_target=False):
    frame = pl.DataFrame(
        cells, schema=[f"c{index}" for index in range(cells.shape[1])], orient="row"
    )
    labels = np.random.default_rng(1).integers(2, size=len(cells))
    (frame.with_columns(y=labels) if has_target else frame).write_csv(path)


def _write_events(path, random, game_count=400):
    game_times = itertools.product(range(game_count), range(60))
    events = ((g, t, f"p{t % 2}", f"a{random.integers(4)}", f"p{g % 2}") for g, t in game_times)
    write_csv(path, ["game", "time", "player", "action", "winner"], events)


def _write_signal_table(path, random, shape, signal_count):
    """Write a table in which `y` depends on the first `signal_count` columns, and on noise."""
    cells = random.random(shape).round(2)
    frame = pl.DataFrame(cells, schema=[f"c{index}" for index in range(shape[1])], orient="row")
    signal = cells[:, :signal_count].mean(axis=1) > 0.5
    frame.with_columns(y=signal ^ (random.random(shape[0]) < 0.2)).write_csv(path)


DATA_WRITERS = {
    "additive": lambda path, random: _write_signal_table(path, random, (4000, 100), 12),
    "one rule": lambda path, random: _write_signal_table(path, random, (1000, 20), 1),
    "numbers": lambda path, random: _write_table(
        path, random.random((4000, 40)).round(4), has_target=True
    ),
    "trends": lambda path, random: _write_table(
        path, random.random((1500, 30)).round(4), has_target=True
    ),
    "crosses": lambda path, random: _write_table(
        path, (random.random((2000, 90)) < 0.7).astype(int)
    ),
    "codes": lambda path, random: _write_table(path, random.integers(3, size=(1000, 60))),
    "few codes": lambda path, random: _write_table(path, random.integers(2, size=(12, 60))),
    "levels": lambda path, random: _write_table(path, random.integers(8, size=(400, 60))),
    "points": lambda path, random: _write_table(path, random.random((300, 2)).round(4)),
    "map": lambda path, random: _write_table(
        path, random.random((60_000, 2)).round(5), has_target=True
    ),
    "events": _write_events,
    "players": lambda path, random: _write_table(
        path, random.random((1000, 8)).round(3), has_target=True
    ),
}

_WRACC_KEYS = {"target": {"column": "y"}, "measure": "wracc"}
_LIKELIHOOD_KEYS = {"target": {"column": "y"}, "measure": "likelihood-ratio", "language": "table"}
_TABLE = ("numbers", _WRACC_KEYS | {"language": "table"})
_ITEMS = ("crosses", {"language": "itemset"})
_SEQUENCES = {"language": "sequence", "data": {"reader": "sequences"}}
_WINNER_SEQUENCES = _SEQUENCES | {"target": {"value": "p1"}, "measure": "wracc"}
_SIGNED_SEQUENCES = _SEQUENCES | {"data": {"reader": {"use": "sequences", "signed": True}}}
_BICLUSTERS = ("levels", {"language": "bicluster"})
_POLYGONS = ("points", {"language": "polygon"})
_PARTITIONS = ("codes", {"language": "partition"})
_SCORED_POLYGONS = ("map", _WRACC_KEYS | {"language": "polygon"})

LONG_RUNS = {
    # search, or search/variant: data, the recipe's other keys, the search's options
    "add-intent": (*_ITEMS, {}),
    "balancespan": ("events", _SIGNED_SEQUENCES, {}),
    "basis": (*_ITEMS, {}),
    "beam": (*_TABLE, {"width": 5000, "depth": 20}),
    "beam/cover": (*_TABLE, {"width": 5000, "depth": 20, "selection": "cover"}),
    "box-ascent": ("additive", _LIKELIHOOD_KEYS, {"starts": 1000}),
    "cbo": (*_ITEMS, {}),
    "cbo/interval": ("levels", {"language": "interval"}, {}),
    "cbo/gradual": ("trends", {"language": "gradual"}, {}),
    "cbo/partition": (*_PARTITIONS, {}),
    "cbo/polygon": (*_POLYGONS, {}),
    "cboi": (*_ITEMS, {"implications": IMPLICATIONS_FILE}),
    "delaunay": (*_POLYGONS, {}),
    "dependencies": (*_PARTITIONS, {}),
    "dependency-basis": (*_PARTITIONS, {}),
    "dmvds": ("few codes", {"language": "tolerance"}, {}),
    "exhaustive": (*_TABLE, {}),
    "extreme-points": (*_POLYGONS, {}),
    "frequent": (*_ITEMS, {}),
    "fssd": (*_TABLE, {}),
    "generators": (*_ITEMS, {}),
    "gradual-rules": ("trends", {"language": "gradual-pairs"}, {}),
    "keys": (*_PARTITIONS, {}),
    "maximal": (*_ITEMS, {}),
    "mcts": (*_TABLE, {}),
    "mcts/gradual": ("trends", _WRACC_KEYS | {"language": "gradual"}, {}),
    "mcts/polygon": (*_SCORED_POLYGONS, {"rollout": "direct-freq"}),
    "mcts/polygon-rivals": (*_SCORED_POLYGONS, {"rollout": {"use": "tournament", "rivals": 1024}}),
    "mcts/sequence": ("events", _WINNER_SEQUENCES, {}),
    "portfolio": (*_TABLE, {}),
    "prefixspan": ("events", _SEQUENCES, {}),
    "refine-and-mine": (*_TABLE, {}),
    "residual": ("one rule", _LIKELIHOOD_KEYS, {"refit": "exhaustive", "iterations": 10**9}),
    "rules": (*_ITEMS, {}),
    "sample": (*_TABLE, {}),
    "seqscout": ("events", _WINNER_SEQUENCES, {}),
    "similar-columns": (*_BICLUSTERS, {"theta": 4}),
    "triadic": (*_BICLUSTERS, {}),
    "trimax": (*_BICLUSTERS, {"theta": 4}),
}
