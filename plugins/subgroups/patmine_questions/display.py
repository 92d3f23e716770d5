"""Declares how the answer to each question is displayed."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from patmine.common import (
    DIFFERENCE_FORMAT,
    NUMBER_FORMAT,
    POINTS_FORMAT,
    RATE_FORMAT,
    NumberFormat,
    format_name_list,
)
from patmine.hooks import Display, DisplayContext, EstimateDisplay, FieldDisplay, FindingText
from patmine_significance import format_flag, list_estimate_fields, list_expectation_facts

# The table heading and the full name of each loss.
_LOSS_LABELS = {
    "error": ("errors", "error rate"),
    "false-positive": ("false pos.", "false-positive rate"),
    "false-negative": ("false neg.", "false-negative rate"),
    "log-loss": ("log-loss", "log-loss"),
    "brier": ("Brier", "Brier score"),
    "absolute": ("MAE", "mean absolute error"),
    "squared": ("MSE", "mean squared error"),
    "bias": ("bias", "bias (predicted less actual)"),
}


class OutcomeMetric(NamedTuple):
    name: str  # "rate" or "mean".
    label: str
    format: NumberFormat
    difference_format: NumberFormat


def get_outcome_metric(recipe: Mapping[str, Any], stats: Mapping[str, Any]) -> OutcomeMetric:
    column, positive_class = recipe["target"]["column"], stats.get("positive_class")
    if positive_class is None:
        return OutcomeMetric("mean", f"mean of {column}", NUMBER_FORMAT, DIFFERENCE_FORMAT)
    return OutcomeMetric("rate", f"rate of {column} = {positive_class}", RATE_FORMAT, POINTS_FORMAT)


def _get_question_column(recipe: Mapping[str, Any]) -> str:
    """Return the name of the treatment, period or prediction column."""
    return str(recipe["target"]["columns"][-1])


def _format_optional(value: float | None, number_format: NumberFormat) -> str:
    return "undefined" if value is None else number_format(value)


def _format_share(share: float) -> str:
    return f"{round(100 * share):,}%"


def declare_treatment_display(context: DisplayContext) -> Display:
    recipe, stats = context.recipe, context.stats
    if "effect" not in stats:  # No filter summarised the table.
        return Display()
    name, label, format_level, format_effect = get_outcome_metric(recipe, stats)
    treatment = f"{_get_question_column(recipe)} = {recipe['measure']['treated']}"

    def describe_finding(fields: Mapping[str, Any], support: int) -> FindingText:
        control, treated = (format_level(fields[f"{arm}_{name}"]) for arm in ("control", "treated"))
        clause = (
            f"the treatment {'raises' if fields['effect'] >= 0 else 'lowers'} the {label} from "
            f"{control} to {treated} ({format_effect(fields['effect'])}), against "
            f"{_format_optional(fields['rest_effect'], format_effect)} in the other rows"
        )
        facts = [f"{fields['treated_rows']:,} treated, {fields['control_rows']:,} control"]
        facts += list_expectation_facts(fields, "effect", format_effect)
        return FindingText(clause, facts if fields["balanced"] else [*facts, "arms not balanced"])

    warnings = []
    if ranks := stats.get("unbalanced_findings"):
        warnings.append(
            f"In {'finding' if len(ranks) == 1 else 'findings'} {format_name_list(ranks)}, the "
            "arms are not balanced as in a randomised test, so the effect may be due to who was "
            "treated."
        )
    treated, control = (format_level(stats[f"{arm}_{name}"]) for arm in ("treated", "control"))
    effect = format_effect(stats["effect"])
    return Display(
        title=f"Who responds to {treatment}",
        headline=(
            f"Effect of {treatment} on the {label}: {effect} overall (95% interval "
            f"{format_effect.format_interval(stats['effect_low'], stats['effect_high'])}), with "
            f"{treated} in {stats['treated_rows']:,} treated rows and {control} in "
            f"{stats['control_rows']:,} control rows ({recipe['measure']['control']})"
        ),
        empty_message="No subgroup's effect differs from the rest's by more than chance would "
        "explain.",
        tiles=(("Control", control), ("Treated", treated), ("Overall effect", effect)),
        fields=(
            *list_estimate_fields("effect", "effect", format_effect, is_expected_detail=True),
            FieldDisplay(f"treated_{name}", "treated", format_level),
            FieldDisplay(f"control_{name}", "control", format_level),
            FieldDisplay("rest_effect", "elsewhere", format_effect, is_optional=True),
            FieldDisplay("treated_rows", "treated rows", "{:,}".format, is_detail=True),
            FieldDisplay("control_rows", "control rows", "{:,}".format, is_detail=True),
            FieldDisplay("balanced", "balanced", format_flag, is_detail=True),
        ),
        estimate=EstimateDisplay(
            "effect", f"effect on the {label}", format_effect, lambda _: stats["effect"]
        ),
        describe_finding=describe_finding,
        warnings=tuple(warnings),
    )


def declare_change_display(context: DisplayContext) -> Display:
    recipe, stats = context.recipe, context.stats
    if "periods" not in stats:  # No filter summarised the table.
        return Display()
    name, label, format_level, format_change = get_outcome_metric(recipe, stats)

    def describe_finding(fields: Mapping[str, Any], support: int) -> FindingText:
        def describe_move(subject: str, prefix: str, number_format: NumberFormat) -> str:
            before, after = fields[f"{prefix}_before"], fields[f"{prefix}_after"]
            if before is None or after is None:
                value = _format_optional(after if before is None else before, number_format)
                return f"{subject} is {value} in the only period with such rows"
            start, end = number_format(before), number_format(after)
            return (
                f"{subject} stayed at {end}"
                if start == end
                else f"{subject} went from {start} to {end}"
            )

        moves = [
            describe_move(f"the {label}", name, format_level),
            describe_move("the share of all rows", "share", RATE_FORMAT),
        ]
        clause, fact = reversed(moves) if fields["kind"] == "mix" else moves
        if (share := fields.get("contribution")) is not None:
            verb = "accounts for" if share >= 0 else "offsets"
            clause += f", which {verb} {_format_share(abs(share))} of the total change"
        return FindingText(clause, [fact])

    notes = []
    if context.first_fields and stats.get("remainder") is not None:
        notes.append(f"The remainder is {_format_share(stats['remainder'])} of the total change.")
    earlier, later = stats["periods"]
    before, after = (format_level(stats[f"{name}_{period}"]) for period in ("before", "after"))
    change = format_change(stats["change"])
    return Display(
        title=f"Why the {label} changed",
        headline=(
            f"The {label} went from {before} ({earlier}) to {after} ({later}): {change} (95% "
            f"interval {format_change.format_interval(stats['change_low'], stats['change_high'])})"
            f" over {stats['rows_mined']:,} rows"
        ),
        empty_message="No subgroup changed differently from the rest by more than chance would "
        "explain.",
        tiles=((earlier, before), (later, after), ("Change", change)),
        fields=(
            FieldDisplay(
                "contribution",
                "contribution",
                _format_share,
                explanation="Contribution: the share of the total change. It adds a part from "
                f"the subgroup's size (mix) to a part from its {name}.",
            ),
            FieldDisplay("mix_contribution", "mix", _format_share),
            FieldDisplay("rate_contribution", name, _format_share),
            FieldDisplay(f"{name}_before", f"its {name}", format_level, f"{name}_after"),
            FieldDisplay("share_before", "its size", RATE_FORMAT, "share_after", is_optional=True),
            *(
                field._replace(is_detail=True)
                for field in list_estimate_fields("later_share", "later share", RATE_FORMAT)
            ),
            FieldDisplay("kind", "kind", is_detail=True),
            *(
                field._replace(is_detail=True)
                for field in list_estimate_fields("change", "change", format_change)
            ),
        ),
        estimate=EstimateDisplay(
            "change", f"change in the {label}", format_change, lambda _: stats["change"]
        ),
        other_estimates=(
            EstimateDisplay(
                "later_share",
                f"share of the rows that are in the later period ({later})",
                RATE_FORMAT,
                lambda _: None,
            ),
        ),
        describe_finding=describe_finding,
        notes=tuple(notes),
    )


def declare_prediction_display(context: DisplayContext) -> Display:
    recipe, stats = context.recipe, context.stats
    if "loss" not in stats:  # No filter summarised the table.
        return Display()
    heading, label = _LOSS_LABELS[stats["loss"]]
    name, format_loss = ("rate", RATE_FORMAT) if "base_rate" in stats else ("mean", NUMBER_FORMAT)
    overall_loss = stats["base_rate" if name == "rate" else name]
    subject = recipe["target"]["column"]
    if stats.get("positive_class") is not None:
        subject += f" = {stats['positive_class']}"
    total_label = "all errors" if name == "rate" else "the total loss"
    if stats["loss"] == "bias":  # Its terms have both signs.
        total_label = ""
    error_labels = {
        "false_positive_rate": _LOSS_LABELS["false-positive"],
        "false_negative_rate": _LOSS_LABELS["false-negative"],
    }

    def list_error_rates(values: Mapping[str, Any]) -> list[tuple[str, str]]:
        return [
            (error_label, RATE_FORMAT(values[key]))
            for key, (_, error_label) in error_labels.items()
            if values.get(key) is not None
        ]

    def describe_finding(fields: Mapping[str, Any], support: int) -> FindingText:
        facts = []
        if total_label and not recipe["target"].get("weights"):
            share = fields[name] * support / (overall_loss * stats["rows_mined"])
            facts.append(f"{RATE_FORMAT(share)} of {total_label}")
        facts += map(" ".join, list_error_rates(fields))
        return FindingText(
            f"the {label} is {format_loss(fields[name])}, against {format_loss(overall_loss)} "
            "overall",
            facts + list_expectation_facts(fields, name, format_loss),
        )

    prediction, overall_rates = _get_question_column(recipe), list_error_rates(stats)
    suffix = f" ({', '.join(map(' '.join, overall_rates))})" if overall_rates else ""
    tiles = [(label, format_loss(overall_loss)), *overall_rates]
    return Display(
        title=f"Where {prediction} fails to predict {subject}",
        headline=f"Prediction {prediction} of {subject}: {label} {format_loss(overall_loss)} over "
        f"{stats['rows_mined']:,} rows{suffix}",
        empty_message="No subgroup's loss differs from the rest's by more than chance would "
        "explain.",
        tiles=tuple((text[0].upper() + text[1:], value) for text, value in tiles),
        fields=(
            *list_estimate_fields(name, heading, format_loss, is_expected_detail=True),
            *(
                FieldDisplay(key, labels[0], RATE_FORMAT, is_optional=True)
                for key, labels in error_labels.items()
            ),
            FieldDisplay("auc", "AUC", "{:.3f}".format),
            FieldDisplay("predicted_rate", "predicted", RATE_FORMAT),
            FieldDisplay("observed_rate", "observed", RATE_FORMAT),
        ),
        estimate=EstimateDisplay(name, label, format_loss, lambda _: overall_loss, total_label),
        describe_finding=describe_finding,
    )
