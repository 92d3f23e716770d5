import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import patmine

ROW_COUNT = 12_000


def generate_customers(seed=0, row_count=ROW_COUNT):
    random = np.random.default_rng(seed)
    columns = {
        "age": random.integers(18, 80, row_count),
        "income": random.lognormal(10, 0.5, row_count).round(),
        "region": random.choice(["north", "south", "east", "west"], row_count),
        "plan": random.choice(["basic", "plus", "pro"], row_count),
    }
    return pd.DataFrame(columns), random


def draw_outcomes(random, rates):
    return (random.random(len(rates)) < rates).astype(int)


def list_significant(result):
    return [pattern for pattern in result if pattern.fields["significant"]]


def assert_only_finding(result, rule):
    assert len(list_significant(result)) == 1, str(result)
    mask = result.membership()[:, 0]
    assert (mask & rule).sum() / (mask | rule).sum() > 0.9


@pytest.mark.parametrize("is_binary", [True, False])
def test_responders_are_found_and_a_prognostic_column_is_not(is_binary):
    frame, random = generate_customers()
    is_treated = random.random(ROW_COUNT) < 0.4
    responds = ((frame.age <= 40) & (frame.region == "south")).to_numpy()
    means = 0.1 + 0.35 * (frame.plan == "pro").to_numpy() + is_treated * (0.03 + 0.45 * responds)
    frame["y"] = (
        draw_outcomes(random, means) if is_binary else means + random.normal(0, 0.4, ROW_COUNT)
    )
    frame["arm"] = np.where(is_treated, "E-mail", "Control")
    result = patmine.discover(frame, "y", treatment="arm")
    assert_only_finding(result, responds)
    fields, arms = result[0].fields, frame[result.membership()[:, 0]].groupby("arm").y
    metric = "rate" if is_binary else "mean"
    assert (fields["control_rows"], fields["treated_rows"]) == tuple(arms.size())
    assert (fields[f"control_{metric}"], fields[f"treated_{metric}"]) == pytest.approx(
        tuple(arms.mean())
    )
    assert fields["effect"] == pytest.approx(arms.mean().diff().iloc[1])
    assert fields["effect_low"] < 0.48 < fields["effect_high"]
    assert fields["balanced"]


def test_unbalanced_arms_are_reported(caplog):
    frame, random = generate_customers()
    is_young = (frame.age <= 40).to_numpy()
    is_treated = draw_outcomes(random, np.where(is_young, 0.7, 0.4))
    result = patmine.discover(
        frame, draw_outcomes(random, 0.2 + 0.3 * is_treated * is_young), treatment=is_treated
    )
    assert result.stats["unbalanced_findings"][0] == 1
    assert "not balanced" in caplog.text


def test_hillstrom_womens_email_works_on_buyers_of_womens_goods(reference_data):
    result = patmine.discover(
        reference_data / "analysis/hillstrom.csv.gz",
        "visit",
        treatment="segment=Womens E-Mail",
        ignore=["conversion", "spend"],
    )
    assert result[0].description == "womens = 1"
    assert result[0].fields["significant"]
    assert result[0].fields["effect"] == pytest.approx(0.073, abs=0.001)
    assert result[0].fields["rest_effect"] == pytest.approx(0.011, abs=0.001)


def test_coin_tosses_on_ames_have_no_responders(reference_data):
    frame = pl.read_csv(reference_data / "analysis/ames_aa.csv.gz").drop("treated")
    tosses = np.random.default_rng(0).integers(0, 2, (20, len(frame)))
    results = (patmine.discover(frame, "Sale_Price", treatment=arms) for arms in tosses)
    assert sum(bool(list_significant(result)) for result in results) <= 1


def generate_periods(rate_change, share_change):
    frame, random = generate_customers(row_count=20_000)
    is_later = random.random(len(frame)) < 0.5
    is_paid = random.random(len(frame)) < 0.2 + share_change * is_later
    is_north = (frame.region == "north").to_numpy()
    frame["channel"] = np.where(is_paid, "paid", random.choice(["search", "direct"], len(frame)))
    frame["day"] = np.datetime64("2024-01-01") + random.integers(0, 31, len(frame)) + 31 * is_later
    frame["month"] = np.where(is_later, "February", "January")
    frame["y"] = draw_outcomes(random, 0.6 - 0.3 * is_paid + rate_change * is_north * is_later)
    return frame


@pytest.mark.parametrize(
    ("rate_change", "share_change", "expected"),
    [
        (-0.25, 0, {"region = north": ("rate", 1)}),
        (0, 0.25, {"channel = paid": ("mix", 1)}),
        (-0.25, 0.2, {"region = north": ("rate", 0.5), "channel = paid": ("mix", 0.5)}),
    ],
)
def test_planted_changes_are_found_and_shares_add_up(rate_change, share_change, expected):
    frame = generate_periods(rate_change, share_change)
    result = patmine.discover(frame, "y", compare="month")
    assert {pattern.description for pattern in list_significant(result)} == set(expected)
    for pattern in list_significant(result):
        kind, share = expected[pattern.description]
        assert pattern.fields["kind"] == kind
        assert pattern.fields[f"{kind}_contribution"] == pytest.approx(share, abs=0.25)
    means = frame.groupby("month").y.mean()
    assert result.stats["change"] == pytest.approx(means["February"] - means["January"])
    assert result.stats["periods"] == ["January", "February"]
    parts = [p.fields["mix_contribution"] + p.fields["rate_contribution"] for p in result]
    assert [pattern.fields["contribution"] for pattern in result] == pytest.approx(parts)
    assert sum(parts) + result.stats["remainder"] == pytest.approx(1)


def test_contribution_and_remainder_equal_the_textbook_decomposition():
    frame = generate_periods(0, 0.25)
    result = patmine.discover(frame, "y", compare="day=2024-02-01", top=1)
    rates = frame.groupby([frame.channel == "paid", "month"]).y.mean().unstack()
    shares = (frame.channel == "paid").groupby(frame.month).mean()
    gap, change = rates.loc[True] - rates.loc[False], result.stats["change"]
    mix = (shares["February"] - shares["January"]) * gap.mean()
    assert result[0].fields["mix_contribution"] == pytest.approx(mix / change)
    remainder = rates.loc[False, "February"] - rates.loc[False, "January"]
    assert result.stats["remainder"] == pytest.approx(remainder / change)


def test_change_of_share_without_another_rate_is_not_listed():
    frame = generate_periods(0, 0.25)
    frame["y"] = np.random.default_rng(1).integers(0, 2, len(frame))
    assert not list_significant(patmine.discover(frame, "y", compare="month"))


def generate_predictions(kind):
    frame, random = generate_customers()
    is_broken = ((frame.age >= 60) & (frame.plan == "plus")).to_numpy()
    is_wrong = random.random(ROW_COUNT) < np.where(is_broken, 0.5, 0.05)
    if kind == "numbers":
        truth = random.normal(50, 10, ROW_COUNT)
        predicted = truth + random.normal(size=ROW_COUNT) * np.where(is_broken, 4, 1)
    elif kind == "classes":
        truth = random.choice(["cat", "dog", "fox"], ROW_COUNT)
        predicted = np.where(is_wrong, random.permutation(truth), truth)
    else:
        labels = random.integers(0, 2, ROW_COUNT)
        truth, predicted = np.where(labels, "Yes", "No"), labels ^ is_wrong
        if kind == "probabilities":
            predicted = np.abs(predicted - random.random(ROW_COUNT) * 0.4)
    return frame.assign(y=truth, predicted=predicted), is_broken


@pytest.mark.parametrize(
    ("kind", "loss"),
    [
        ("numbers", "absolute"),
        ("classes", "error"),
        ("labels", "error"),
        ("probabilities", "log-loss"),
    ],
)
def test_error_slice_is_found_with_the_loss_that_suits_the_prediction(kind, loss):
    frame, is_broken = generate_predictions(kind)
    result = patmine.discover(frame, "y", prediction="predicted")
    assert result.stats["loss"] == loss
    assert_only_finding(result, is_broken)


@pytest.mark.parametrize(
    ("loss", "true_class"), [("false-positive", "No"), ("false-negative", "Yes")]
)
def test_one_kind_of_error_is_searched_among_the_rows_where_it_can_occur(loss, true_class):
    frame, is_broken = generate_predictions("labels")
    result = patmine.discover(frame, "y", prediction="predicted", loss=loss)
    assert_only_finding(result, is_broken & (frame.y == true_class).to_numpy())
    predicted = frame.predicted[result.membership()[:, 0]]
    assert result[0].fields["rate"] == pytest.approx(np.mean(predicted == (true_class == "No")))


def test_auc_and_calibration_are_reported_on_request():
    frame, _ = generate_predictions("probabilities")
    result = patmine.discover(frame, "y", prediction="predicted", metrics=["auc", "calibration"])
    rows, fields = frame[result.membership()[:, 0]], result[0].fields
    assert fields["auc"] == pytest.approx(roc_auc_score(rows.y == "Yes", rows.predicted))
    assert fields["predicted_rate"] == pytest.approx(rows.predicted.mean())
    assert fields["false_positive_rate"] == pytest.approx(
        np.mean(rows.predicted[rows.y == "No"] >= 0.5)
    )


@pytest.mark.parametrize(
    ("cells", "arguments", "message"),
    [
        (["a"], "--treatment other", "has only the arm 'a'"),
        (["control", "mail", ""], "--treatment other", "'other' is missing in 20 rows"),
        (["red", "blue"], "--treatment other", "pass --treatment other=ARM"),
        (["red", "blue", "green"], "--treatment other=red", "pass --control ARM"),
        (["2024"], "--compare other", "it needs two periods"),
        (["Q1", "Q2", "Q3"], "--compare other", "pass --compare other=LATER_PERIOD"),
        (["high", "low"], "--prediction other", "has values such as 'high', 'low'"),
        (["12.5", "70.25"], "--prediction other", "probabilities from 0 to 1"),
        (["yes", "no"], "--prediction other --loss brier", "loss must be one of error"),
        (["a", "b"], "--prediction other --compare other", "one question at a time"),
        (["a", "b"], "--loss error", "loss applies only with prediction"),
        (["a", "b"], "--treatment y", "a different treatment column"),
    ],
)
def test_bad_input_gets_one_line_with_the_cause(cli, cells, arguments, message):
    frame, random = generate_customers(row_count=60)
    frame.assign(y=random.choice(["yes", "no"], 60), other=np.resize(cells, 60)).to_csv(
        "t.csv", index=False
    )
    outcome = cli("discover", "t.csv", "--target", "y", *arguments.split())
    assert outcome.status == 2
    assert message in outcome.err
    assert outcome.err.count("\n") == 1
