"""Measures and MCTS policies with one fault each."""

import itertools
import math
import threading

import attrs
import numpy as np

import patmine
from core.testing.stubs import CountDifference, define_faulty_component, register_violation

_call_counter = itertools.count()


define_faulty_component("measure", "can_be_registered", "its name is ''", name="")
define_faulty_component("select", "can_be_registered", "it does not define score")
define_faulty_component(
    "measure", "options_are_declared", "'k' has no type annotation", k=patmine.option(1, "Some.")
)
define_faulty_component("measure", "abilities_are_declared", "offers is 'convex'", offers="convex")


@register_violation(
    "options_survive_a_recipe", r"{k: 2, use: excess} reads back as Doubling\(k=4\)"
)
@patmine.component
class Doubling(CountDifference):
    k: int = attrs.field(default=1, converter=lambda k: 2 * k)


@register_violation("pickles", r"pickling it raised TypeError.*lock")
@patmine.component
class Locked(CountDifference):
    def __attrs_post_init__(self):
        object.__setattr__(self, "lock", threading.Lock())


@register_violation("pickles", r"pickling it after a run raised TypeError.*lock")
class Caching(CountDifference):
    def score(self, *counts):
        vars(self).setdefault("lock", threading.Lock())
        return super().score(*counts)


define_faulty_component(
    "measure",
    "scores_are_numbers",
    r"score\(1, 0, 1, 1\) raised ZeroDivisionError",
    score=lambda _, positives, negatives, *sizes: positives / negatives,
)
define_faulty_component(
    "measure",
    "scores_repeat",
    r"score\(0, 1, 1, 1\) = \d+, and later",
    score=lambda *_: next(_call_counter),
)
define_faulty_component(
    "measure",
    "range_holds",
    r"score\(0, 1, 1, 1\) = -1, but range\(1, 1\) = \(0, 1\)",
    range=lambda *_: (0, 1),
)
define_faulty_component(
    "measure",
    "bound_bounds",
    r"bound\(1, 1, 1, 1\) = 0, but its subset has score\(1, 0, 1, 1\) = 1",
    bound=CountDifference.score,
)
define_faulty_component(
    "measure",
    "is_discriminant",
    r"score\(1, 1, 1, 1\) = 2, but score\(1, 0, 1, 1\) = 1",
    score=lambda _, positives, negatives, *sizes: positives + negatives,
)
define_faulty_component(
    "measure",
    "is_convex",
    r"score\(1, 0, 2, 1\) = 1 is above the mean of|is above the mean",
    offers=frozenset({"convex"}),
    score=lambda _, positives, negatives, all_positives, all_negatives: (
        abs(positives * all_negatives - negatives * all_positives) ** 0.5
    ),
)
define_faulty_component(
    "measure",
    "is_convex",
    r"score\(1, 1, 1, 1\) = 0 at the base rate, but score\(0, 1, 1, 1\) = -1",
    offers=frozenset({"convex"}),
)
define_faulty_component(
    "measure",
    "takes_weights",
    r"scoring the subgroup of rows \d+ raised TypeError",
    score=lambda _, positives, negatives, *sizes: math.comb(positives + negatives, negatives),
)
define_faulty_component(
    "sums",
    "statistics_are_finite",
    r"row \d+ has \[nan\]",
    statistics=lambda _, task: np.full((task.rows, 1), np.nan),
)
define_faulty_component(
    "sums", "statistics_are_marks", r"row \d+ has \[1.0, 2.0\]", offers=frozenset({"marks"})
)
define_faulty_component(
    "sums",
    "qualities_are_in_range",
    r"rows [\d, ]+ scores \d, but the range is \(0, 1\)",
    range=lambda *_: (0, 1),
)
define_faulty_component(
    "sums",
    "explanations_can_be_stored",
    r"conclude returned \[\] for 40",
    conclusion="class",
    conclude=lambda *_: [],
)


def _refine(lattice, parent, move, child):
    is_frequent = lattice.step(parent, move, 0, child) and patmine.evaluate(lattice.judge, child)
    return patmine.ACCEPT if is_frequent else patmine.REJECT


def _refine_from_root(_, lattice, parent, move, child):
    root = patmine.Candidate(words=np.zeros_like(parent.words), cover=parent.cover.copy())
    lattice.cover(root.words, root.cover)
    return _refine(lattice, root, move, child)


def _restart_from_root(_, walk):
    walk.current.words[0] = 0
    walk.lattice.cover(walk.current.words, walk.current.cover)
    patmine.extend(walk, 1)


def _inflate_qualities(_, walk):
    patmine.extend(walk, 1)
    walk.quality[:] = 9


def _create_update(column, compute_value, nodes=None):
    def update(_, statistics, path_nodes, reward):
        statistics[path_nodes if nodes is None else nodes, column] = compute_value(
            statistics[path_nodes[0]], reward
        )

    return update


define_faulty_component(
    "refinement",
    "refinements_never_grow_a_cover",
    r"move \d+ takes '.+' to '.+', which gains row",
    refine=_refine_from_root,
)
define_faulty_component(
    "refinement",
    "refinements_evaluate_the_child",
    r"'x .+' has the positives, negatives and quality \(.*\), not \(0, 0, 0.0\)",
    refine=lambda _, lattice, parent, move, child: int(lattice.step(parent, move, 0, child)),
)
define_faulty_component(
    "refinement",
    "an_exhausted_tree_holds_the_best",
    r"on rows .* it ends with .*, but '.+' has the quality",
    refine=lambda _, lattice, parent, move, child: (
        patmine.REJECT if parent.words[0] else _refine(lattice, parent, move, child)
    ),
)
define_faulty_component(
    "duplicates", "order_is_asked_for", "ordered is True, but needs is {}", ordered=True
)
define_faulty_component(
    "expand",
    "widths_are_counts",
    r"width\(0.0\) raised ValueError",
    width=lambda _, visits: math.log(visits),
)
define_faulty_component(
    "select",
    "every_child_gets_a_score",
    r"visits \[1.0\] .* leaves out = \[nan\]",
    score=lambda *_: None,
)
define_faulty_component(
    "select",
    "a_seed_repeats",
    "in one run, but .* in the next",
    score=lambda *arguments: np.copyto(
        arguments[-1], np.random.default_rng(next(_call_counter)).random(len(arguments[-1]))
    ),
)
define_faulty_component(
    "rollout", "paths_are_true", r"a path gives '.+' the quality 9, not 0", roll=_inflate_qualities
)
define_faulty_component(
    "rollout",
    "paths_descend",
    r"a path takes '.+' to '.+', which gains row",
    roll=_restart_from_root,
)
define_faulty_component(
    "reward",
    "rewards_are_numbers",
    r"the reward of \[.+\] changes the qualities to",
    reward=lambda _, quality, *rest: quality.sort() or quality[-1],
)
define_faulty_component(
    "memory",
    "memory_only_forgets",
    r"keep\(\[.+\], \[.*False.*\]\) leaves \[True",
    keep=lambda _, quality, chosen: chosen.fill(True),
)
define_faulty_component(
    "update",
    "updates_keep_to_their_cells",
    r"it changes statistics\[0, 1\] from 0.0 to",
    update=_create_update(patmine.VALUE, lambda _, reward: reward, slice(None)),
)
define_faulty_component(
    "update",
    "values_stay_among_rewards",
    r"after the rewards \[.+, .+\] the value is",
    update=_create_update(
        patmine.VALUE, lambda statistics, reward: statistics[patmine.VALUE] + reward
    ),
)
