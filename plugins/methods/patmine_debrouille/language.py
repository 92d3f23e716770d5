"""The fuzzy pattern structure of Débrouille (Cavadenti, Codocedo, Boulicaut, Kaytoue, 2015)."""

from patmine import InputError, Space, Task, component
from patmine_debrouille.learning import learn_confusion_matrix
from patmine_debrouille.matrices import from_table
from patmine_debrouille.options import FuzzyOptions
from patmine_debrouille.space import FuzzySpace

MAX_LABELS = 50_000


@component
class Fuzzy(FuzzyOptions):
    """Fuzzy intersections of confusion matrix rows: their minimum share in each column."""

    name = "fuzzy"

    @property
    def offers(self) -> frozenset[str]:  # type: ignore[override]
        """Return the abilities. The concepts of pairs are closed, but not closed under the meet."""
        abilities = {"closure"} if self.concepts == "all" else {"closed", "meet"}
        return frozenset({"confusion", *abilities})

    def bind(self, task: Task) -> Space:
        if task.first_target is not None:
            confusion = learn_confusion_matrix(task, self)
        elif self.surrogates:
            message = "surrogates need labelled rows and target.column, not a confusion matrix"
            raise InputError(message, key="language.surrogates")
        else:
            confusion = from_table(task.data, self.actual)
        if len(confusion.names) > MAX_LABELS:
            message = f"the label count ({len(confusion.names):,}) exceeds {MAX_LABELS:,}"
            raise InputError(message, key="data.path")
        if task.min_support_fraction and len(confusion.names) != task.rows:
            message = "a concept's support counts labels, not rows; give an integer"
            raise InputError(message, key="constraints.min_support")
        return FuzzySpace.create(
            confusion, self.min_score, task.max_length, self.concepts == "of-pairs"
        )
