"""The implication and rule searches, and `canonical_basis` for use from Python."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import attrs
import numpy as np
from attrs import validators
from numpy.typing import ArrayLike

from patmine import (
    Column,
    Dataset,
    Exploration,
    InputError,
    Patterns,
    Problem,
    Search,
    Task,
    component,
    option,
)
from patmine.hooks import Display, DisplayContext, FieldDisplay
from patmine_concepts import Enumeration
from patmine_implications.basis import Basis
from patmine_implications.encoding import (
    CONCLUSION_SUPPORT,
    FIRST_ITEM,
    PREMISE_SUPPORT,
    RuleSpace,
    sides,
)
from patmine_implications.itemset_iterator import ItemsetIterator
from patmine_implications.rules import RuleTree
from patmine_itemsets import Itemset, add_target_items, get_context

_SLICE_ITERATIONS = 10_000
_NEEDS_ITEMS = {"items": "a language of items, such as itemset"}


class CanonicalBasis(Search):
    """The Duquenne-Guigues basis: the fewest implications from which all others follow."""

    name = "basis"
    defaults = {"language": "itemset", "constraints": {"min_support": 0}}
    needs = _NEEDS_ITEMS

    def start(self, problem: Problem) -> Exploration:
        task, context = problem.task, get_context(problem.space)
        if task.targets:
            message = (
                "a basis has no target; run 'rules' with search.min_confidence=1, or remove it"
            )
            raise InputError(message, key="target")
        basis = Basis.of(context, task.min_support, task.max_length)
        space = RuleSpace(problem.space, context, basis.width)
        return Enumeration(attrs.evolve(problem, space=space), basis)


@component
class Rules(Search):
    """Association rules, with their support, confidence and lift."""

    name = "rules"
    added_columns = {"confidence": float, "lift": float}
    defaults = {"language": "itemset"}
    needs = _NEEDS_ITEMS
    min_confidence: float = option(
        0.8,
        "The minimum fraction of the premise's rows that have the conclusion.",
        validators.ge(0),
        validators.le(1),
        relax="lower",
    )
    min_lift: float = option(
        0.0,
        "The minimum ratio of confidence to the conclusion's frequency.",
        validators.ge(0),
        relax="lower",
    )
    max_conclusion: int | None = option(
        1, "The maximum number of items in a conclusion; null for no limit.", validators.ge(1)
    )
    itemsets: Literal["frequent", "closed", "maximal"] = option(
        "frequent", "The itemsets that are split into rules."
    )

    def start(self, problem: Problem) -> Exploration:
        if not problem.task.min_support:
            message = "a rule's confidence is undefined at min_support 0; set 1 or more"
            raise InputError(message, key="constraints.min_support")
        space, first_target_item = problem.space, 0
        if problem.task.targets:
            first_target_item = len(get_context(space).items)
            space = add_target_items(space)
        context = get_context(space)
        itemsets = space.branching(self.itemsets)
        assert itemsets is not None
        tree = RuleTree.from_itemsets(
            space,
            context,
            ItemsetIterator(itemsets, problem.task.min_support),
            is_reduced=self.itemsets == "frequent",
            min_confidence=self.min_confidence,
            min_lift=self.min_lift,
            first_target_item=first_target_item,
            max_conclusion=self.max_conclusion or space.width,
        )
        rules = RuleSpace(space, context, space.width + FIRST_ITEM)
        return _RuleEnumeration(attrs.evolve(problem, space=rules), tree)

    @classmethod
    def declare_display(cls, context: DisplayContext) -> Display:
        confidence = FieldDisplay("confidence", "confidence")
        return Display(fields=(confidence, FieldDisplay("lift", "lift", "{:.2f}".format)))


class _RuleEnumeration(Enumeration):
    def drain(self) -> Iterator[Patterns]:
        for batch in super().drain():
            premise = batch.words[batch.starts + PREMISE_SUPPORT].astype(np.int64)
            conclusion = batch.words[batch.starts + CONCLUSION_SUPPORT]
            lift = batch.support * batch.space.rows / (premise * conclusion)
            metrics = {"confidence": batch.support / premise, "lift": lift}
            yield attrs.evolve(batch, metrics=metrics)


class Implication(NamedTuple):
    """An implication between zero-based attributes. `conclusion` excludes `premise`."""

    premise: list[int]
    conclusion: list[int]
    support: int


def canonical_basis(
    crosses: ArrayLike, *, min_support: int = 0, max_length: int | None = None
) -> Iterator[Implication]:
    """Yield the basis of `crosses`, a [row, attribute] boolean matrix.

    Inside a search, pass a `Basis` to `patmine_concepts.Enumeration`, which respects the budget.
    """
    matrix = np.asarray(crosses, bool)
    row_count, attribute_count = matrix.shape
    row_indices, items = matrix.nonzero()
    data = Dataset(
        row_count,
        (Column.from_items("items", row_count, row_indices, items, range(attribute_count)),),
    )
    task = Task(data, (), 0, np.arange(row_count), min_support, max_length)
    search = CanonicalBasis().start(Problem(task, Itemset().bind(task), None, 0))
    while not search.complete:
        search.advance(_SLICE_ITERATIONS)
        for batch in search.drain():
            for start, support in zip(batch.starts.tolist(), batch.support.tolist(), strict=True):
                yield Implication(*sides(batch.words[start:]), support)
