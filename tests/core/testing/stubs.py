"""Correct components in plain Python, and a registry of variants that each violate one law."""

import itertools
from typing import NamedTuple

import numpy as np

import patmine
from support.paths import REPOSITORY_ROOT

BINARY_TABLE = {
    "a": [1, 1, 1, 0, 1, 0, 0, 1, 0, 1],
    "b": [1, 1, 0, 1, 0, 1, 0, 1, 0, 0],
    "c": [1, 0, 1, 1, 0, 0, 1, 0, 1, 1],
    "d": [0, 1, 1, 0, 1, 1, 0, 0, 1, 0],
    "label": [1, 1, 0, 1, 0, 0, 0, 1, 0, 0],
}
BINARY_TABLE_KEYS = {"data": BINARY_TABLE, "target": "label"}


class Fault(NamedTuple):
    law: str
    expected_pattern: str
    """A regular expression for the counterexample."""
    component: type
    keys: dict


FAULTS: list[Fault] = []


def register_violation(law, expected_pattern, **keys):
    def decorate(cls):
        FAULTS.append(Fault(law, expected_pattern, cls, keys))
        return cls

    return decorate


class SetSpace(patmine.MeetSpace):
    """A pattern is a string of the names of the columns whose value is 1."""

    def __init__(self, task):
        super().__init__(task)
        self.column_masks = {column.name: column.values == 1 for column in task.data.columns}

    def root(self):
        return ""

    def refine(self, pattern):
        return [
            "".join(sorted(pattern + name)) for name in self.column_masks if name not in pattern
        ]

    def select(self, pattern):
        return np.all(
            [np.ones(self.rows, bool), *(self.column_masks[name] for name in pattern)],
            axis=0,
        )

    def pattern_of(self, row):
        return "".join(name for name, mask in self.column_masks.items() if mask[row])

    def common(self, first, second):
        return "".join(name for name in first if name in second)

    def show(self, pattern):
        conditions = [{"column": name, "op": "==", "value": 1} for name in pattern]
        return patmine.Description(f"{{{pattern}}}", {"conditions": conditions})

    def branching(self, family):
        return self.tree(self) if family == "frequent" else None

    def decode_pattern(self, words):
        return self.export_patterns(words, [0])[0]

    def write(self, pattern, candidate):
        candidate.words[:] = self.import_patterns([pattern])[0]
        self.cover(candidate.words, candidate.cover)


class SetTree(patmine.Branching):
    has_independent_subtrees = True

    def __init__(self, space):
        super().__init__()
        self.space, self.path, self.pending = space, {}, {0: iter([""])}

    def children(self, pattern):
        return (pattern + name for name in self.space.column_masks if name > pattern[-1:])

    def support(self, pattern):
        return int(self.space.select(pattern).sum())

    def descend(self, depth):
        if (pattern := next(self.pending[depth], None)) is None:
            return patmine.patterns.NO_MORE_CHILDREN
        self.path[depth + 1] = pattern
        is_full = len(pattern) == self.space.task.max_length
        self.pending[depth + 1] = iter(() if is_full else self.children(pattern))
        return self.support(pattern)

    def write(self, depth, words):
        words[:] = self.space.import_patterns(["".join(sorted(self.path[depth]))])[0]
        return True


SetSpace.tree = SetTree


class Sets(patmine.Language):
    name = "sets"
    offers = frozenset({"steps", "closure", "frequent"})
    space = SetSpace

    def bind(self, task):
        return self.space(task)


class BruteForceExploration(patmine.Exploration):
    """Scores one pattern of `SetSpace` in each iteration."""

    def __init__(self, problem):
        self.problem, self.space, self.scored_patterns = problem, problem.space, []
        self.judge = patmine.Judge.of(problem.task, problem.measure)
        self.pending = self.list_patterns()

    def list_patterns(self, max_length=None):
        sizes = range((max_length or self.problem.task.max_length or 4) + 1)
        return ["".join(names) for size in sizes for names in itertools.combinations("abcd", size)]

    def advance(self, iterations):
        for pattern in self.pending[self.iterations :][:iterations]:
            self.space.write(pattern, candidate := self.space.candidate())
            if patmine.evaluate(self.judge, candidate):
                self.scored_patterns.append(
                    (candidate.quality, candidate.positives + candidate.negatives, pattern)
                )
            self.iterations += 1
        self.complete = self.iterations == len(self.pending)

    def create_batch(self, scored_patterns):
        quality, support, patterns = zip(*scored_patterns, strict=True)
        encoded = self.space.import_patterns(patterns)
        return patmine.Patterns(self.space, *encoded, np.array(support), np.array(quality))

    def found(self):
        yield self.create_batch(sorted(self.scored_patterns, reverse=True))


class BruteForceSearch(patmine.Search):
    name = "everything"
    offers = frozenset({"ranked"})
    needs = patmine.needing("steps", "measure")
    defaults = {"language": Sets, "measure": "wracc"}
    exploration = BruteForceExploration

    def start(self, problem):
        return self.exploration(problem)


class CountDifference(patmine.Measure):
    name = "excess"
    offers = frozenset({"discriminant"})

    def score(self, positives, negatives, all_positives, all_negatives):
        return positives - negatives


class ColumnSum(patmine.SumMeasure):
    name = "total"

    def statistics(self, task):
        return np.column_stack([np.ones(task.rows), np.arange(task.rows) % 3])

    def quality(self, sums, totals):
        return sums[1]


_FILE_KEYS = {"data": REPOSITORY_ROOT / "recipes/data/loans.csv"}
_RANKED_KEYS = BINARY_TABLE_KEYS | {"search": BruteForceSearch}
_BASES_BY_KIND = {
    "select": (patmine.Select, {}),
    "expand": (patmine.Expand, {}),
    "refinement": (patmine.Refinement, {}),
    "rollout": (patmine.Rollout, {}),
    "reward": (patmine.Reward, {}),
    "memory": (patmine.Memory, {}),
    "update": (patmine.Update, {}),
    "duplicates": (patmine.Duplicates, {}),
    "measure": (CountDifference, {}),
    "sums": (ColumnSum, {}),
    "preparation": (patmine.Preparation, BINARY_TABLE_KEYS),
    "filter": (patmine.Filter, _RANKED_KEYS),
    "constraint": (patmine.Constraint, _RANKED_KEYS),
    "summary": (patmine.Summary, _RANKED_KEYS),
    "reader": (patmine.Reader, _FILE_KEYS),
    "writer": (patmine.Writer, _RANKED_KEYS),
    "executor": (patmine.Executor, {"workers": "faulty://localhost"}),
    "command": (patmine.Command, {"arguments": []}),
}


def define_faulty_component(kind, law, expected_pattern, **members):
    base, keys = _BASES_BY_KIND[kind]
    register_violation(law, expected_pattern, **keys)(
        type("Faulty", (base,), {"name": "faulty", **members})
    )
