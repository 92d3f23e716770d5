"""Renders the HTML report: each metric by setting, and the best quality over time."""

import bisect
import functools
import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

import numpy as np

from patmine_experiments.outcome import Outcome, parse_number
from patmine_experiments.summary import (
    Setting,
    build_summary_rows,
    compute_spread,
    group_by_setting,
)
from patmine_report import (
    COLOURS,
    Axis,
    Spread,
    curves,
    gallery,
    note,
    ranges,
    section,
    table,
    whole_page,
)

K = TypeVar("K", bound=Hashable)
Chart = tuple[str, str]  # (caption, SVG)

_MAX_CHARTS, _MAX_ROWS, _ROWS_PER_CHART = 90, 2000, 24
_MIN_LOG_SCALE_RATIO = 30  # Use a log scale if max / min reaches this ratio.
_MAX_TIME_POINTS = 60
_CHART_SIZE = (370, 270)
_RANGE_NOTE = (
    "A dot is the mean over the seeds; its band or bar runs from the minimum to the maximum."
)
_ANYTIME_NOTE = (
    "The best quality so far: its mean over the seeds, in a band from the minimum to the maximum. "
    "A dashed line is the mean of the bound that the search has proved. Compiling is not counted."
)


def render_report(outcome: Outcome) -> str:
    index, settings = outcome.index, group_by_setting(outcome.rows)
    panels = _group_settings(settings, lambda setting: (setting.dataset, setting.factor)).values()
    sections = []
    for metric in outcome.list_metrics():
        charts = (
            c for panel in panels for c in _iter_metric_charts(panel, metric, index["report"]["x"])
        )
        sections.append(
            _render_gallery(metric, metric.replace("_", " ").capitalize(), _RANGE_NOTE, charts)
        )
    if index["report"]["anytime"]:
        charts = (chart for panel in panels for chart in _iter_anytime_charts(panel))
        sections.append(_render_gallery("anytime", "Quality over time", _ANYTIME_NOTE, charts))
    rows = build_summary_rows(outcome)
    note_text = "Mean \u00b1 standard deviation over the seeds, which is left out where they agree."
    if len(rows) > _MAX_ROWS:
        note_text += f" Only {_MAX_ROWS:,} of {len(rows):,} are shown."
    sections.append(section("settings", "Settings", note(note_text) + table(rows[:_MAX_ROWS])))
    return whole_page(
        index["title"],
        "\n".join(sections),
        source=f"experiment {index['name']}" + (", quick mode" if index["quick"] else ""),
        summary=note(" ".join(index["description"].split())) if index["description"] else "",
        tiles=_iter_tiles(outcome),
        cautions=outcome.iter_warnings(),
    )


def _iter_tiles(outcome: Outcome) -> Iterator[tuple[str, str]]:
    rows = outcome.rows
    done_count = len(rows) - outcome.failed - outcome.pending
    yield (
        "Runs",
        f"{done_count:,} of {len(rows):,}" if done_count < len(rows) else f"{done_count:,}",
    )
    if outcome.failed:
        yield "Failed", f"{outcome.failed:,}"
    for title, name in (("Data sets", "dataset"), ("Variants", "variant"), ("Seeds", "seed")):
        yield title, f"{len({getattr(row, name) for row in rows}):,}"
    yield "Search", f"{sum({r.key: r.values.get('seconds', 0) for r in rows}.values()):,.1f} s"


def _render_gallery(name: str, title: str, note_text: str, charts: Iterable[Chart]) -> str:
    selected = list(itertools.islice(charts, _MAX_CHARTS + 1))
    if len(selected) > _MAX_CHARTS:
        note_text += f" Only the first {_MAX_CHARTS} charts are shown."
    return (
        section(name, title, note(note_text) + gallery(selected[:_MAX_CHARTS])) if selected else ""
    )


def _iter_metric_charts(
    panel: Sequence[Setting], metric: str, x_keys: Sequence[str] | None
) -> Iterator[Chart]:
    """Yield a line chart for each numeric axis, then range charts for the other settings."""
    panel = [setting for setting in panel if setting.get_values(metric)]
    spreads = {setting: compute_spread(setting.get_values(metric)) for setting in panel}
    drawn = set[Setting]()
    keys = dict.fromkeys(key for setting in panel for key in setting.axes)
    for key in keys if x_keys is None else x_keys:
        x_values = {
            setting: value
            for setting in panel
            if (value := parse_number(setting.axes.get(key, ""))) is not None
        }
        if len(set(x_values.values())) < 2:
            continue
        drawn |= x_values.keys()
        x = _make_axis(key, x_values.values())
        for caption, lines in _iter_facets(list(x_values), key):
            series = {
                name: sorted((float(x_values[setting]), spreads[setting]) for setting in line)
                for name, line in lines.items()
            }
            y = _make_axis(
                metric, (v for line in series.values() for _, bounds in line for v in bounds)
            )
            yield caption, curves(series, x, y, size=_CHART_SIZE)
    if len(drawn) < len(panel):
        remaining = (
            panel
            if len(panel) <= _ROWS_PER_CHART
            else [setting for setting in panel if setting not in drawn]
        )
        for caption, lines in _iter_facets(remaining, None, _ROWS_PER_CHART):
            rows = [
                (name or setting.variant, spreads[setting]) for name, (setting, *_) in lines.items()
            ]
            axis = _make_axis(metric, (value for _, bounds in rows for value in bounds))
            yield caption, ranges(rows, axis, width=_CHART_SIZE[0])


def _iter_anytime_charts(panel: Sequence[Setting]) -> Iterator[Chart]:
    timed = [setting for setting in panel if any(run.history for run in setting.runs)]
    # A shorter run is a prefix of a longer one, so only the longest is drawn.
    for key in ("budget.iterations", "budget.seconds"):
        groups = _group_settings(timed, functools.partial(_get_labels, excluded_key=key)).values()
        timed = [
            max(group, key=lambda setting: max(setting.get_values("seconds"))) for group in groups
        ]
    for caption, lines in _iter_facets(timed, None):
        best, bounds = (
            {name: _aggregate_history(setting, metric) for name, (setting, *_) in lines.items()}
            for metric in ("quality", "quality_bound")
        )
        x = _make_axis("seconds", (seconds for curve in best.values() for seconds, _ in curve))
        yield caption, curves(best, x, Axis("quality"), dashed=bounds, steps=True, size=_CHART_SIZE)


def _aggregate_history(setting: Setting, metric: str) -> list[tuple[float, Spread]]:
    """Return the spread of `metric` over time, from the first time that all seeds have a value."""
    run_histories = (
        [(p["seconds"], p[metric]) for p in run.history if metric in p] for run in setting.runs
    )
    if not (histories := [history for history in run_histories if history]):
        return []
    start = max(history[0][0] for history in histories)
    times = sorted({seconds for history in histories for seconds, _ in history if seconds >= start})
    if len(times) > _MAX_TIME_POINTS:
        times = [start, *np.geomspace(max(start, 1e-9), times[-1], _MAX_TIME_POINTS)[1:].tolist()]
    return [
        (
            seconds,
            compute_spread(
                [h[bisect.bisect_right(h, seconds, key=lambda p: p[0]) - 1][1] for h in histories]
            ),
        )
        for seconds in times
    ]


def _iter_facets(
    panel: Sequence[Setting], x_key: str | None, max_line_count: int = len(COLOURS)
) -> Iterator[tuple[str, dict[str, list[Setting]]]]:
    """Split `panel` into charts of at most `max_line_count` lines, captioned by common labels."""

    lines = _group_settings(panel, lambda setting: _get_labels(setting, x_key))
    keys = dict.fromkeys(key for line in lines for key, _ in line)
    differing = [key for key in keys if len({dict(line).get(key) for line in lines}) > 1]
    if len(lines) > max_line_count and len(differing) > 1:
        split_key = min(differing, key=lambda key: (key == panel[0].factor, key == ""))
        for part in _group_settings(
            panel, lambda setting: dict(_get_labels(setting, x_key)).get(split_key)
        ).values():
            yield from _iter_facets(part, x_key, max_line_count)
        return
    named_lines = {}
    for line, members in lines.items():
        parts = {key: label for key, label in line if key in differing}
        named_lines[_format_labels(parts, bare_key=members[0].factor)] = members
    for start in range(0, len(named_lines), max_line_count):
        first = panel[0]
        shared = {key: label for key, label in _get_labels(first, x_key) if key not in differing}
        factor_text = f"by {first.factor}" if first.factor in differing else ""
        caption = ", ".join(filter(None, [first.dataset, _format_labels(shared), factor_text]))
        yield caption, dict(itertools.islice(named_lines.items(), start, start + max_line_count))


def _get_labels(setting: Setting, excluded_key: str | None) -> tuple[tuple[str, str], ...]:
    """Return the (key, label) pairs of `setting` but `excluded_key`. The variant's key is empty."""
    return ("", setting.variant), *(
        pair for pair in setting.axes.items() if pair[0] != excluded_key
    )


def _format_labels(labels: Mapping[str, str], bare_key: str | None = None) -> str:
    """Format each label after the last part of its key, or the full key if that is ambiguous."""
    suffixes = [key.rpartition(".")[2] for key in labels]
    return ", ".join(
        label
        if key in {"", bare_key}
        else f"{suffix if suffixes.count(suffix) == 1 else key} {label}"
        for (key, label), suffix in zip(labels.items(), suffixes, strict=True)
    )


def _make_axis(label: str, values: Iterable[float]) -> Axis:
    all_values = list(values) or [0]
    return Axis(label, log=0 < min(all_values) <= max(all_values) / _MIN_LOG_SCALE_RATIO)


def _group_settings(
    settings: Iterable[Setting], key: Callable[[Setting], K]
) -> dict[K, list[Setting]]:
    groups: dict[K, list[Setting]] = {}
    for setting in settings:
        groups.setdefault(key(setting), []).append(setting)
    return groups
