"""Every installed component satisfies its laws. A new one is covered with no change here, if the
kit's table or a shipped recipe's example suits it."""

import contextlib
import sqlite3

import numpy as np
import polars as pl
import pytest

import patmine
from patmine import testing

REGISTRY = patmine.Registry()
COMPONENTS = {
    f"{kind}-{entry.name}": entry.value
    for kind in REGISTRY.get_kinds()
    for entry in REGISTRY.get_entries(kind)
}
TABLE = {"x": [3, 1, None, 2], "y": [0.5, 1.5, 2.5, 0.5], "kind": ["b", "a", "b", None]}
POINTS = {"x": [0, 4, 4, 0, 2, 1, 2, 2], "y": [0, 0, 3, 3, 1, 2, 0, 1]}
TEXTS = {
    "reader-jsonl": ("rows.jsonl", '{"x": 1, "kind": "b"}\n{"x": null, "kind": "a"}\n'),
    "reader-arff": (
        "rows.arff",
        "@relation r\n@attribute x real\n@attribute k {b,a}\n@data\n1,b\n?,a\n",
    ),
    "reader-cross-table": ("crosses.csv", "name,a,b\nu,x,\nv,x,x\nw,,x\n"),
    "reader-baskets": ("orders.csv", "order,item\n1,tea\n1,jam\n2,tea\n3,egg\n"),
    "reader-items": ("baskets.csv", "tea,jam\njam\negg,jam,tea\n"),
    "reader-event-log": ("log.csv", "who,trace,event,time\nu,1,a,0\nu,1,b,1\nv,2,a,0\nv,2,c,2\n"),
}
KEYS = {
    "reader-frame": {"data": TABLE},
    "reader-event-log": {"target": "who"},
    "language-fuzzy": {"extends": "debrouille", "language.concepts": "all"},
    "writer-svg": {"extends": "concepts"},
    "writer-dot": {"extends": "concepts"},
    "writer-geojson": {"language": "polygon"},
    "filter-bounding-box": {"data.columns": ["x", "y"]},
    "search-delaunay": {"data": POINTS},
    "search-extreme-points": {"data": POINTS},
    "summary-evaluation": {
        "extends": "debrouille-traces",
        "filters": ["pairs"],
        "language.surrogates": 0.5,
        "language.trees": 5,
    },
    **{
        f"writer-{name}": {"extends": "context"}
        for name in ("cxt", "fimi", "cross-table", "baskets")
    },
}
CONFUSION = {"": list("abc"), "a": [0.5, 0.4, 0.1], "b": [0.1, 0.5, 0.4], "c": [0.4, 0.1, 0.5]}


@pytest.fixture(scope="module")
def reader_files(tmp_path_factory):
    """Data for the readers that no shipped recipe uses."""
    import openpyxl

    directory = tmp_path_factory.mktemp("conformance")
    paths = {key: directory / name for key, (name, _) in TEXTS.items()}
    for key, (_, text) in TEXTS.items():
        paths[key].write_text(text)
    np.save(paths.setdefault("reader-numpy", directory / "rows.npy"), np.arange(12.0).reshape(4, 3))
    pl.DataFrame(TABLE).write_parquet(
        paths.setdefault("reader-parquet", directory / "rows.parquet")
    )
    database_path = paths.setdefault("reader-database", directory / "rows.sqlite")
    with contextlib.closing(sqlite3.connect(database_path)) as connection, connection:
        connection.execute("CREATE TABLE samples (x INTEGER, y REAL, kind TEXT)")
        rows = zip(*TABLE.values(), strict=True)
        connection.executemany("INSERT INTO samples VALUES (?, ?, ?)", rows)
    workbook = openpyxl.Workbook()
    for row in [list(TABLE), *zip(*TABLE.values(), strict=True)]:
        workbook.active.append(row)
    workbook.save(paths.setdefault("reader-excel", directory / "rows.xlsx"))
    (directory / "qualities.csv").write_text("good\tbad\n1\t0\n0\t1\n1\t1\n")
    paths.setdefault("reader-mcts4dm", directory / "properties.csv").write_text(
        "x\ty\n1\t2\n3\t4\n5\t7\n"
    )
    return paths


def _run_laws(component, **keys):
    passed_laws = []
    for case in testing.cases(component, **keys):
        with contextlib.suppress(testing.NotClaimed):
            case()
            passed_laws.append(case.law.name)
    return passed_laws


@pytest.mark.parametrize("name", COMPONENTS)
def test_installed_component_satisfies_its_laws(name, reader_files, request):
    keys = {"data": reader_files.get(name), **KEYS.get(name, {})}
    if name == "executor-dask":
        keys["workers"] = request.getfixturevalue("cluster").address
    passed_laws = _run_laws(COMPONENTS[name], **keys)
    common_laws = [case.law.name for case in testing.cases(patmine.Duplicates)][:5]
    assert passed_laws[:5] == common_laws
    assert len(passed_laws) > 5 or COMPONENTS[name].kind == "view"


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("language-table", {"language.value_sets": True}),
        ("language-table", {"language.round": True, "measure": "gini"}),
        ("language-itemset", {"search": "beam"}),
        ("language-interval", {"seed": 1}),
        ("language-gradual", {"search": "beam"}),
        ("language-polygon", {"search": "beam"}),
        ("search-triadic", {"extends": "polyadic"}),
        ("search-cbo", {"data": POINTS, "language": "interval"}),
        ("search-exhaustive", {"measure": "gini"}),
        ("search-mcts", {"language": "itemset"}),
        ("filter-significance", {"filters": [{"use": "significance", "method": "holdout"}]}),
    ],
    ids=str,
)
def test_component_with_non_default_options_satisfies_its_laws(name, keys):
    assert len(_run_laws(COMPONENTS[name], **keys)) > 8


@pytest.mark.parametrize("concepts", ["all", "of-pairs"])
def test_fuzzy_offers_a_closure_only_if_it_lists_every_concept(concepts):
    """No pair of these three labels generates the concept of them all."""
    language = COMPONENTS["language-fuzzy"](concepts=concepts)
    passed_laws = _run_laws(language, extends="debrouille", data=CONFUSION)
    assert ("closure_is_idempotent" in passed_laws) == (concepts == "all")
    assert ("trees_count_true_supports" in passed_laws) == (concepts == "of-pairs")
