"""Option declarations, shared by the components and the modules that implement them."""

from typing import Literal

from attrs import validators

from patmine import Language, Reader, component, option
from patmine_debrouille.matrices import Axis
from patmine_readers import AnyTableReader, DelimitedReader

FRACTION_VALIDATORS = (validators.ge(0), validators.le(1))


@component
class FuzzyOptions(Language):
    """The options of `Fuzzy`."""

    min_score: float = option(
        0.1, "The minimum sum of a concept's shares (s).", *FRACTION_VALIDATORS, relax="lower"
    )
    concepts: Literal["all", "of-pairs"] = option(
        "all", "For cbo: every concept, or those of one or two labels, which give the same pairs."
    )
    actual: Axis | None = option(None, "The matrix axis of the true labels; by default, rows.")
    classifier: Literal["extra-trees", "knn", "naive-bayes", "tree", "svm"] = option(
        "extra-trees", "The model that predicts target.column from the other columns."
    )
    votes: Literal["probabilities", "predictions"] = option(
        "probabilities", "What each tested row adds to the matrix."
    )
    balanced: bool = option(True, "Weight all labels equally, regardless of their row counts.")
    folds: int = option(5, "Folds of the cross-validation.", validators.ge(2))
    trees: int = option(100, "Trees in extra-trees.", validators.ge(1))
    min_rows: int = option(5, "Labels with fewer rows are left out (theta).", validators.ge(2))
    max_rows: int | None = option(
        500, "Training rows sampled for each label; all rows are tested.", validators.ge(2)
    )
    surrogates: float = option(
        0.0,
        "Share of the labels, most active first, to split in two as a test (gamma).",
        *FRACTION_VALIDATORS,
    )
    split: float = option(
        0.5, "Share of the rows for the first surrogate (beta).", validators.gt(0), validators.lt(1)
    )


@component
class TracesOptions(Reader):
    """The options of `Traces`."""

    seconds: float | None = option(None, "Count up to this time mark (tau).", validators.gt(0))
    actions: int | None = option(None, "Count this many events at most (tau).", validators.ge(1))
    attributes: int = option(0, "Cells after the label that are not events.", validators.ge(0))
    time_mark: str = option("t", "What precedes the seconds in a time mark, as in t10.")
    separator: str | None = option(None, "One character, 'tab' or 'space'; by default detected.")
    encoding: str | None = option(None, "Text encoding; by default Unicode or Windows-1252.")


@component
class EventLogOptions(AnyTableReader, DelimitedReader):
    """The options of `EventLog`."""

    merge_case: bool = option(False, "Read names that differ only in letter case as one label.")
    trace: str = option("trace", "The column that identifies a trace within a label.")
    event: str = option("event", "The column that names the event.")
    time: str | None = option("time", "The column of seconds or dates; null keeps the row order.")
    seconds: float | None = option(
        None, "Count this long after a trace's first event (tau).", validators.gt(0)
    )
    actions: int | None = option(None, "Count this many events at most (tau).", validators.ge(1))
