"""The benchmark workload of each built-in recipe."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import attrs
import polars as pl

from benchmarks import synthetic
from benchmarks.peers import DESBORDANTE, GRADUAL_MINING, ODIS, PYFIM, PYSUBGROUP, Peer


@attrs.frozen
class DataFile:
    name: str  # of its file
    make: Callable[[int], pl.DataFrame | Iterable[str]]
    rows: int  # of the small input

    def write(self, directory: Path, scale: int = 1) -> Path:
        rows = scale * self.rows
        path = directory / f"{rows}-{self.name}"
        if path.exists():
            return path
        if isinstance(content := self.make(rows), pl.DataFrame):
            content.write_csv(path)
        else:
            with path.open("w") as file:
                file.writelines(f"{line}\n" for line in content)
        return path


@attrs.frozen
class Workload:
    data: DataFile
    settings: Mapping[str, Any] = {}
    peer: tuple[Peer, *tuple[object, ...]] | None = None  # with its arguments
    files: Mapping[str, str] = {}  # a key that takes a path -> the text of that file

    def write_overrides(self, directory: Path) -> dict[str, Any]:
        paths = {key: directory / f"{self.data.name}.{key}" for key in self.files}
        for key, path in paths.items():
            path.write_text(self.files[key])
        return {**self.settings, **{key: str(path) for key, path in paths.items()}}


TABLE = DataFile("planted.csv", synthetic.make_planted, 300)
CAMPAIGN = DataFile("campaign.csv", synthetic.make_campaign, 1000)
LABELS = DataFile("labels.csv", synthetic.make_labelled, 300)
BASKETS = DataFile("baskets.fimi", synthetic.make_baskets, 1000)
TAXONOMY = DataFile("taxonomy.fimi", synthetic.make_taxonomy, 1000)
CONTEXT = DataFile("context.cxt", synthetic.make_context, 50)
ORDERS = DataFile("orders.csv", synthetic.make_orders, 1000)
FEW_ORDERS = attrs.evolve(ORDERS, rows=10)  # for the methods that look at pairs of rows
NUMBERS = DataFile("numbers.csv", synthetic.make_measurements, 30)
CLASSED_NUMBERS = DataFile("correlated.csv", synthetic.make_correlated, 10)
GRADES = DataFile("grades.csv", synthetic.make_grades, 1000)
MATRIX = DataFile("matrix.csv", partial(synthetic.make_grades, columns=12, levels=30), 50)
GRID = DataFile("grid.csv", partial(synthetic.make_grades, columns=2, levels=5), 1000)
POINTS = DataFile("points.csv", synthetic.make_points, 100)
CUBE = DataFile("cube.csv", synthetic.make_cube, 400)
TRIPLES = DataFile("triples.csv", synthetic.make_triples, 200)
PLAYERS = DataFile("players.csv", synthetic.make_players, 200)
TRACES = DataFile("traces.txt", synthetic.make_traces, 200)
DUELS = DataFile("duels.csv", synthetic.make_duels, 4000)
VISITS = DataFile("visits.spmf", synthetic.make_visits, 200)


def _with_min_support(support: float) -> dict[str, Any]:
    return {"constraints.min_support": support}


def _ask_question(column: str) -> dict[str, Any]:
    ignored = [name for name in ("arm", "period", "score") if name != column]
    return {"target": {"column": "y", "columns": [column]}, "data.ignore": ignored}


def _with_columns(names: str) -> dict[str, Any]:
    return {"data.columns": names.split()}


_CLASS = {"target": {"column": "y", "value": True}}
_SAMPLED = _CLASS | {"budget.iterations": 10_000}
_THREE_COLUMNS = _CLASS | _with_columns("x0 x1 c0")
_APRIORI = (PYSUBGROUP, "y", "True")
_YES = {"target.value": "yes"}
_AVATAR = {"target.column": "avatar"}
_SALES = _with_columns("city region country aisle quantity month weekday channel")
_AMOUNTS = _with_columns("price quantity total day month")
_FOUR_NUMBERS = _with_columns("column_0 column_1 column_2 column_6")
_BICLUSTERS = {"search.theta": 1, "search.min_columns": 3, "search.min_rows": 2}

WORKLOADS = {
    "discover": Workload(TABLE, _CLASS),
    "treatment-effect": Workload(CAMPAIGN, _ask_question("arm")),
    "metric-change": Workload(CAMPAIGN, _ask_question("period")),
    "prediction-error": Workload(CAMPAIGN, _ask_question("score")),
    "top-subgroups": Workload(TABLE, _CLASS, _APRIORI),
    "beam": Workload(TABLE, _CLASS, _APRIORI),
    "exhaustive": Workload(TABLE, _CLASS, _APRIORI),
    "mcts4dm": Workload(TABLE, _SAMPLED),
    "mcts4dm-paper": Workload(TABLE, _CLASS | {"budget.iterations": 1000}),
    "sampling": Workload(TABLE, _SAMPLED),
    "refine-and-mine": Workload(TABLE, _THREE_COLUMNS),
    "fssd": Workload(TABLE, _THREE_COLUMNS | {"budget.seconds": 3}),
    "exceptional-models": Workload(TABLE, {"target": {"column": "x8", "columns": ["x9"]}}),
    "multi-label": Workload(LABELS, {"target.column": "l0.."}),
    "concepts": Workload(BASKETS, _with_min_support(0.002), (PYFIM, "c", 0.002)),
    "frequent-itemsets": Workload(BASKETS, _with_min_support(0.002), (PYFIM, "s", 0.002)),
    "maximal-itemsets": Workload(BASKETS, _with_min_support(0.002), (PYFIM, "m", 0.002)),
    "generators": Workload(BASKETS, _with_min_support(0.002), (PYFIM, "g", 0.002)),
    "rules": Workload(BASKETS, _with_min_support(0.002) | {"search.min_confidence": 0.5}),
    "cboi": Workload(
        TAXONOMY, _with_min_support(0.01), files={"search.implications": synthetic.TAXONOMY}
    ),
    "context": Workload(TABLE),
    "implications": Workload(CONTEXT, {}, (ODIS, "canonical_basis_optimised")),
    "intervals": Workload(GRADES),
    "interval-generators": Workload(GRADES),
    "dependencies": Workload(ORDERS, {}, (DESBORDANTE, "HyFD", True)),
    "dependency-basis": Workload(ORDERS),
    "keys": Workload(ORDERS),
    "violations": Workload(ORDERS, {"search.lhs": ["customer"], "search.rhs": ["channel"]}),
    "partitions": Workload(ORDERS, _SALES),
    "dmvds": Workload(ORDERS, _SALES),
    "order-dependencies": Workload(ORDERS, _AMOUNTS),
    "similarity-dependencies": Workload(
        ORDERS, _AMOUNTS | {"language.tolerances": {"price": 10, "total": 100, "day": 2}}
    ),
    "pair-context": Workload(FEW_ORDERS, _SALES),
    "gradual": Workload(NUMBERS, _with_min_support(0.02), (GRADUAL_MINING, "GLCM", 0.02)),
    "grite": Workload(NUMBERS, _with_min_support(0.02)),
    "graank": Workload(NUMBERS, _with_min_support(0.2), (GRADUAL_MINING, "GRAANK", 0.2)),
    "gradual-rules": Workload(NUMBERS, _with_min_support(0.2)),
    "gradual-basis": Workload(NUMBERS, _with_min_support(0.2)),
    "gradual-paper": Workload(NUMBERS, _FOUR_NUMBERS),
    "gradual-lattice": Workload(NUMBERS, _FOUR_NUMBERS),
    "gradual-mcts": Workload(
        CLASSED_NUMBERS, {"target": {"column": "y", "value": "high"}, "budget.iterations": 1000}
    ),
    "trimax": Workload(MATRIX, _BICLUSTERS),
    "similar-columns": Workload(MATRIX, _BICLUSTERS | {"search.theta": 0}),
    "triadic": Workload(MATRIX, {"search.max_theta": 1, "search.min_columns": 3}),
    "n-clusters": Workload(CUBE, {"search.theta": 1}),
    "polyadic": Workload(TRIPLES),
    "polygons": Workload(GRID),
    "polygon-mcts": Workload(POINTS, _CLASS | {"budget.iterations": 200}),
    "prefixspan": Workload(VISITS, _with_min_support(0.02) | {"data.reader.label": "first"}),
    "emerging-sequences": Workload(VISITS, _YES | _with_min_support(0.02)),
    "balanced-sequences": Workload(VISITS, _YES | _with_min_support(0.02)),
    "seqscout": Workload(VISITS, _YES),
    "sequence-mcts": Workload(VISITS, _YES | {"budget.iterations": 2000}),
    "balancespan": Workload(DUELS, _with_min_support(0.02) | {"data.reader.window": 30}),
    "debrouille": Workload(PLAYERS, _AVATAR),
    "debrouille-paper": Workload(PLAYERS, _AVATAR),
    "debrouille-traces": Workload(TRACES),
}
