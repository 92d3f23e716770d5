"""The two gradual languages, which share their itemsets and differ in the support unit."""

from typing import ClassVar, Literal

from attrs import validators

from patmine import Component, InputError, Language, Task, component, option
from patmine_gradual.counting import SupportCounter
from patmine_gradual.row_order import RowOrder
from patmine_gradual.space import GradualSpace
from patmine_readers import select_numeric_columns

MAX_ROWS = 50_000
MAX_COLUMNS = 1_000

_TIES_HELP = "A tie respects both directions (weak) or neither (strict)."
_ABILITIES = frozenset({"gradual", "witness-covers", "closed", "frequent", "maximal", "generators"})
NEEDS_GRADUAL = {"gradual": "the language 'gradual' or 'gradual-pairs'"}


@component
class Gradual(Language):
    """Columns that rise or fall together. Support is the longest chain of rows, as in GRITE."""

    name = "gradual"
    offers = _ABILITIES | {"steps"}
    counts_pairs: ClassVar[bool] = False
    ties: Literal["weak", "strict"] = option("weak", _TIES_HELP)
    min_columns: int = option(
        2, "The minimum column count of a listed pattern.", validators.ge(0), relax="lower"
    )
    mirrors: bool = option(False, "List each pattern's mirror too: every direction flipped.")
    equalities: bool = option(False, "Also try both directions of a column: 'the same X'.")
    witnesses: bool = option(True, "Give each pattern a longest chain, and the values along it.")

    def bind(self, task: Task) -> GradualSpace:
        columns = select_numeric_columns(task, "gradual patterns need", dates=True)
        if task.rows > MAX_ROWS:
            raise InputError(
                f"the row count ({task.rows:,}) exceeds {MAX_ROWS:,}, the limit for gradual "
                "patterns, which compare all pairs of rows; mine a sample",
                key="language",
            )
        if len(columns) > MAX_COLUMNS:
            raise InputError(
                f"the column count ({len(columns):,}) exceeds {MAX_COLUMNS:,}, the limit for "
                "gradual patterns; select columns with data.columns",
                key="language",
            )
        counter = SupportCounter.create(
            RowOrder.create(columns, is_strict=self.ties == "strict"),
            counts_pairs=self.counts_pairs,
            equalities=self.equalities,
            positive_count=task.positives,
        )
        return GradualSpace(
            task,
            columns,
            counter,
            min_columns=self.min_columns,
            mirrors=self.mirrors,
            has_witnesses=self.witnesses,
        )


@component
class GradualPairs(Gradual):
    """Columns that rise or fall together. Support is the concordant pairs, as in GRAANK."""

    name = "gradual-pairs"
    offers = _ABILITIES
    counts_pairs: ClassVar[bool] = True
    ties: Literal["weak", "strict"] = option("strict", _TIES_HELP)

    def population(self, task: Task, search: Component) -> tuple[int, str]:
        return task.rows * (task.rows - 1) // 2, "pairs"
