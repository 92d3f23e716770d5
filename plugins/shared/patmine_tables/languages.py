"""The table language."""

from patmine import Language, Task, component, option
from patmine.hooks import Display, DisplayContext
from patmine_tables.conditions import split_description
from patmine_tables.index import MAX_SET_VALUES
from patmine_tables.space import TableSpace


@component
class Table(Language):
    """Conjunctions of nominal values, intervals with exact bounds, and `is missing`."""

    name = "table"
    value_sets: bool = option(
        False, f"Allow `in` and `!=` on columns of up to {MAX_SET_VALUES} values."
    )
    round: bool = option(False, "Print the roundest bounds that select the same rows.")

    @property
    def offers(self) -> frozenset[str]:  # type: ignore[override]
        abilities = frozenset({"steps", "ordered-moves", "editing", "boxes"})
        return abilities if self.value_sets else abilities | {"no-value-sets"}

    def bind(self, task: Task) -> TableSpace:
        return TableSpace(task, value_sets=self.value_sets, round_bounds=self.round)

    @classmethod
    def declare_display(cls, context: DisplayContext) -> Display:
        return Display(split_description=split_description)
