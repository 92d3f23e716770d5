import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import patmine
from patmine_sklearn import SubgroupFeatures

SHORT_TRANSFORMER = SubgroupFeatures(overrides={"constraints.max_length": 1})


@estimator_checks.parametrize_with_checks([SHORT_TRANSFORMER])
def test_transformer_passes_estimator_check(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_get_feature_names_out_error",
    ],
)
def test_transformer_passes_feature_name_check(check):
    getattr(estimator_checks, check)("SubgroupFeatures", SHORT_TRANSFORMER)


def generate_customers(seed, rows=300):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "target": random.integers(0, 10, rows),
            "plan": pd.Categorical(random.choice(["a", "b", "c"], rows)),
            "noise": np.where(random.random(rows) < 0.2, np.nan, random.random(rows).round(1)),
        }
    )
    return frame, ((frame["target"] >= 4) & (frame["plan"] == "b")).to_numpy()


def test_a_planted_rule_classifies_new_rows():
    (X, y), (new, new_labels) = generate_customers(0), generate_customers(1)
    model = make_pipeline(SubgroupFeatures(), LogisticRegression()).fit(X, np.where(y, "y", "n"))
    assert model[0].get_feature_names_out()[0] == "target >= 4 and plan = b"
    model = pickle.loads(pickle.dumps(model))
    assert ((model.predict(new) == "y") == new_labels).all()
    as_polars = pl.DataFrame({name: new[name].tolist() for name in new})
    assert (model[0].transform(as_polars) == model[0].transform(new)).all()


def test_a_planted_rule_predicts_a_number():
    (X, y), (new, new_labels) = generate_customers(0), generate_customers(1)
    noise = np.random.default_rng(2).normal(0, 0.1, len(y))
    model = make_pipeline(SubgroupFeatures(), LinearRegression()).fit(X, 5 * y + noise)
    assert model.score(new, 5 * new_labels) > 0.99


def test_multiclass_target_yields_feature_for_each_class():
    X, _ = generate_customers(0)
    y = X["target"] // 4
    features = SubgroupFeatures().set_output(transform="pandas").fit_transform(X, y)
    assert (features.dtypes == np.bool_).all()
    assert all(any((features[name] == (y == label)).all() for name in features) for label in y)


def test_only_significant_yields_no_feature_on_noise():
    X, y = generate_customers(0)
    y = np.random.default_rng(0).permutation(y)
    assert SubgroupFeatures().fit_transform(X, y).shape[1] > 0
    assert SubgroupFeatures(only_significant=True).fit_transform(X, y).shape == (len(X), 0)


class DropAll(patmine.Filter):
    """Drops every pattern."""

    def apply(self, batches):
        return (batch[:0] for batch in batches)


def test_empty_result_yields_constant_feature_that_pipeline_accepts():
    X, y = generate_customers(0)
    transformer = SubgroupFeatures(overrides={"filters": [DropAll()]})
    model = make_pipeline(transformer, LogisticRegression()).fit(X, y)
    assert len(transformer.results_[0]) == 0
    assert transformer.get_feature_names_out().tolist() == ["all rows"]
    assert model.predict_proba(X)[:, 1] == pytest.approx(y.mean(), abs=0.01)


def test_pickled_transformer_keeps_membership_and_transforms_single_rows():
    X, y = generate_customers(0)
    fitted = pickle.loads(pickle.dumps(SubgroupFeatures().fit(X, y)))
    features = fitted.transform(X)
    assert (features == fitted.results_[0].membership()).all()
    for index in (0, 1, int(X["noise"].isna().argmax())):
        assert (fitted.transform(X.iloc[[index]]) == features[index]).all()
