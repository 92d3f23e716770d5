import functools
import itertools
import threading

import attrs
import numpy as np
import polars as pl
import pytest

import patmine
from patmine.runtime.actors import ActorPool
from patmine_concepts import subtrees
from support.loopback_cluster import LoopbackCluster

ENUMERATIONS = [
    *("concepts", "frequent-itemsets", "maximal-itemsets", "generators", "intervals"),
    *("interval-generators", "polygons", "gradual", "graank", "grite", "gradual-paper"),
    *("prefixspan", "balancespan", "trimax", "triadic", "similar-columns"),
]
RANDOM = np.random.default_rng(5)
BASKETS = pl.DataFrame({f"i{n}": RANDOM.random(150) < 0.55 for n in range(14)})
NUMERIC_TABLE = pl.DataFrame({f"x{n}": RANDOM.integers(0, 25, 120) for n in range(4)})
WIDE_TABLE = pl.DataFrame({f"x{n}": RANDOM.integers(0, 25, 60) for n in range(16)})
LABELLED_TABLE = NUMERIC_TABLE.with_columns(
    y=(pl.col("x0") > 9) ^ pl.Series(RANDOM.random(120) < 0.3)
)
JOBS = {
    "subtrees": ("concepts", BASKETS.select(pl.nth(range(9))), {}),
    "blocks": ("trimax", WIDE_TABLE, {"search.theta": 2}),
    "regions": ("exhaustive", LABELLED_TABLE, {"target": "y", "search.warm_start": None}),
    "trees": ("mcts4dm", LABELLED_TABLE, {"target": "y", "budget.iterations": 5001}),
    "shuffles": ("beam", LABELLED_TABLE, {"target": "y", "filters": ["top", "significance"]}),
}


def run_with_workers(recipe, data, overrides, workers):
    return patmine.run(recipe, data, overrides=overrides | {"workers": workers})


def summarize_result(result):
    return list(result), result.stopped, result.stats["iterations"]


@pytest.fixture
def short_time_slices(monkeypatch):
    """Split a small tree into as many work units as a large one."""
    monkeypatch.setattr(patmine.Workers, "time_slice_seconds", 1e-9)


@pytest.mark.parametrize("count", [1, 2])
def test_workers_run_calls_and_propagate_errors(count):
    with patmine.Workers(count) as workers:
        assert list(workers.map(abs, [-1, -2, 3])) == [1, 2, 3]
        is_calling_thread = workers.submit(threading.get_ident).result() == threading.get_ident()
        assert is_calling_thread == (count == 1)
        assert isinstance(workers.submit(divmod, 1, 0).exception(), ZeroDivisionError)


@pytest.mark.parametrize("recipe", ["implications", "beam"])
def test_serial_search_with_workers_logs_a_warning(recipe, caplog):
    patmine.run(recipe, overrides={"workers": 2})
    assert "runs on one thread" in caplog.text


@pytest.mark.usefixtures("short_time_slices")
@pytest.mark.parametrize("recipe", ENUMERATIONS)
def test_an_enumeration_is_the_same_on_threads(recipe, caplog):
    overrides = {"budget.iterations": 4000}
    serial, threaded = (
        summarize_result(run_with_workers(recipe, None, overrides, workers)) for workers in (1, 3)
    )
    assert serial[0]
    assert serial == threaded
    assert "one thread" not in caplog.text


@pytest.mark.usefixtures("short_time_slices")
@pytest.mark.parametrize("search", ["cbo", "extreme-points", "delaunay"])
def test_polygons_are_the_same_on_threads(search):
    points = NUMERIC_TABLE.select("x0", "x1").head(11)
    serial, parallel = (
        summarize_result(run_with_workers("polygons", points, {"search": search}, n))
        for n in (1, 2)
    )
    assert serial == parallel


@pytest.mark.usefixtures("short_time_slices")
def test_gradual_patterns_that_two_paths_reach_are_listed_once():
    tied_table = pl.DataFrame(
        {f"x{n}": np.random.default_rng(n).integers(0, 2, 9) for n in range(7)}
    )
    overrides = {"constraints.min_support": 2}
    serial, threaded = (
        summarize_result(run_with_workers("gradual", tied_table, overrides, n)) for n in (1, 3)
    )
    assert serial == threaded


@pytest.mark.parametrize("budget", [{}, {"budget.iterations": 2345}, {"budget.patterns": 777}])
@pytest.mark.parametrize("slice_seconds", [1e-9, 0.08])
def test_budget_truncates_serial_and_parallel_enumeration_equally(
    budget, slice_seconds, monkeypatch
):
    monkeypatch.setattr(patmine.Workers, "time_slice_seconds", slice_seconds)
    serial, parallel = (
        run_with_workers("concepts", BASKETS, budget, workers) for workers in (1, 2)
    )
    assert (list(serial), serial.stopped) == (list(parallel), parallel.stopped)


def test_traversal_reaches_only_later_paths():
    assert subtrees._can_seek((2, 3, 1), (2, 3))
    assert subtrees._can_seek((2, 1), (3, 0))
    assert not subtrees._can_seek((2,), (2, 0))
    assert not subtrees._can_seek((), (0,))


@pytest.mark.parametrize("filters", [[{"use": "top", "k": 1}], ["diverse", {"use": "top", "k": 5}]])
@pytest.mark.parametrize("measure", ["wracc", "precision", "chi-squared"])
def test_branch_and_bound_proves_the_same_qualities(measure, filters):
    recipe, data, overrides = JOBS["regions"]
    overrides = overrides | {"measure": measure, "filters": filters, "constraints.max_length": 2}
    serial, threaded = (run_with_workers(recipe, data, overrides, workers) for workers in (1, 3))
    assert serial.stopped == threaded.stopped == "complete"
    assert [p.quality for p in serial] == [p.quality for p in threaded]
    assert serial.stats["quality_bound"] == threaded.stats["quality_bound"]


def test_quality_bound_is_valid_when_budget_stops_parallel_search():
    recipe, data, overrides = JOBS["regions"]
    best = run_with_workers(recipe, data, overrides, 1)[0].quality
    for iterations in (1, 20, 70):
        truncated = run_with_workers(recipe, data, overrides | {"budget.iterations": iterations}, 2)
        assert truncated.stopped == "budget"
        assert truncated.stats["quality_bound"] >= best


def test_parallel_trees_split_the_iterations_deterministically():
    first, second = (run_with_workers(*JOBS["trees"], 2) for _ in range(2))
    assert summarize_result(first) == summarize_result(second)
    assert (first.stats["iterations"], first.stats["trees"]) == (5001, 2)
    recipe, data, overrides = JOBS["trees"]
    single_tree = run_with_workers(recipe, data, overrides | {"budget.iterations": 2501}, 1)
    assert first.stats["pool"] > single_tree.stats["pool"]
    assert first[0].quality >= single_tree[0].quality
    assert first.membership().sum(axis=0).tolist() == [p.support for p in first]


def test_trees_exhaust_a_small_space():
    data = LABELLED_TABLE.select(pl.col("x0", "x1") % 3, "y")
    serial, parallel = (
        run_with_workers("mcts4dm", data, {"target": "y", "filters": []}, n) for n in (1, 2)
    )
    assert parallel.stopped == "complete"
    assert [(p.quality, p.support) for p in serial] == [(p.quality, p.support) for p in parallel]


def test_p_values_do_not_depend_on_the_workers():
    serial, threaded = (run_with_workers(*JOBS["shuffles"], workers) for workers in (1, 3))
    assert serial.stats["shuffles"] == threaded.stats["shuffles"] > 1
    assert list(serial) == list(threaded)


@pytest.mark.parametrize("value", [0, -1, 5000, "many", "tcp://"])
def test_invalid_workers_value_is_rejected(value):
    with pytest.raises(patmine.InputError, match="threads, or a cluster's address"):
        patmine.run("concepts", overrides={"workers": value})


def test_an_address_with_an_unknown_scheme_is_rejected():
    with pytest.raises(patmine.InputError, match="no executor supports the address 'inproc://x:1'"):
        patmine.run("concepts", overrides={"workers": "inproc://x:1"})


def test_remote_address_in_a_file_needs_confirmation(cli, tmp_path, monkeypatch):
    """`check` connects to nothing."""
    address = "tcp://cluster.invalid:8786"
    (tmp_path / "remote.yaml").write_text(f"extends: concepts\nworkers: {address}\n")
    (tmp_path / "loopback.yaml").write_text("extends: remote.yaml\nworkers: tcp://127.0.0.1:8786\n")
    status, _, err = cli("check", "remote.yaml")
    assert status == 2
    assert "remote.yaml:2: workers: a file alone cannot send your data" in err
    assert cli("check", "loopback.yaml").status == 0
    assert cli("check", "remote.yaml", "--set", f"workers={address}").status == 0
    monkeypatch.setenv("DASK_SCHEDULER_ADDRESS", address)
    assert cli("check", "remote.yaml").status == 0


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("kill_call_index", [None, 2])
def test_cluster_result_equals_thread_result(job, kill_call_index, cluster, monkeypatch):
    from patmine_dask.cluster import Cluster

    # If a time slice is shorter than a round trip, each call runs only one MCTS iteration.
    for workers_class in (Cluster, patmine.Workers):
        monkeypatch.setattr(
            workers_class, "time_slice_seconds", {"regions": 0.02, "trees": 2}.get(job, 1e-9)
        )
    expected = run_with_workers(*JOBS[job], 2)
    call_counter, call = itertools.count(), ActorPool.call

    def call_then_kill(*arguments):
        future = call(*arguments)
        if next(call_counter) == kill_call_index:
            cluster.kill_one_worker()
        return future

    monkeypatch.setattr(ActorPool, "call", call_then_kill)
    assert summarize_result(run_with_workers(*JOBS[job], cluster.address)) == summarize_result(
        expected
    )
    assert next(call_counter) > 3


def test_shared_value_is_sent_once_per_worker_and_released(cluster):
    def create_identity():
        import os

        return [os.getpid(), os.urandom(8)]

    class Token:
        def __reduce__(self):
            return create_identity, ()

    with patmine.runtime.open_workers(cluster.address) as workers:
        token = Token()
        shared = workers.share(token)
        assert workers.share(token) == shared
        read_value = functools.partial(getattr, shared, "value")
        seen = {tuple(workers.submit_with_affinity(n % 2, read_value).result()) for n in range(8)}
        assert len(seen) == len({pid for pid, _ in seen}) == 2
        assert isinstance(workers.submit(divmod, 1, 0).exception(), ZeroDivisionError)
    with patmine.runtime.open_workers(cluster.address) as workers:
        assert isinstance(workers.submit(read_value).exception(), KeyError)


def test_plugin_missing_on_a_worker_raises_with_its_name():
    with LoopbackCluster(PATMINE_DISABLE="mcts") as incomplete_cluster:
        incomplete_cluster.restore_workers(1)
        with pytest.raises(patmine.InputError, match=r"needs the plugin 'mcts' .* worker tcp://"):
            patmine.run("mcts4dm", overrides={"workers": incomplete_cluster.address})


def test_a_cluster_that_loses_every_worker_ends_the_run(cluster, monkeypatch):
    monkeypatch.setattr("patmine_dask.cluster.WORKER_LOSS_TIMEOUT_SECONDS", 0)
    with patmine.runtime.open_workers(cluster.address) as workers:
        cluster.kill_one_worker()
        cluster.kill_one_worker()
        with pytest.raises(patmine.InputError, match="has no worker left"):
            workers.submit(abs, 1).result(30)


def test_locally_defined_language_runs_on_a_cluster(cluster):
    class Cuts(patmine.ObjectSpace):
        def root(self):
            return ()

        def refine(self, cuts):
            return [(*cuts, (index, 12)) for index in range(cuts[-1][0] + 1 if cuts else 0, 4)]

        def select(self, cuts):
            tests = [self.task.data.columns[index].values > cut for index, cut in cuts]
            return np.all([np.ones(self.rows, bool), *tests], axis=0)

    @attrs.frozen(slots=False)
    class CutLanguage(patmine.Language):
        name = "cuts"
        offers = frozenset({"steps"})

        def bind(self, task):
            return Cuts(task)

    recipe = {"language": CutLanguage, "search": "mcts", "target": "y"}
    local, remote = (
        run_with_workers(recipe, LABELLED_TABLE, {}, workers) for workers in (1, cluster.address)
    )
    assert len(local) == 16
    assert list(local) == list(remote)


# With no time budget and no proof, nothing in these depends on the clock or the workers.
DETERMINISTIC_OVERRIDES = {
    "budget.seconds": None,
    "search.prove": None,
    "search.stages": [{"search": "beam"}],
}


def make_shuffle_overrides(shuffles):
    significance = {"use": "significance", "shuffles": shuffles}
    return DETERMINISTIC_OVERRIDES | {
        "filters": [{"use": "top", "k": 40}, "every-class", significance, "effect"]
    }


def test_multi_class_discover_on_a_cluster_equals_the_local_result(cluster):
    overrides = make_shuffle_overrides(19) | {"target": {"column": "species", "value": None}}
    local, remote = (run_with_workers("discover", None, overrides, n) for n in (1, cluster.address))
    assert len({pattern.fields["class"] for pattern in local}) == 3
    assert local.stats["shuffles"] == remote.stats["shuffles"] == 19
    assert list(local) == list(remote)


def test_multi_label_p_values_do_not_depend_on_the_workers(cluster):
    serial, threaded, remote = (
        run_with_workers("multi-label", None, make_shuffle_overrides(39), n)
        for n in (1, 3, cluster.address)
    )
    assert serial.stats["shuffles"] == 39
    assert list(serial) == list(threaded) == list(remote)


def test_compiled_local_measure_runs_on_a_cluster(cluster):
    class NetBenefit(patmine.Measure):
        cost: float = patmine.option(2.0, "The cost of a negative row.")

        @patmine.native
        def score(self, positives, negatives, all_positives, all_negatives):
            return positives - self.cost * negatives

    overrides = {"target": "y", "measure": NetBenefit, "budget.iterations": 200}
    local, remote = (
        run_with_workers("mcts4dm", LABELLED_TABLE, overrides, n) for n in (2, cluster.address)
    )
    assert summarize_result(local) == summarize_result(remote)


def test_cancellation_reaches_a_call_on_a_cluster(cluster):
    deadline = patmine.runtime.Deadline()
    with patmine.runtime.open_workers(cluster.address) as workers:
        shared = workers.share(deadline)
        assert not workers.submit(lambda: shared.value.cancel_event.is_set()).result()
        calls = [workers.submit(lambda: shared.value.cancel_event.wait(60)) for _ in range(3)]
        deadline.cancel_event.set()
        assert [call.result() for call in calls] == [True] * 3
