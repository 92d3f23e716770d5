"""Builds a `ConfusionMatrix` from labelled feature rows, with a cross-validated classifier."""

import warnings
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from patmine import Column, Dataset, InputError, Task
from patmine.common import format_name_list, logger
from patmine.runtime import Deadline
from patmine_debrouille.confusion import ConfusionMatrix, factorize_labels
from patmine_debrouille.options import FuzzyOptions
from patmine_debrouille.timeout import sum_until_deadline

MAX_CELLS = 50_000_000
"""The limit on rows times labels. A tree stores a share of each label per node: 16 bytes a cell."""

_MAX_CELLS_PER_FOREST = 10_000_000  # bounds the trees that are in memory at once
_MAX_LEVELS = 200
_NEIGHBOUR_COUNT = 10


def learn_confusion_matrix(task: Task, options: FuzzyOptions) -> ConfusionMatrix:
    assert task.first_target is not None
    random = np.random.default_rng(task.seed)
    origins, label_by_row, dropped = _select_active_labels(task.first_target, options.min_rows)
    names, origins = _split_surrogates(origins, label_by_row, options, random)
    rows = np.flatnonzero(label_by_row >= 0)
    if len(rows) * len(names) > MAX_CELLS:
        problem = f"{len(rows):,} rows times {len(names):,} labels exceeds {MAX_CELLS:,}"
        advice = "raise language.min_rows, sample the rows, or pass your own confusion matrix"
        raise InputError(f"{problem}; {advice}", key="data.path")
    # Extra trees split uniformly in a range, so on skewed counts they mostly isolate outliers.
    features = _encode_features(task.data.take(rows), by_rank=options.classifier == "extra-trees")
    counts = _cross_validate(features, label_by_row[rows], options, random, task.deadline)
    actual, predicted = np.nonzero(counts)
    confusion = ConfusionMatrix.create(
        names, actual, predicted, counts[actual, predicted], label_by_row
    )
    return attrs.evolve(confusion, origins=origins, dropped=dropped)


def _select_active_labels(
    column: Column, min_rows: int
) -> tuple[list[str], NDArray[np.intp], list[str]]:
    """Return the labels with `min_rows` rows, the label index of each row, and the rest."""
    names, label_by_row = factorize_labels(column)
    is_active = np.bincount(label_by_row, minlength=len(names)) >= min_rows
    if is_active.sum() < 2:
        problem = f"{column.name!r} needs two labels with {min_rows} rows or more"
        found = f"{is_active.sum()} of its {len(names)} labels have as many"
        raise InputError(f"{problem}, but {found}; see language.min_rows", key="target.column")
    dropped = [names[label] for label in np.flatnonzero(~is_active)]
    if dropped:
        logger.warning(
            "left out %d labels with fewer than language.min_rows = %d rows: %s",
            *(len(dropped), min_rows, format_name_list(dropped)),
        )
    renumbered = np.where(is_active, np.cumsum(is_active) - 1, -1)
    return [names[label] for label in np.flatnonzero(is_active)], renumbered[label_by_row], dropped


def _split_surrogates(
    origins: list[str],
    label_by_row: NDArray[np.intp],
    options: FuzzyOptions,
    random: np.random.Generator,
) -> tuple[list[str], list[str]]:
    """Split the most frequent labels in two, and return the new names and origins.

    `label_by_row` is updated in place.
    """
    names, origins = list(origins), list(origins)
    separator = "#"
    while any(separator in name for name in names):
        separator += "#"
    split_count = max(round(options.surrogates * len(names)), options.surrogates > 0)
    for label in np.argsort(-np.bincount(label_by_row[label_by_row >= 0]), kind="stable")[
        :split_count
    ]:
        rows = random.permutation(np.flatnonzero(label_by_row == label))
        first_size = min(max(round(options.split * len(rows)), 1), len(rows) - 1)
        label_by_row[rows[first_size:]] = len(names)
        names[label] = f"{origins[label]}{separator}1"
        names.append(f"{origins[label]}{separator}2")
        origins.append(origins[label])
    return names, origins


def _encode_features(data: Dataset, *, by_rank: bool) -> NDArray[np.float32]:
    """Return features scaled to [0, 1]. No label is used, so the folds may share them."""
    features = [
        feature
        for column in data.columns
        for feature in _iter_features(column, by_rank)
        if np.ptp(feature) > 0
    ]
    if not features:
        raise InputError(
            "no column varies, so no feature distinguishes the labels", key="data.path"
        )
    return np.stack(features, axis=1, dtype=np.float32)


def _iter_features(column: Column, by_rank: bool) -> Iterator[NDArray[np.float32]]:
    yield column.missing.astype(np.float32)
    if column.missing.all():
        return
    if column.type in {"numeric", "date"}:
        values = _rescale_values(column)
        values[column.missing] = np.median(values[~column.missing])
        if by_rank:
            _, positions, ties = np.unique(values, return_inverse=True, return_counts=True)
            values = (np.cumsum(ties) - ties / 2)[positions]
        yield ((values - values.min()) / (np.ptp(values) or 1)).astype(np.float32)
        return
    is_present = ~column.missing[column.get_row_indices()]
    rows, codes = column.get_row_indices()[is_present], column.values[is_present]
    counts = np.bincount(codes)
    for level in np.argsort(-counts, kind="stable")[:_MAX_LEVELS]:
        if counts[level] > 1:  # a level that occurs once is never in both training and test rows
            indicator = np.zeros(len(column.missing), np.float32)
            indicator[rows[codes == level]] = 1
            yield indicator


def _rescale_values(column: Column) -> NDArray[np.float64]:
    """Return `column` as floats whose range cannot overflow, keeping large integers distinct."""
    present = column.values[~column.missing]
    if column.values.dtype.kind == "f":
        exponent = np.frexp(abs(present).max())[1]
        return np.asarray(np.ldexp(np.where(column.missing, 0, column.values), -exponent))
    return np.asarray((column.values - present.min()).view(np.uint64), np.float64)


def _cross_validate(
    features: NDArray[np.float32],
    labels: NDArray[np.intp],
    options: FuzzyOptions,
    random: np.random.Generator,
    deadline: Deadline,
) -> NDArray[np.float64]:
    # Round-robin by label. Unlike StratifiedKFold, this accepts labels with few rows.
    ranks = np.argsort(np.lexsort((random.random(len(labels)), labels)))
    folds = ranks % options.folds
    is_sampled = ranks - np.searchsorted(np.sort(labels), labels) < (options.max_rows or np.inf)
    counts, fold_count, complete_fold_count = np.zeros((labels.max() + 1,) * 2), folds.max() + 1, 0
    for fold in range(fold_count):
        is_test = folds == fold
        is_training = is_sampled & ~is_test
        training_classes, training_labels = np.unique(labels[is_training], return_inverse=True)
        vote_batches = _iter_votes(
            features[is_training], training_labels, features[is_test], options, random
        )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The number of unique classes")
            shares, is_complete = sum_until_deadline(
                vote_batches, deadline, 1 / (fold_count - fold)
            )
        if shares is None:
            break
        complete_fold_count += is_complete
        shares /= shares.sum(axis=1, keepdims=True)
        if options.votes == "predictions":
            np.add.at(counts, (labels[is_test], training_classes[shares.argmax(axis=1)]), 1)
        else:
            np.add.at(counts, (labels[is_test, None], training_classes), shares)
    advice = "raise budget.seconds, or lower language.max_rows"
    if not counts.any():
        raise InputError(f"the classifier finished no fold in time; {advice}", key="budget.seconds")
    if complete_fold_count < fold_count:
        message = "%d of %d folds timed out, so the scores are less accurate; %s"
        logger.warning(message, fold_count - complete_fold_count, fold_count, advice)
    return counts


def _iter_votes(
    training_features: NDArray[np.float32],
    labels: NDArray[np.intp],
    test_features: NDArray[np.float32],
    options: FuzzyOptions,
    random: np.random.Generator,
) -> Iterator[NDArray[np.float64]]:
    """Yield a [test rows, labels] array of votes for each model of the classifier."""
    sizes = np.bincount(labels)
    weights = len(labels) / len(sizes) / sizes if options.balanced else np.ones(len(sizes))
    if len(sizes) == 1 or not np.ptp(training_features, axis=0).any():
        yield np.tile(weights * sizes, (len(test_features), 1))
        return
    for model in _iter_models(options, len(labels), len(sizes), random):
        if options.classifier == "knn":  # It accepts no sample weights, so weight its votes.
            yield model.fit(training_features, labels).predict_proba(test_features) * weights
        elif hasattr(model.fit(training_features, labels, weights[labels]), "predict_proba"):
            yield model.predict_proba(test_features) * getattr(model, "n_estimators", 1)
        else:
            yield (model.predict(test_features)[:, None] == np.arange(len(sizes))).astype(
                np.float64
            )


def _iter_models(
    options: FuzzyOptions, row_count: int, label_count: int, random: np.random.Generator
) -> Iterator[Any]:
    """Yield one classifier, or a forest in batches. The thesis's four use Weka's settings."""
    from sklearn import ensemble, naive_bayes, neighbors, svm, tree

    seed = int(random.integers(2**31))
    match options.classifier:
        case "extra-trees":
            max_batch_size, fitted_count = (
                max(_MAX_CELLS_PER_FOREST // (row_count * label_count), 1),
                0,
            )
            seeds = np.random.RandomState(seed)  # Shared, so batching does not change the trees.
            while tree_count := min(
                max_batch_size, options.trees - fitted_count, 1 + fitted_count // 2
            ):
                # In a leaf of one row, the weights that balance the labels would change nothing.
                yield ensemble.ExtraTreesClassifier(
                    tree_count, min_samples_leaf=2, random_state=seeds
                )
                fitted_count += tree_count
        case "knn":
            neighbours = 1 if options.votes == "predictions" else min(_NEIGHBOUR_COUNT, row_count)
            yield neighbors.KNeighborsClassifier(neighbours, weights="distance")
        case "naive-bayes":
            # Weka also bounds the variance, so that an unseen event does not exclude a label.
            yield naive_bayes.GaussianNB(var_smoothing=1e-3)
        case "tree":
            yield tree.DecisionTreeClassifier(
                criterion="entropy", min_samples_leaf=2, random_state=seed
            )
        case "svm":
            yield svm.SVC(kernel="linear")
