"""Conditions in plain English."""

from collections.abc import Sequence

from patmine.results import BoundCondition

_OPERATOR_TEXTS = {
    "==": "is",
    "in": "is",
    "!=": "is not",
    "<": "is below",
    "<=": "is at most",
    ">": "is above",
    ">=": "is at least",
    "is_missing": "is missing",
    "is_present": "is present",
}
_DATE_OPERATOR_TEXTS = {
    "<": "is before",
    "<=": "is on or before",
    ">": "is after",
    ">=": "is on or after",
}


def group_by_column(conditions: Sequence[BoundCondition]) -> dict[str, list[BoundCondition]]:
    groups: dict[str, list[BoundCondition]] = {}
    for condition in conditions:
        groups.setdefault(condition.column, []).append(condition)
    return groups


def describe_conditions(conditions: Sequence[BoundCondition]) -> str:
    """Return a clause, such as "age is from 30 to 45", for `conditions` on one column."""
    first, operators = conditions[0], [condition.op for condition in conditions]
    values = [format_value(value) for condition in conditions for value in condition.values]
    if operators == [">=", "<="]:
        return f"{first.column} is from {values[0]} to {values[1]}"
    if operators == ["!=", "!="]:
        return f"{first.column} is neither {values[0]} nor {values[1]}"
    return f"{first.column} {' and '.join(map(_describe_predicate, conditions))}"


def _describe_predicate(condition: BoundCondition) -> str:
    texts = _OPERATOR_TEXTS | _DATE_OPERATOR_TEXTS if condition.has_dates else _OPERATOR_TEXTS
    values = join_phrases(list(map(format_value, condition.values)), "or")
    return f"{texts[condition.op]} {values}".rstrip()


def format_value(value: object) -> str:
    if isinstance(value, str):
        return value if value and value == value.strip() else f'"{value}"'
    return str(value).removesuffix(".0")


def join_phrases(phrases: Sequence[str], conjunction: str) -> str:
    """Return `phrases` as "a, b `conjunction` c"."""
    if len(phrases) < 2:
        return "".join(phrases)
    return f"{', '.join(phrases[:-1])} {conjunction} {phrases[-1]}"
