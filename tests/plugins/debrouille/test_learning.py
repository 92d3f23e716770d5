"""Labelled rows through a classifier, and the evaluation."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

import patmine
from patmine_debrouille import learning
from patmine_debrouille.evaluation import compute_ranking_metrics


def make_players():
    """Return rows of four players, the first labelled both ann and zoe, and one rare label."""
    random = np.random.default_rng(0)
    names = np.repeat(["ann", "bob", "cy", "dee", "zoe", "rare"], [30, 25, 20, 20, 15, 1])
    styles = np.repeat([0, 1, 2, 3, 0, 1], [30, 25, 20, 20, 15, 1])
    speed = 10.0 * styles + random.normal(size=len(names))
    race = [None if row % 17 == 0 else "ZTPZ"[style] for row, style in enumerate(styles)]
    unused = {"constant": [1] * len(names), "empty": [None] * len(names)}
    return {"speed": speed, "race": race, "hand": styles % 2, "avatar": names} | unused


def run_debrouille(data=None, **overrides):
    language = {"trees": 10} | overrides.pop("language", {})
    overrides |= {"target": "avatar", "language": language}
    return patmine.run("debrouille", data or make_players(), overrides=overrides)


@pytest.mark.parametrize("votes", ["probabilities", "predictions"])
@pytest.mark.parametrize("classifier", ["extra-trees", "knn", "naive-bayes", "tree", "svm"])
def test_each_classifier_finds_the_alias(classifier, votes):
    best = run_debrouille(language={"classifier": classifier, "votes": votes})[0]
    assert (best.fields["pair"], best.support) == (["ann", "zoe"], 45)
    assert best.quality > 0.6


def test_forest_fitted_in_batches_finds_the_alias(monkeypatch):
    monkeypatch.setattr(learning, "_MAX_CELLS_PER_FOREST", 1500)
    assert run_debrouille()[0].fields["pair"] == ["ann", "zoe"]


def test_max_rows_limits_training_rows_but_not_test_rows(monkeypatch):
    training_counts, test_sizes, predict = [], [], learning._iter_votes

    def spy(training, labels, test, *rest):
        training_counts.append(np.bincount(labels).tolist())
        test_sizes.append(len(test))
        return predict(training, labels, test, *rest)

    monkeypatch.setattr(learning, "_iter_votes", spy)
    assert run_debrouille(language={"max_rows": 10})[0].fields["pair"] == ["ann", "zoe"]
    assert (training_counts, sum(test_sizes)) == ([[8] * 5] * 5, 110)


@pytest.mark.parametrize(("first", "step"), [(2**62, 1), (0.0, 5e-324), (-1.6e308, 8e307)])
def test_extreme_feature_values_still_distinguish_labels(first, step):
    values = [first, first, first + step, first + step + step]
    table = {"x": values * 10, "avatar": ["ann", "zoe", "bob", "eve"] * 10}
    result = patmine.run("debrouille", table, overrides={"target.column": "avatar"})
    assert [pattern.fields["pair"] for pattern in result] == [["ann", "zoe"]]


def test_membership_indexes_source_rows():
    names = make_players()["avatar"]
    assert (run_debrouille().membership()[:, 0] == np.isin(names, ["ann", "zoe"])).all()
    concepts = run_debrouille(filters=[], summaries=[])
    for pattern, members in zip(concepts, concepts.membership().T, strict=True):
        assert (members == np.isin(names, pattern.fields["labels"])).all()


def test_result_is_determined_by_the_seed():
    assert (
        run_debrouille(seed=1).patterns
        == run_debrouille(seed=1).patterns
        != run_debrouille(seed=2).patterns
    )


def test_labels_below_min_rows_are_dropped_with_a_warning(caplog):
    result = run_debrouille(language={"min_rows": 16, "min_score": 0})
    assert {name for p in result for name in p.fields["pair"]} == {"ann", "bob", "cy", "dee"}
    assert "'rare', 'zoe'" in caplog.text


def test_surrogates_and_known_pairs_are_evaluated(tmp_path):
    known = tmp_path / "known.csv"
    known.write_text("first,second\nzoe,ann\nbob,rare\n")
    settings = {"language": {"surrogates": 0.4, "split": 0.8}}
    result = run_debrouille(**settings, summaries=[{"use": "evaluation", "known": known, "top": 4}])
    assert {tuple(p.fields["pair"]): p.support for p in result.patterns[:4]} == {
        ("ann#1", "ann#2"): 30,
        ("ann#1", "zoe"): 39,
        ("zoe", "ann#2"): 21,
        ("bob#1", "bob#2"): 25,
    }
    metrics = result.stats["evaluation"]
    assert [metrics[name] for name in ("true_pairs", "f1", "map", "auc")] == [4, 1, 1, None]
    known.write_text("zoe,anne\n")
    with pytest.raises(patmine.InputError, match="line 1: unknown label 'anne'; did you mean"):
        run_debrouille(summaries=[{"use": "evaluation", "known": known}])


def test_ranking_metrics_match_scikit_learn():
    hits = np.random.default_rng(0).random(40) < 0.4
    metrics, ranks = compute_ranking_metrics(hits, 2 * hits.sum()), -np.arange(40)
    assert metrics["auc"] == pytest.approx(roc_auc_score(hits, ranks))
    assert metrics["map"] == pytest.approx(average_precision_score(hits, ranks) / 2)
    assert (metrics["recall"], metrics["precision"]) == (0.5, hits.mean())
    assert metrics["f1"] == pytest.approx(2 / (2 + 1 / hits.mean()))
    assert metrics["precision_at_10"] == hits[:10].mean()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"x": [1], "avatar": ["a"]}, "needs two labels with 5 rows or more"),
        ({"x": [1] * 10, "avatar": list("ab") * 5}, "no column varies"),
        ({"x": [1], "player": ["a"]}, "unknown column 'avatar'"),
    ],
)
def test_unusable_training_data_raises_input_error(data, message):
    with pytest.raises(patmine.InputError, match=message):
        run_debrouille(data)


def test_example_traces_give_the_planted_alias_groups():
    result = patmine.run("debrouille-traces", overrides={"filters.alias-groups.output": "groups"})
    assert sorted(p.fields["labels"] for p in result) == [["IIlIlI", "cedar"], ["fir", "smurf"]]


def test_uneven_surrogates_of_real_players_are_found(reference_data):
    overrides = {
        "target": "avatar",
        "language": {"min_rows": 10, "surrogates": 0.2, "split": 0.8},
        "summaries.evaluation.top": 24,
    }
    result = patmine.run("debrouille", reference_data / "players/features.csv", overrides=overrides)
    assert result.stats["evaluation"]["true_pairs"] == 12
    assert result.stats["evaluation"]["recall"] >= 0.9
