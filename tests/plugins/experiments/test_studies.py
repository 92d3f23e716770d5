"""Each built-in experiment has a valid grid, and its quick mode shows the claimed effect."""

import polars as pl
import pytest

from patmine_experiments import run_experiment
from support.paths import REPOSITORY_ROOT

STUDIES = sorted(path.stem for path in REPOSITORY_ROOT.glob("recipes/experiments/*.yaml"))


@pytest.fixture
def run_quick(tmp_path):
    def run(study):
        outcome = run_experiment(study, tmp_path, quick=True)
        assert set(outcome.runs["status"]) == {"done"}
        return outcome.runs

    return run


def get_metric(runs, name, **labels):
    values = runs.filter(**labels)[name].to_list()
    assert values
    return values


def test_each_study_has_a_test_and_a_section():
    assert all(f"test_{study.replace('-', '_')}" in globals() for study in STUDIES)
    claims = (REPOSITORY_ROOT / "docs/claims.md").read_text()
    assert len(STUDIES) == claims.count("Study: `")
    assert all(f"Study: `{study}`" in claims for study in STUDIES)


@pytest.mark.slow
@pytest.mark.parametrize("study", STUDIES)
def test_the_full_grid_is_valid(study, reference_data, cli):
    outcome = cli("experiment", study, "--data-dir", reference_data, "--dry-run")
    assert outcome.status == 0, outcome.err


@pytest.mark.slow
def test_mcts_policies(run_quick):
    runs = run_quick("mcts-policies").filter(variant="authors")

    def get_diversity(policy, level):
        return get_metric(runs, "diversity", factor=f"search.{policy}", level=level)

    assert max(get_diversity("memory", "none")) < min(get_diversity("memory", "top-1"))
    assert max(get_diversity("memory", "top-1")) < min(get_diversity("memory", "all"))
    # The authors' own level of each factor must be the same configuration.
    authors_levels = {
        "select": "sp-mcts",
        "expand": "random",
        "rollout": "large-freq",
        "reward": "max",
    }
    authors_levels |= {"expand.duplicates": "unify", "expand.refinement": "label", "update": "max"}
    assert all(
        get_diversity(*level) == get_diversity("memory", "top-1")
        for level in authors_levels.items()
    )


@pytest.mark.slow
def test_searches(run_quick):
    runs = run_quick("searches")
    assert get_metric(runs, "stopped", variant="exhaustive") == ["complete"]
    (exact,) = get_metric(runs, "diversity", variant="exhaustive")
    for variant in ("mcts", "mcts-authors", "sampling"):
        assert get_metric(runs, "diversity", variant=variant) == pytest.approx([exact])
    assert 0 < get_metric(runs, "diversity", variant="beam")[0] <= exact


@pytest.mark.slow
def test_planted_patterns(run_quick):
    runs = run_quick("planted-patterns")
    exact = get_metric(runs, "recovery", variant="exhaustive")
    assert min(exact) > 0.9
    assert len(set(exact)) == 2  # each seed has its own table
    assert get_metric(runs, "recovery", variant="mcts") == pytest.approx(exact)


@pytest.mark.slow
def test_refine_and_mine(run_quick):
    runs = run_quick("refine-and-mine")
    (best,) = get_metric(runs, "best_quality", variant="prove")
    gap = best - runs["best_quality"]
    assert gap.max() > 0.1
    assert (gap <= runs["accuracy_bound"] + 1e-12).all()
    assert (runs["accuracy_bound"] <= runs["theorem_2_bound"] + 1e-12).all()
    for bound in ("accuracy_bound", "theorem_2_bound", "specificity_bound"):
        early, later, last = get_metric(runs, bound, variant="enumerate")
        assert early > later > last == 0


@pytest.mark.slow
def test_gradual(run_quick):
    runs = run_quick("gradual").pivot("variant", index=["factor", "level"], values="count")
    assert (runs["algorithm-1"] <= runs["closed"]).all()
    assert (runs["closed"] <= runs["frequent"]).all()
    few_rows = runs.row(by_predicate=pl.col("level") == "10", named=True)
    assert 0 < few_rows["algorithm-1"] < few_rows["closed"] < few_rows["frequent"]


@pytest.mark.slow
def test_balancespan(run_quick):
    runs = run_quick("balancespan")
    low, middle, high = runs["count"]
    assert low > middle > high
    assert runs["balance_min"].min() >= 0.5
    assert runs["balance_max"][0] > runs["balance_max"][-1]


@pytest.mark.slow
def test_debrouille(run_quick):
    runs = run_quick("debrouille")
    default, printed = (
        get_metric(runs, "evaluation.map", variant=v) for v in ("default", "printed")
    )
    assert sum(default) > sum(printed) > 0


@pytest.mark.slow
def test_polygons(run_quick):
    runs = run_quick("polygons")
    box, polygon = (runs.filter(variant=name).row(0, named=True) for name in ("box", "polygon"))
    assert box["stopped"] == "complete"
    assert polygon["best_quality"] > box["best_quality"]
    assert polygon["density_mean"] > box["density_mean"] > 0
