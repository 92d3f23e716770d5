"""Aligns a model's predictions with the truth."""

from typing import Literal, NamedTuple

import numpy as np

from patmine import Column, InputError
from patmine.common import format_name_list
from patmine.data import parse_boolean
from patmine.jit import Float64Array
from patmine_measures import check_numeric_target
from patmine_questions.outcomes import list_levels, read_outcome

_MAX_CLASS_CODES = 10  # A column of this few whole numbers contains classes.
_MAX_EXACT_INTEGER = 2**53
PredictionKind = Literal["probabilities", "two classes", "classes", "numbers"]


class Predictions(NamedTuple):
    """For two classes and probabilities, `truth` is 0 or 1. For classes, both are class codes."""

    kind: PredictionKind
    truth: Float64Array
    predicted: Float64Array
    positive_class: str | None = None


def align_predictions(truth: Column, predicted: Column, value: str | None) -> Predictions:
    """Return the two columns as numbers. `value` names the positive class of `truth`."""
    is_present = ~truth.missing
    if not is_present.any():
        raise InputError(f"the target {truth.name!r} is missing in every row", key="target.column")
    if predicted.type == "date" or truth.type == "date":
        raise InputError("a prediction and its target cannot be dates", key="target")
    has_classes = _contains_classes(truth)
    class_count = len(list_levels(truth)) if has_classes else 0
    is_binary = value is not None or class_count == 2
    if predicted.type == "numeric":
        numbers = np.asarray(predicted.values, np.float64)
        is_whole = not np.any(numbers[is_present] % 1)
        is_probability = bool(np.all((numbers >= 0) & (numbers <= 1) | ~is_present))
        if is_binary and is_probability and (not is_whole or truth.type == "nominal"):
            outcome = read_outcome(truth, value)
            kind: PredictionKind = "two classes" if is_whole else "probabilities"
            return Predictions(kind, outcome.values, numbers, outcome.positive_class)
        if truth.type == "numeric" and not is_binary and not (has_classes and is_whole):
            check_numeric_target("prediction-error", [truth], None)
            return Predictions("numbers", *_convert_numbers(truth, predicted))
    truth_codes, predicted_codes = _encode_classes(truth, predicted)
    if not is_binary:
        return Predictions("classes", truth_codes, predicted_codes)
    outcome = read_outcome(truth, value)
    is_predicted_positive = predicted_codes == truth_codes[outcome.values.argmax()]
    return Predictions(
        "two classes",
        outcome.values,
        is_predicted_positive.astype(np.float64),
        outcome.positive_class,
    )


def _convert_numbers(truth: Column, predicted: Column) -> tuple[Float64Array, Float64Array]:
    """Return both columns as floats. Integers that a float would round lose their common offset."""
    pair = np.stack([truth.values, predicted.values])
    if pair.dtype.kind == "i":
        present = pair[:, ~truth.missing]
        if present.min() > _MAX_EXACT_INTEGER or present.max() < -_MAX_EXACT_INTEGER:
            pair -= present.min()
    return pair[0].astype(np.float64), pair[1].astype(np.float64)


def _contains_classes(column: Column) -> bool:
    values = np.unique(column.values[~column.missing])
    return column.type == "nominal" or (len(values) <= _MAX_CLASS_CODES and not np.any(values % 1))


def _encode_classes(truth: Column, predicted: Column) -> tuple[Float64Array, Float64Array]:
    """Return both columns as codes of the classes of `truth`, or raise if their values differ."""
    codes: dict[object, int] = {}

    def encode(column: Column) -> Float64Array:
        values, inverse = np.unique(column.values, return_inverse=True)
        levels = [column.levels[v] if column.type == "nominal" else v for v in values.tolist()]
        keys = [
            str(level).casefold().removesuffix(".0") if flag is None else flag
            for level, flag in zip(levels, map(parse_boolean, levels), strict=True)
        ]
        return np.array([codes.setdefault(key, len(codes)) for key in keys], np.float64)[inverse]

    truth_codes, predicted_codes, is_present = encode(truth), encode(predicted), ~truth.missing
    if np.isin(predicted_codes[is_present], truth_codes[is_present]).mean() < 0.9:
        raise InputError(
            f"the prediction {predicted.name!r} has values such as "
            f"{format_name_list(list_levels(predicted)[:3])}, but the target {truth.name!r} has "
            f"{format_name_list(list_levels(truth)[:3])}; pass predicted classes, probabilities "
            "from 0 to 1 for two classes, or numbers for a numeric target",
            key="target",
        )
    return truth_codes, predicted_codes
