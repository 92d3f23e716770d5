"""Each search stops on SIGINT and at its budgets, on an input that would take minutes."""

import functools
import json
import os
import signal
import threading
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

import patmine
from robustness.edge_checks import parse_strict_json
from robustness.long_runs import DATA_WRITERS, LONG_RUNS
from robustness.recipe_runs import IMPLICATIONS_FILE, REGISTRY, list_names

LINEAR_TIME_SEARCHES = {"rows", "violations"}  # These take about as long as reading the file.
SIGINT_DELAY_SECONDS = {"box-ascent": 1, "residual": 2}  # These bin the table before a pattern.
WARM_UP_ITERATIONS = {"box-ascent": 100, "residual": 570}  # Their later stages compile late.
MAX_LATENCY_SECONDS = 1.0  # CPU seconds, so that other processes do not count.


@pytest.fixture(scope="module")
def get_data_path(tmp_path_factory):
    directory = tmp_path_factory.mktemp("long")

    @functools.cache
    def get_path(name):
        DATA_WRITERS[name](directory / f"{name}.csv", np.random.default_rng(0))
        return directory / f"{name}.csv"

    return get_path


@pytest.fixture
def run_search(cli, get_data_path):
    Path(IMPLICATIONS_FILE).write_text("c0 -> c0\n")

    def run_command(name, *arguments, **budget):
        source, keys, options = LONG_RUNS[name]
        search = name.partition("/")[0]
        filters = ["top"] if "ranked" in REGISTRY.find("search", search).offers else []
        recipe = {"search": {"use": search, **options}, "filters": filters, **keys}
        budget = {"iterations": None, "patterns": None, "seconds": 20} | budget
        Path("r.yaml").write_text(json.dumps(recipe | {"budget": budget}))
        outcome = cli("run", "r.yaml", "--data", get_data_path(source), "--format=json", *arguments)
        return outcome.status, outcome.out or outcome.err

    return run_command


class InterruptSender(threading.Thread):
    """Sends SIGINT to this process `delay` seconds after `is_due()` returns True."""

    def __init__(self, is_due, delay):
        super().__init__(daemon=True)
        self._is_due, self._delay, self._exit_event = is_due, delay, threading.Event()

    def run(self):
        while not self._is_due() and not self._exit_event.wait(0.002):
            pass
        self.trigger_time = time.perf_counter()
        self._due_cpu_time = time.process_time() + self._delay  # Compiled code may hold the GIL.
        if not self._exit_event.wait(self._delay):
            os.kill(os.getpid(), signal.SIGINT)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self._exit_event.set()
        self.join()
        self.latency_seconds = time.process_time() - self._due_cpu_time


def is_searching():
    return signal.getsignal(signal.SIGINT) is not signal.default_int_handler


def test_every_search_has_a_long_run():
    assert {name.partition("/")[0] for name in LONG_RUNS} | LINEAR_TIME_SEARCHES == set(
        list_names("search")
    )


@pytest.mark.parametrize("name", LONG_RUNS)
def test_search_stops_promptly_at_the_time_budget_and_on_sigint(name, run_search):
    warm_up_iterations = WARM_UP_ITERATIONS.get(name, 3)
    assert run_search(name, iterations=warm_up_iterations, seconds=None)[0] == 0  # compiles
    start_time = time.process_time()
    status, text = run_search(name, "--count", seconds=0.15)
    cpu_seconds, stats = time.process_time() - start_time, parse_strict_json(text)["stats"]
    assert (status, stats["limit"]) == (0, "seconds")
    assert min(cpu_seconds, stats["search_seconds"]) < 0.15 + MAX_LATENCY_SECONDS / 2

    is_ranked = "ranked" in REGISTRY.find("search", name.partition("/")[0]).offers
    with InterruptSender(is_searching, SIGINT_DELAY_SECONDS.get(name, 0.1)) as sender:
        status, text = run_search(name, *([] if is_ranked else ["--count"]))
    document = parse_strict_json(text)
    assert (status, document["stopped"]) == (130, "interrupt")
    assert sender.latency_seconds < MAX_LATENCY_SECONDS
    assert document["patterns"] or not is_ranked


@pytest.mark.parametrize("filter_name", ["diverse", "local-optima", "relevant", "effect"])
def test_sigint_stops_a_filter_of_a_large_pool(filter_name, run_search, monkeypatch):
    is_ranking, ranked = threading.Event(), patmine.Pool.ranked
    arguments = f"--set=filters=[{filter_name}]", "--set=summaries=[]", "--count"
    run_search("mcts", *arguments, iterations=3)  # compiles
    monkeypatch.setattr(
        patmine.Pool, "ranked", lambda *arguments: is_ranking.set() or ranked(*arguments)
    )
    with InterruptSender(is_ranking.is_set, 0) as sender:
        status, text = run_search("mcts", *arguments, iterations=8000)
    assert (status, sender.latency_seconds < MAX_LATENCY_SECONDS) == (130, True)
    assert parse_strict_json(text)["stats"]["count"]


@pytest.mark.parametrize("name", ["cbo", "prefixspan", "trimax"])
def test_sigint_leaves_a_valid_file_of_streamed_patterns(name, run_search):
    def has_written():
        return any(path.stat().st_size > 100_000 for path in Path().iterdir())

    with InterruptSender(has_written, 0):
        assert run_search(name, "--output=out.json")[0] == 130
    result = patmine.load("out.json")
    assert result.stopped == "interrupt"
    assert len(result) > 20  # a pattern takes under 5,000 bytes


@pytest.mark.parametrize("name", LONG_RUNS)
def test_search_stops_at_the_memory_budget(name, run_search, monkeypatch):
    """The real RSS depends on earlier tests, so a fake one grows with each reading."""
    rss_values = iter(range(0, 10**15, 10**7))
    memory_info = psutil.Process().memory_info()
    monkeypatch.setattr(
        psutil.Process, "memory_info", lambda _: memory_info._replace(rss=next(rss_values))
    )
    status, text = run_search(name, "--count", memory="100MB")
    assert (status, parse_strict_json(text)["stats"]["limit"]) == (0, "memory")


@pytest.mark.parametrize("name", ["add-intent", "mcts", "sample"])
def test_allocating_search_keeps_its_rss_within_the_budget(name, run_search):
    process, sizes = psutil.Process(), []
    run_search(name, iterations=3)  # compiles
    initial_rss = process.memory_info().rss
    with InterruptSender(
        lambda: sizes.append(process.memory_info().rss) or sizes[-1] > initial_rss + 3e8, 0
    ):
        status, text = run_search(name, "--count", memory="90MB", seconds=None)
    assert (status, parse_strict_json(text)["stats"]["limit"]) == (0, "memory")
    assert max(sizes) - initial_rss < 90e6


@pytest.mark.parametrize(
    ("recipe", "source"), [("polygon-mcts", "map"), ("gradual-mcts", "trends")]
)
def test_random_refinement_fails_after_the_deadline(recipe, source, get_data_path):
    def collect_moves(**budget):
        settings = {"target.column": "y", "search.rollout": "naive", "budget": budget}
        space = patmine.run(recipe, get_data_path(source), overrides=settings).space
        random, moves = patmine.Random.from_seed(0), []
        for _ in range(150):
            root = space.candidate()
            space.cover(root.words, root.cover)
            moves.append(space.leap(root, 0, 1, random))
        return moves

    assert min(collect_moves(iterations=1, seconds=None)) >= 0
    assert collect_moves(iterations=None, seconds=0.01)[-1] == -1


def run_classifier(get_data_path, classifier, **settings):
    settings |= {"target.column": "y", "language.classifier": classifier, "language.max_rows": None}
    return patmine.run("debrouille", get_data_path("players"), overrides=settings)


def test_forest_trains_fewer_trees_under_a_time_budget(get_data_path, caplog):
    run_classifier(get_data_path, "naive-bayes")  # compiles
    start_time = time.process_time()
    result = run_classifier(
        get_data_path, "extra-trees", **{"language.trees": 5000, "budget.seconds": 1.5}
    )
    assert "timed out" in caplog.text
    cpu_seconds = time.process_time() - start_time
    assert min(cpu_seconds, result.stats["search_seconds"]) < 1.5 + 3 * MAX_LATENCY_SECONDS
    assert result[0].fields["pair"] == ["0", "1"]  # the labels are random


@pytest.fixture
def blocking_classifier(monkeypatch):
    """Simulate one long native call, without leaving a busy thread after the test."""
    entered, released = threading.Event(), threading.Event()

    def fit(model, *_):
        entered.set()
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        released.wait(10)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
        raise TimeoutError

    monkeypatch.setattr("sklearn.svm.SVC.fit", fit)
    yield entered
    released.set()


def test_classifier_that_completes_no_fold_in_time_raises_input_error(
    get_data_path, blocking_classifier
):
    with pytest.raises(patmine.InputError, match="finished no fold in time"):
        run_classifier(get_data_path, "svm", **{"budget.seconds": 0.2})


def test_sigint_does_not_wait_for_a_classifier(get_data_path, blocking_classifier):
    with (
        InterruptSender(blocking_classifier.is_set, 0.05) as sender,
        pytest.raises(KeyboardInterrupt),
    ):
        run_classifier(get_data_path, "svm")
    assert time.perf_counter() - sender.trigger_time < 8  # Excludes imports and compilation.
