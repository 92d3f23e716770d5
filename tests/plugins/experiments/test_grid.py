import csv
import re
import statistics
import time
from pathlib import Path

import polars as pl
import pytest

import patmine
from patmine_experiments import Experiment, run_experiment, sources
from support.paths import REPOSITORY_ROOT

ADELIE = {"target": {"column": "species", "value": "Adelie"}}


@pytest.mark.slow
def test_each_cell_equals_the_direct_run_with_its_labels(write_experiment):
    file = write_experiment("""
        variants:
          plain: mcts4dm
          short: {recipe: mcts4dm, constraints.max_length: 1}
        set: {constraints: {min_support: 20}}
        options: {budget.iterations: [5, 40]}
        one_at_a_time:
          search.select: [ucb1, {use: uct, cp: 0.1}]
          search.update: {average: mean}
        seeds: [3, 8]
    """)
    outcome = run_experiment(file)
    levels = {"ucb1": "ucb1", "uct(cp=0.1)": {"use": "uct", "cp": 0.1}, "average": "mean"}
    assert len(outcome.runs.unique(["variant", "budget.iterations", "level", "seed"])) == 24
    for index, row in enumerate(outcome.runs.iter_rows(named=True)):
        settings = ADELIE | {key: row[key] for key in ("budget.iterations", "seed")}
        settings |= {"constraints.min_support": 20, row["factor"]: levels[row["level"]]}
        settings |= {"constraints.max_length": 1} if row["variant"] == "short" else {}
        expected = patmine.run("mcts4dm", file.with_name("penguins.csv"), overrides=settings)
        stored, qualities = outcome.result(index), [pattern.quality for pattern in expected]
        assert (stored.recipe, stored.provenance) == (expected.recipe, expected.provenance)
        assert [p.description for p in stored] == [p.description for p in expected]
        assert (row["best_quality"], row["count"]) == (max(qualities), len(expected))
        assert row["mean_quality"] == pytest.approx(statistics.mean(qualities))
        assert row["sum_quality"] == pytest.approx(sum(qualities))
        assert (row["nodes"], row["status"]) == (expected.stats["nodes"], "done")
    assert pl.read_parquet("study-results/runs.parquet").equals(outcome.runs)
    assert pl.read_csv("study-results/runs.csv").columns == outcome.runs.columns
    last = outcome.history.group_by("variant", "budget.iterations", "level", "seed").last()
    assert sorted(last["quality"]) == pytest.approx(sorted(outcome.runs["best_quality"]))


@pytest.mark.slow
def test_later_keys_take_precedence_and_override_removes_an_axis(write_experiment):
    file = write_experiment("""
        set: {budget.iterations: 1, constraints.min_support: 1, filters.top.k: 1}
        options: {constraints.max_length: [1, 2], search.select: [uct, ucb1]}
        datasets:
          birds: {data: penguins.csv, target: sex, budget.iterations: 2, constraints.min_support: 2}
          other: {data: missing.csv}
        variants:
          own:
            recipe: mcts4dm
            datasets: [birds]
            budget.iterations: 3
            options: {constraints.max_length: [4]}
    """)
    outcome = run_experiment(file, overrides={"search.select": "sp-mcts"})
    recipe = outcome.result(0).recipe
    assert len(outcome.runs) == 1
    assert "search.select" not in outcome.runs.columns
    assert (recipe["constraints"]["min_support"], recipe["constraints"]["max_length"]) == (2, 4)
    assert (recipe["budget"]["iterations"], recipe["search"]["select"]["use"]) == (3, "sp-mcts")


@pytest.mark.slow
def test_quick_mode_and_data_dir_select_the_data(write_experiment, cli, tmp_path):
    write_experiment("""
        datasets:
          big: {data: big.csv, target: sex, source: ask the museum}
        variants:
          a: {recipe: mcts4dm, options: {budget.iterations: [900, 901]}, seeds: [7, 8, 9]}
          b: beam
        quick:
          data_dir: .
          datasets: {small: {data: penguins.csv, target: sex}}
          variants: [a]
          options: {budget.iterations: [5]}
          set: {filters.top.k: 2}
          seeds: 2
    """)
    status, _, err = cli("experiment", "study.yaml", "--data-dir", "far")
    assert status == 2
    assert f"study.yaml:2: there is no file {tmp_path}/far/big.csv (ask the museum)" in err
    assert not Path("study-results").exists()
    assert cli("experiment", "study.yaml", "--quick", "--data-dir", "far").status == 0
    runs = pl.read_parquet("study-quick-results/runs.parquet")
    assert runs.select("dataset", "budget.iterations", "seed", "count").rows() == [
        ("small", 5, 7, 2),
        ("small", 5, 8, 2),
    ]
    Path("far").mkdir()
    Path("penguins.csv").rename("far/big.csv")
    _, out, _ = cli("experiment", "study.yaml", "--data-dir", "far", "--only", "b", "--dry-run")
    assert out == "1 run in study-results: 1 to do, 0 already stored\n"
    assert not Path("study-results").exists()


@pytest.mark.slow
def test_take_equals_mining_a_truncated_file(write_experiment):
    file = write_experiment("""
        recipe: mcts4dm
        set: {budget.iterations: 50, take.columns: 2}
        options: {take.rows: [200]}
    """)
    pl.read_csv("penguins.csv", infer_schema=False)[:200, :3].write_csv("less.csv")
    expected = patmine.run("mcts4dm", "less.csv", overrides=ADELIE | {"budget.iterations": 50})
    actual = run_experiment(file).result(0)
    assert [(p.description, p.support) for p in actual] == [
        (p.description, p.support) for p in expected
    ]


@pytest.mark.slow
def test_a_random_take_grows_by_rows_and_changes_with_the_seed(write_experiment):
    Path("own.fimi").write_text("".join(f"{row}\n" for row in range(40)))
    file = write_experiment("""
        recipe: concepts
        datasets:
          own: {data: own.fimi, take.random: true, constraints.min_support: 1}
        options: {take.rows: [5, 10]}
        seeds: 2
    """)
    outcome = run_experiment(file)
    samples = [
        {p.description for p in outcome.result(index) if p.support == 1} for index in range(4)
    ]
    assert list(map(len, samples)) == [5, 5, 10, 10]
    assert samples[0] < samples[2] != samples[3] > samples[1]


@pytest.mark.slow
def test_generated_data_may_follow_the_seed(write_experiment):
    file = write_experiment("""
        recipe: mcts4dm
        set: {budget.iterations: 30, summaries: [recovery]}
        datasets:
          fixed: {data.reader: planted, target: class}
          fresh: {data.reader: planted, target: class, seeded: data.reader.seed}
        seeds: [1, 2]
    """)
    outcome = run_experiment(file)
    checksums = [outcome.result(index).provenance["data_sha256"] for index in range(4)]
    assert checksums[0] == checksums[1]
    assert len(set(checksums)) == 3
    assert outcome.runs["recovery"].is_between(0, 1).all()


@pytest.mark.slow
def test_count_stores_no_pattern_and_warns_if_partial(write_experiment):
    file = write_experiment(
        "recipe: concepts\ncount: yes\noptions: {budget.patterns: [5, null]}\ndatasets:\n"
    )
    outcome = run_experiment(file)
    assert outcome.runs["count"].to_list() == [5, len(patmine.run("concepts"))]
    assert len(outcome.result(1)) == 0
    assert list(outcome.iter_warnings()) == [
        "1 run stopped at budget.patterns, with a partial count."
    ]


@pytest.mark.slow
@pytest.mark.parametrize(("max_cached_bytes", "read_count"), [(1e9, 1), (0, 2)])
def test_a_file_is_not_read_again_for_each_run(
    write_experiment, monkeypatch, max_cached_bytes, read_count
):
    calls, read = [], sources.load_dataset
    monkeypatch.setattr(
        sources, "load_dataset", lambda *arguments: calls.append(1) or read(*arguments)
    )
    monkeypatch.setattr(sources, "_MAX_CACHED_BYTES", max_cached_bytes)
    file = write_experiment("recipe: mcts4dm\noptions: {budget.iterations: [1, 2, 3]}\nseeds: 3")
    assert (run_experiment(file).ran, len(calls)) == (9, read_count)


@pytest.mark.slow
def test_user_text_is_escaped_in_every_output(write_experiment, cli):
    name = "=1+1<script>alert(1)</script>\x1b"
    write_experiment(f"""
        title: "<img src=x>"
        variants: {{"{name[:-1]}\\e": mcts4dm}}
        options: {{budget.iterations: {{"@one": 1, "-two": 2}}}}
    """)
    assert "\x1b" not in cli("experiment", "study.yaml").out
    with Path("study-results/runs.csv").open() as file:
        rows = [(row["variant"], row["budget.iterations"]) for row in csv.DictReader(file)]
    assert rows == [(f"'{name}", "'@one"), (f"'{name}", "'-two")]
    assert pl.read_parquet("study-results/runs.parquet")["variant"][0] == name
    page = Path("study-results/report.html").read_text()
    assert "<script>alert" not in page
    assert "<img" not in page
    assert "&lt;script&gt;alert" in page


REMOTE_ADDRESS = "tcp://cluster.invalid:8786"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("recipe: beam\nseed: 3", "study.yaml:2: unknown key 'seed'; did you mean 'seeds'?"),
        ("format: 2\nnew: 1", "study.yaml:1: this file has format 2; this patmine reads format 1"),
        ("seeds: 2", "names no recipe"),
        (
            "variants:\n  a: baem",
            "study.yaml:2: recipe: unknown recipe 'baem'; did you mean 'beam'",
        ),
        ("variants:\n  a: own.yaml", "study.yaml:2: recipe: there is no file"),
        ("variants:\n  a: {seeds: 1}", "study.yaml:2: the variant names no recipe"),
        ("variants:\n  a: {extends: beam}", "study.yaml:2: extends: an experiment names its"),
        ("variants: [beam]", "study.yaml:1: variants: expected names or keys"),
        (
            "variants:\n  a: {recipe: beam, datasets: [bird]}",
            "2: datasets: unknown dataset 'bird'",
        ),
        ("recipe: beam\noptions:\n  search.width:\n  - 5\n  - wide", "study.yaml:5: search.width"),
        ("recipe: beam\noptions:\n  search.wdth: [5]", "study.yaml:3: search: unknown key 'wdth'"),
        ("recipe: beam\noptions: {search.width: 5}", "2: search.width: expected a list of values"),
        ("recipe: beam\noptions: {search.width: []}", "2: search.width: expected a list of values"),
        ("recipe: beam\noptions: {search.width: [5, 5]}", "the value '5' is given twice"),
        ("recipe: beam\noptions: {seed: [1, 2]}", "2: seed: an experiment's seeds are set by"),
        ("recipe: beam\nseeds: [1, 1]", "study.yaml:2: seeds: expected one seed or more"),
        ("recipe: beam\nseeds: 1e15", "study.yaml:2: seeds: expected a list, or a number"),
        ("recipe: beam\nset: {take.rows: 345}", "take.rows is 345, but the data has 344"),
        ("recipe: beam\nset: {take.columns: 8}", "take.columns is 8, but the data has 7"),
        ("recipe: beam\nset: {take.row: 8}", "study.yaml:2: take: unknown key 'row'"),
        ("recipe: beam\nset: {data.ignore: [sx]}", "2: data.ignore.0: unknown column 'sx'"),
        ("recipe: beam\nreport: {x: width}", "report.x: unknown axis 'width'"),
        ("recipe: beam\nquick: {seed: 1}", "study.yaml:2: quick: unknown key 'seed'"),
        ("recipe: beam\nworkers: 0", "study.yaml:2: workers: expected 1 to"),
        (
            f"recipe: beam\nworkers: {REMOTE_ADDRESS}",
            f"2: workers: a file alone cannot send your data to {REMOTE_ADDRESS}",
        ),
        (
            f"recipe: beam\nset: {{workers: '{REMOTE_ADDRESS}'}}",
            "2: workers: a file alone cannot send",
        ),
        (
            f"recipe: beam\noptions: {{workers: [1, '{REMOTE_ADDRESS}']}}",
            "2: workers: a file alone cannot",
        ),
    ],
)
def test_invalid_file_gives_a_one_line_error_before_any_run(write_experiment, cli, text, message):
    write_experiment(text)
    status, out, err = cli("experiment", "study.yaml", "--dry-run")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_oversized_grid_is_rejected_quickly(write_experiment):
    axes = "".join(f"  key{axis}: {list(range(30))}\n" for axis in range(30))
    file, start_time = write_experiment(f"recipe: beam\noptions:\n{axes}"), time.process_time()
    with pytest.raises(patmine.InputError, match="over 100,000 runs"):
        Experiment(file)
    assert time.process_time() - start_time < 2


def test_a_shipped_experiment_is_found_by_its_name(cli):
    assert "did you mean 'gradual'?" in cli("experiment", "gradul").err
    assert cli("experiment", "gradual", "--quick", "--dry-run").status == 0


def test_a_missing_file_points_to_a_page_that_exists(cli):
    (page,) = re.findall(r"docs/\S+\.md", cli("experiment", "gradual", "--data-dir", ".").err)
    assert (REPOSITORY_ROOT / page).is_file()
