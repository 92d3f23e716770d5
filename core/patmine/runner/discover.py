"""`patmine.discover`: the recipes that explain a target, with their usual keys as arguments."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from patmine.common.errors import InputError
from patmine.results.result import Result
from patmine.runner.array_columns import ArrayColumns
from patmine.runner.run import run


class Setting(NamedTuple):
    """A recipe `key`, its `value`, and the name of the `argument` that gave it."""

    key: str
    value: object
    argument: str


# For each argument that asks another question: its recipe, and the key of its VALUE.
_QUESTIONS = {
    "treatment": ("treatment-effect", "measure.treated"),
    "compare": ("metric-change", "measure.later"),
    "prediction": ("prediction-error", None),
}
_KEYS = {
    "value": "target.value",
    "weights": "target.weights",
    "direction": "measure.direction",
    "control": "measure.control",
    "loss": "measure.loss",
    "metrics": "measure.metrics",
    "table": "data.reader.table",
    "ignore": "data.ignore",
    "require": "constraints.require",
    "min_support": "constraints.min_support",
    "max_support": "constraints.max_support",
    "max_length": "constraints.max_length",
    "one_sided": "constraints.one_sided",
    "top": "filters.top.k",
    "seconds": "budget.seconds",
    "seed": "seed",
}
_REQUIRED_QUESTIONS = {"control": "treatment", "loss": "prediction", "metrics": "prediction"}


def plan_discovery(
    targets: Sequence[object],
    questions: Mapping[str, tuple[object, object] | None],
    arguments: Mapping[str, object],
) -> tuple[str, list[Setting]]:
    """Return the recipe and the settings for a call of `discover`, or for its command.

    `questions` maps "treatment", "compare" and "prediction" to a column and its value, or to None.
    `arguments` has the other arguments by name; those that are None or unknown are ignored.
    """
    active_questions = {name: pair for name, pair in questions.items() if pair is not None}
    if len(active_questions) > 1:
        raise InputError(f"ask one question at a time, not {' and '.join(active_questions)}")
    for name, question in _REQUIRED_QUESTIONS.items():
        if arguments.get(name) is not None and question not in active_questions:
            raise InputError(f"{name} applies only with {question}")
    recipe, (first_column, *other_columns) = "discover", targets
    settings = [Setting("target.column", first_column, "target")]
    for name, (column, value) in active_questions.items():
        recipe, value_key = _QUESTIONS[name]
        other_columns.append(column)
        settings += [Setting(value_key, value, name)] if value_key else []
    settings.append(
        Setting("target.columns", other_columns or None, next(iter(active_questions), "target"))
    )
    settings += [Setting(key, arguments.get(name), name) for name, key in _KEYS.items()]
    return recipe, [setting for setting in settings if setting.value is not None]


def discover(
    data: object,
    target: object,
    value: object = None,
    *,
    direction: Literal["higher", "lower", "both"] | None = None,
    treatment: object = None,
    control: object = None,
    compare: object = None,
    prediction: object = None,
    loss: str | None = None,
    metrics: Sequence[str] | None = None,
    ignore: str | Sequence[str] | None = None,
    require: str | Sequence[str] | None = None,
    min_support: float | str | None = None,
    max_support: float | str | None = None,
    max_length: int | None = None,
    one_sided: bool | None = None,
    top: int | None = None,
    weights: object = None,
    table: str | None = None,
    seconds: float | None = None,
    seed: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    plugins: Iterable[object] = (),
    progress: bool = False,
) -> Result:
    """Find a set of subgroups of `data`, a frame, an array or a path, that explain `target`.

    `target` is a column name, a list of label columns, or a Series or array with one value per
    row; `value` picks one class. `treatment`, `compare`, `prediction` and `weights` are a column
    name, a Series or an array. The first two also take "COLUMN=VALUE" or (COLUMN, VALUE). The
    other arguments are those of the command `patmine discover`.
    """
    arguments = dict(locals())
    if data is None or target is None:
        raise InputError("discover needs the data and a target column")
    columns = ArrayColumns(data)
    targets = columns.resolve_names(target, "target")
    if not targets:
        raise InputError("discover needs the data and a target column")
    questions = {name: _parse_question(arguments[name], name, columns) for name in _QUESTIONS}
    if weights is not None:
        arguments["weights"] = columns.resolve_names(weights, "weights")[0]
    for name in ("ignore", "require", "metrics"):
        if isinstance(arguments[name], str):
            arguments[name] = [arguments[name]]
    recipe, settings = plan_discovery(targets, questions, arguments)
    changes = {setting.key: setting.value for setting in settings} | dict(overrides or {})
    return run(recipe, columns.data, overrides=changes, plugins=plugins, progress=progress)


def _parse_question(
    argument: object, name: str, columns: ArrayColumns
) -> tuple[object, object] | None:
    if argument is None:
        return None
    column, value = argument, None
    if name != "prediction":
        if isinstance(argument, tuple) and len(argument) == 2:
            column, value = argument
        elif isinstance(argument, str) and "=" in argument and argument not in columns.names:
            column, _, value = argument.partition("=")
    return columns.resolve_names(column, name)[0], value
