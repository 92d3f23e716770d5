"""Aggregates runs over their seeds, and formats the terminal summary."""

import math
from collections.abc import Iterable, Mapping, Sequence

import attrs

from patmine import printable
from patmine.common import NUMBER_FORMAT, TextTable
from patmine_experiments.outcome import Outcome, RunRecord
from patmine_report import Cell, Spread

_MAX_PRINTED_ROWS = 200


@attrs.frozen(eq=False)
class Setting:
    """The runs that differ only in their seed."""

    dataset: str
    variant: str
    axes: Mapping[str, str]
    factor: str | None
    runs: Sequence[RunRecord]

    def get_values(self, metric: str) -> list[float]:
        values = (run.values.get(metric) for run in self.runs)
        return [float(v) for v in values if isinstance(v, int | float) and not math.isnan(v)]

    def format_cell(self, metric: str) -> Cell:
        """Format the mean of `metric`, with its sample standard deviation if that is not 0."""
        if not (values := self.get_values(metric)):
            return Cell("")
        mean = compute_spread(values).mean
        if min(values) == max(values) or not math.isfinite(mean):
            return Cell(
                f"{mean:,.0f}" if mean.is_integer() and mean < 1e15 else NUMBER_FORMAT(mean), mean
            )
        deviation = math.hypot(*(value - mean for value in values)) / math.sqrt(len(values) - 1)
        deviation_text = NUMBER_FORMAT(deviation) if deviation >= 99.5 else f"{deviation:.2g}"
        return Cell(f"{NUMBER_FORMAT(mean)} \u00b1 {deviation_text}", mean)


def compute_spread(values: Sequence[float]) -> Spread:
    low, high = min(values), max(values)
    return Spread(low if low == high else sum(values) / len(values), low, high)


def group_by_setting(runs: Iterable[RunRecord]) -> list[Setting]:
    groups: dict[object, list[RunRecord]] = {}
    for run in runs:
        groups.setdefault((run.dataset, run.variant, *run.axes.items()), []).append(run)
    first_runs = ((group[0], group) for group in groups.values())
    return [
        Setting(run.dataset, run.variant, run.axes, run.factor, group) for run, group in first_runs
    ]


def build_summary_rows(outcome: Outcome) -> list[dict[str, Cell]]:
    """Return one row per setting. All rows have the same keys."""
    settings, metrics, rows = group_by_setting(outcome.rows), outcome.list_metrics(), []
    crossed_keys = dict.fromkeys(
        key for setting in settings for key in setting.axes if key != setting.factor
    )
    has_factor = any(setting.factor for setting in settings)
    for setting in settings:
        row = {"dataset": Cell(setting.dataset), "variant": Cell(setting.variant)}
        row |= {
            key: Cell(setting.axes.get(key, "") if key != setting.factor else "")
            for key in crossed_keys
        }
        if has_factor:
            level = setting.axes[setting.factor] if setting.factor else ""
            row |= {"factor": Cell(setting.factor or ""), "level": Cell(level)}
        done_count = sum(run.status == "done" for run in setting.runs)
        row["runs"] = Cell(
            f"{done_count} of {len(setting.runs)}"
            if done_count < len(setting.runs)
            else str(done_count),
            done_count,
        )
        rows.append(row | {f"{n} " if n in row else n: setting.format_cell(n) for n in metrics})
    return rows


def format_summary(outcome: Outcome) -> str:
    rows = build_summary_rows(outcome)
    printed_rows = rows[:_MAX_PRINTED_ROWS]
    text_rows = [
        {printable(heading): printable(cell.text) for heading, cell in row.items()}
        for row in printed_rows
    ]
    left_aligned = [
        printable(heading)
        for heading in rows[0]
        if all(row[heading].number is None for row in printed_rows)
    ]
    table = TextTable.from_rows(text_rows, left_aligned)
    lines = [line.rstrip() for line in (table.format_headings(), *map(table.format_row, text_rows))]
    if len(rows) > _MAX_PRINTED_ROWS:
        lines.append(f"Only {_MAX_PRINTED_ROWS} of {len(rows):,} settings are shown.")
    footer = f"The tables and report.html are in {outcome.folder}"
    return "\n".join([*lines, "", *map(printable, [*outcome.iter_warnings(), footer])]) + "\n"
