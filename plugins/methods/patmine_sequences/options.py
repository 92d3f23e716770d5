"""Option declarations, shared by the components and the modules that implement them."""

from pathlib import Path
from typing import Literal

from attrs import validators

from patmine import component, option
from patmine_readers import AnyTableReader, DelimitedReader, WorkbookReader


@component
class SequencesOptions(AnyTableReader, DelimitedReader, WorkbookReader):
    """The options of `Sequences`."""

    format: Literal["spmf", "letters", "lines", "lists", "events"] | None = option(
        None, "By default, detected."
    )
    label: Literal["first", "last", "none", "detect"] | None = option(
        None, "SPMF, lines: where a line has its class; by default, detect if there is a target."
    )
    dictionary: Path | None = option(None, "SPMF: a file with each item's name and number.")

    game: str | None = option(None, "Events: the column that names the sequence.")
    time: str | None = option(None, "Events: the column of numbers, dates or h:mm:ss times.")
    action: str | None = option(None, "Events, lists: the column that contains the events.")
    player: str | None = option(None, "Events: the column that identifies the player.")
    winner: str | None = option(
        None, "Events: the column that names the winner, or contains yes/no."
    )
    faction: str | None = option(
        None, "Events: the column of each player's type; the winner's is then the class."
    )
    signed: bool = option(False, "Events: mark the winner's actions + and the others' -.")
    window: float | None = option(
        None, "Events: seconds in one itemset; by default, equal times.", validators.gt(0)
    )
    horizon: float | None = option(None, "Events: seconds to keep of each game.", validators.gt(0))
    items: Literal["action", "window", "count"] = option(
        "action", "Events: an item is an action, also its window, or also its running count."
    )
