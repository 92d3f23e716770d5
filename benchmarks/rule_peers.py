"""Peers that propose rules. Each script defines `fit(X, table)` and `get_covers(model, X)`."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from benchmarks.harness import temporary_directory
from benchmarks.peers import Peer
from benchmarks.scenarios import Array

_BATCH = """
import pathlib, warnings, numpy as np, pandas as pd
warnings.simplefilter("ignore")
def discretize(X):
    encode = lambda c: pd.qcut(c, 4, labels=False) if c.dtype.kind in "if" else pd.factorize(c)[0]
    return pd.DataFrame({{name: encode(X[name]) for name in X}})
{script}
def job():
    for file in pathlib.Path(path).glob("*.csv"):
        table = pd.read_csv(file)
        X = table.drop(columns=["y", "treated"], errors="ignore")
        started = clock()
        model = fit(X, table)
        seconds = clock() - started
        covers = np.array(list(get_covers(model, X)), bool).reshape(-1, len(X))
        np.savez(file.with_suffix(".npz"), covers=np.packbits(covers, axis=1), seconds=seconds)
    return 0
"""


def propose_rules(peer: Peer, frames: Sequence[pl.DataFrame]) -> list[tuple[Array, float]]:
    """Return, for each frame, the [rows, candidates] covers and the CPU seconds of `fit`."""
    with temporary_directory() as directory:
        for index, frame in enumerate(frames):
            frame.write_csv(directory / f"{index}.csv")
        Peer(peer.package, _BATCH.format(script=peer.script)).time(directory, runs=1)
        proposals = []
        for index, frame in enumerate(frames):
            with np.load(directory / f"{index}.npz") as output:
                covers = np.unpackbits(output["covers"], axis=1, count=len(frame))
                proposals.append((covers.view(bool).T, float(output["seconds"])))
        return proposals


LIGHTGBM_RULES = Peer(
    "lightgbm,pandas",
    """
import lightgbm
def encode(X):
    return X.astype({name: "category" for name in X if X[name].dtype.kind not in "if"})
def fit(X, table):
    objective = "binary" if table.y.nunique() == 2 else "regression"
    parameters = dict(objective=objective, max_depth=4, num_threads=1, verbose=-1)
    return lightgbm.train(parameters, lightgbm.Dataset(encode(X), table.y), 50)
def get_covers(model, X):
    covers = []
    def visit(node, leaves):
        if "left_child" in node:
            covers.append(visit(node["left_child"], leaves) | visit(node["right_child"], leaves))
        else:
            covers.append(leaves == node.get("leaf_index", 0))
        return covers[-1]
    leaf_indices = model.predict(encode(X), pred_leaf=True, num_threads=1).T.copy()
    for tree, leaves in zip(model.dump_model()["tree_info"], leaf_indices):
        visit(tree["tree_structure"], leaves)
    return covers
""",
)
TREE_RULES = Peer(
    "scikit-learn,pandas",
    """
from sklearn.tree import DecisionTreeRegressor
def fit(X, table):
    tree = DecisionTreeRegressor(max_leaf_nodes=32, min_samples_leaf=20, random_state=0)
    return tree.fit(pd.get_dummies(X), table.y)
def get_covers(model, X):
    return model.decision_path(pd.get_dummies(X)).toarray().T
""",
)
PYSUBGROUP_RULES = Peer(
    "pysubgroup",
    """
import pysubgroup as ps
def fit(X, table):
    selectors = ps.create_selectors(X, nbins=10, intervals_only=False)
    if table.y.nunique() == 2:
        target, measure = ps.BinaryTarget("y", 1), ps.StandardQF(0.5)
    else:
        target, measure = ps.NumericTarget("y"), ps.StandardQFNumeric(0.5)
    task = ps.SubgroupDiscoveryTask(table, target, selectors, measure, result_set_size=50, depth=3)
    return ps.BeamSearch(beam_width=50).execute(task).to_descriptions()
def get_covers(model, X):
    return [subgroup.covers(X) for _, subgroup in model]
""",
)
CAUSAL_TREE = Peer(
    "econml",
    """
from econml.grf import CausalForest
def fit(X, table):
    forest = CausalForest(
        criterion="het",  # The default also splits on columns that only predict the outcome.
        n_estimators=1, inference=False, honest=False, max_samples=1.0, max_features=None,
        max_depth=6, min_samples_leaf=100, min_balancedness_tol=0.5, n_jobs=1, random_state=0,
    )
    return forest.fit(pd.get_dummies(X).to_numpy(float), table.treated, table.y)
def get_covers(model, X):
    return model.decision_path(pd.get_dummies(X).to_numpy(float))[0].toarray().T
""",
)
SLICELINE = Peer(
    "sliceline[optimized],pandas",
    """
from sliceline.slicefinder import Slicefinder
def fit(X, table):
    finder = Slicefinder(alpha=0.95, k=50, max_l=3, min_sup=0.01, verbose=False)
    return finder.fit(discretize(X).to_numpy(), table.y.to_numpy(float))
def get_covers(model, X):
    codes = discretize(X).to_numpy()
    for values in model.top_slices_:
        yield np.all([codes[:, i] == v for i, v in enumerate(values) if v is not None], axis=0)
sample = pd.DataFrame(np.random.default_rng(0).random((500, 4)))
fit(sample, sample.assign(y=sample[0] > 0.7))  # Compile its Numba functions before timing.
""",
)
# DivExplorer has no depth limit. With four levels per column, 1% support ends it at depth 3.
DIVEXPLORER = Peer(
    "divexplorer",
    """
from divexplorer import DivergenceExplorer
def fit(X, table):
    explorer = DivergenceExplorer(discretize(X).assign(y=table.y))
    itemsets = explorer.get_pattern_divergence(0.01, boolean_outcomes=["y"])
    return itemsets[itemsets.y_div > 0].nlargest(200, "y_t").itemset
def get_covers(model, X):
    items = pd.get_dummies(discretize(X), columns=X.columns, prefix_sep="=")
    return [items[list(itemset)].all(axis=1) for itemset in model]
""",
)
LIGHTGBM_WALL_TIME = Peer(
    "lightgbm,pandas,pyarrow",
    """
import time, lightgbm, pandas
clock = time.perf_counter
X = pandas.read_parquet(path)
y = X.pop("y")
X = X.astype({name: "category" for name in X if X[name].dtype.kind not in "if"})
parameters = dict(objective="binary", verbose=-1)
job = lambda: lightgbm.train(parameters, lightgbm.Dataset(X, y)).num_trees()
""",
)
