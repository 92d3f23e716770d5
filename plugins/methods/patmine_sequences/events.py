"""Converts a log with one event per row to sequences (thesis, sections 6.4, 6.5 and 6.7)."""

import re
from typing import Any

import attrs
import numpy as np
import polars as pl
from numpy.typing import NDArray

from patmine import Column, Dataset, InputError, ReadRequest
from patmine.common import logger
from patmine.data import parse_boolean
from patmine_readers import Sample
from patmine_readers.parsing import (
    Source,
    format_source_message,
    format_value,
    get_column_types,
    get_item_request,
)
from patmine_sequences.options import SequencesOptions
from patmine_sequences.roles import choose_roles, match_name
from patmine_sequences.sequence_column import LOSER, WINNER, build_sequence_column

_OUTCOMES = {"win": True, "won": True, "loss": False, "lose": False, "lost": False}
_CLOCK_TIME_PATTERN = re.compile(r"(?:(\d{1,12}):)?(\d{1,12}):(\d\d(?:[.,]\d+)?)")
_MIN_EPOCH_SECONDS = 1e9
_ROUNDING_DECIMALS = 9  # 0.3 / 0.1 is below 3 in binary floating point.


@attrs.frozen(eq=False)
class _EventLog:
    source: object
    columns: dict[str, Column]

    def raise_if_any(self, is_invalid: NDArray[np.bool_], role: str, reason: str) -> None:
        if is_invalid.any():
            row = int(is_invalid.argmax())
            column, game = self.columns[role], self.columns["game"].take(np.array([row])).texts()
            cell = column.take(np.array([row])).texts()[0]
            location = f"row {row + 1} of the data (game {format_value(game[0])})"
            detail = f"{format_value(cell)} in column {format_value(column.name)} {reason}"
            raise InputError(format_source_message(self.source, None, f"{location}: {detail}"))

    def require_complete(self, role: str) -> Column:
        self.raise_if_any(
            self.columns[role].missing, role, "is missing; fill it in or remove the row"
        )
        return self.columns[role]

    def get_game_values(self, role: str, row_mask: Any = True) -> Column:
        """Return each game's single value of `role`, which only some of its rows need to have."""
        column, game = self.columns[role], self.columns["game"]
        is_present = ~column.missing & row_mask
        value_rows = np.full(len(game.levels), -1)
        present_rows = np.flatnonzero(is_present)
        games, first_indices = np.unique(game.values[present_rows], return_index=True)
        value_rows[games] = present_rows[first_indices]
        differs = is_present & (column.values != column.values[value_rows[game.values]])
        self.raise_if_any(differs, role, "differs from an earlier row of that game")
        return attrs.evolve(column.take(value_rows), missing=value_rows < 0)


def read_events(
    source: Source, sample: Sample, request: ReadRequest, options: SequencesOptions
) -> Dataset:
    if not sample.names:  # The table reader either reports the error or finds the columns.
        table = source.read_table(ReadRequest(header=request.header))
        sample = Sample([column.name for column in table.columns], [])
    roles = choose_roles(sample, options)
    if request.target is not None:
        roles["target"] = match_name(request.target, sample.names, "target.column")
    typed = [roles[role] for role in ("time", "target") if role in roles]
    nominal = [name for name in roles.values() if name not in typed]
    types = get_column_types(request, sample.names, nominal, typed)
    header = request.header is not False
    table = source.read_table(ReadRequest(tuple(roles.values()), (), types, header))
    origin, request = source.label, get_item_request(request, sample.names)
    events = _EventLog(origin, {role: table[name] for role, name in roles.items()})
    game, action = events.require_complete("game"), events.columns["action"]
    if action.missing.all():
        raise InputError(
            format_source_message(
                origin, None, f"the column {format_value(action.name)} names no event"
            )
        )
    windows, is_within_horizon = _compute_windows(events, options)
    frame = pl.DataFrame({"game": game.values, "window": windows, "action": action.values})
    frame = frame.with_columns(sign=pl.lit(""), player=0)
    if options.items == "count" and "player" in events.columns:
        frame = frame.with_columns(player=events.require_complete("player").values)
    if options.signed:
        frame = frame.with_columns(sign=np.where(_mark_winner_events(events), WINNER, LOSER))
    frame = frame.filter(is_within_horizon & ~action.missing).sort(
        "game", "window", maintain_order=True
    )
    frame = frame.with_columns(
        itemset=pl.struct("game", "window").rle_id(),
        count=pl.int_range(1, pl.len() + 1).over("game", "player", "action"),
    )
    extras = {"action": [], "window": ["window"], "count": ["window", "count"]}[options.items]
    key = ["action", *extras, "sign"]
    distinct_items = frame.select(key).unique().sort(key).with_row_index("item")
    frame = frame.join(distinct_items, key, maintain_order="left")
    names = [
        str(action.levels[code]) + "".join(map("{}{}".format, "@#", numbers)) + sign
        for _, code, *numbers, sign in distinct_items.iter_rows()
    ]
    row_indices, itemsets, items = (frame[name].to_numpy() for name in ("game", "itemset", "item"))
    column = build_sequence_column(len(game.levels), row_indices, itemsets, items, names, request)
    classes = _build_class_columns(events, options)
    order = format_value(roles["time"]) if "time" in roles else "row"
    description = (
        f"one for each {format_value(game.name)}, of {format_value(action.name)} ordered by {order}"
    )
    logger.info(
        format_source_message(origin, None, f"read {len(game.levels):,} sequences, {description}")
    )
    labels, row_names = tuple(label.name for label in classes), tuple(map(str, game.levels))
    return Dataset(len(game.levels), (*classes, column), labels, table.files, row_names)


def _compute_windows(
    events: _EventLog, options: SequencesOptions
) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """Return each event's one-based window in its game, and a mask of events within the horizon."""
    games = events.columns["game"].values
    if "time" in events.columns:
        seconds = _compute_seconds(events)
    else:
        logger.warning(
            format_source_message(
                events.source, None, "events are in row order; see data.reader.time"
            )
        )
        seconds = np.arange(len(games))
    if options.window is None:
        frame = pl.DataFrame({"game": games, "time": seconds})
        windows = frame.select(pl.col("time").rank("dense").over("game")).to_series().to_numpy()
    else:
        windows = np.floor(np.round(seconds / options.window, _ROUNDING_DECIMALS)) + 1
        events.raise_if_any(
            ~(np.abs(windows) < 2**53), "time", "is too many windows from the start"
        )
    is_within_horizon = seconds < (options.horizon or np.inf)
    if (
        len(seconds)
        and (options.horizon or options.items == "window")
        and seconds.min() > _MIN_EPOCH_SECONDS
    ):
        reason = "numeric times count from each game's start, and these look like timestamps"
        raise InputError(
            format_source_message(events.source, None, f"{reason}; write them as dates")
        )
    return windows.astype(np.int64), is_within_horizon


def _compute_seconds(events: _EventLog) -> NDArray[Any]:
    """Return each event's time: numbers count from 0, and dates from the game's first event."""
    times, game = events.require_complete("time"), events.columns["game"]
    if times.type == "numeric":
        return times.values
    if times.type == "date":
        starts = np.full(len(game.levels), times.values.max())
        np.minimum.at(starts, game.values, times.values)
        return np.asarray((times.values - starts[game.values]) / np.timedelta64(1, "s"))
    seconds = np.array([_parse_clock_time(str(level)) for level in times.levels])[times.values]
    events.raise_if_any(np.isnan(seconds), "time", "is not a number, a date or a time such as 1:30")
    return np.asarray(seconds)


def _parse_clock_time(text: str) -> float:
    if clock := _CLOCK_TIME_PATTERN.fullmatch(text):
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
    return float(text) if re.fullmatch(r"\d+(\.\d+)?", text) else np.nan


def _mark_winner_events(events: _EventLog) -> NDArray[np.bool_]:
    """Return a mask of the events of each game's winner."""
    game = events.columns["game"]
    player = events.require_complete("player")
    winner = events.columns["winner"]
    players, winners = _format_levels(player), _format_levels(winner)
    outcomes = [
        _OUTCOMES.get(str(level).casefold(), parse_boolean(_parse_binary_digit(level)))
        for level in winners
    ]
    if outcomes and None not in outcomes and not set(winners) <= set(players):
        wins = np.array(outcomes, bool)[events.require_complete("winner").values]
        events.get_game_values("player", wins)
        return np.asarray(wins)
    game_winners = events.get_game_values("winner")
    events.raise_if_any(
        game_winners.missing[game.values], "winner", "is missing on every row of that game"
    )
    player_codes = {name: code for code, name in enumerate(players)}
    codes = np.array([player_codes.get(name, -1) for name in winners])
    is_unknown_player = ~winner.missing & (codes[winner.values] < 0)
    events.raise_if_any(
        is_unknown_player, "winner", f"is not among the names in {format_value(player.name)}"
    )
    return np.asarray(codes[game_winners.values][game.values] == player.values)


def _format_levels(column: Column) -> list[str]:
    """Return the levels of `column` as text. With missing values, a frame stores 2 as 2.0."""
    return [str(level).removesuffix(".0") for level in column.levels]


def _parse_binary_digit(text: str) -> str | int:
    return int(text) if text in ("0", "1") else text


def _build_class_columns(events: _EventLog, options: SequencesOptions) -> list[Column]:
    """Return the class column, if any: the target, else the winner's faction, else the winner."""
    columns = events.columns
    has_sides = columns.keys() >= {"player", "winner", "faction"}
    if "target" in columns and not (has_sides and columns["target"] is columns["faction"]):
        return [events.get_game_values("target")]
    if options.signed and "target" not in columns:
        return []
    if has_sides:
        return [events.get_game_values("faction", _mark_winner_events(events))]
    if "winner" not in columns:
        return []
    winner, games = columns["winner"], columns["game"].values
    pairs = pl.DataFrame({"game": games, "winner": winner.values}).filter(~winner.missing).unique()
    return [] if pairs["game"].is_duplicated().any() else [events.get_game_values("winner")]
