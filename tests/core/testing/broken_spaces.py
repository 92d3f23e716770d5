"""Languages and searches with one fault each."""

import itertools

import numpy as np

import patmine
from core.testing.stubs import (
    BINARY_TABLE_KEYS,
    BruteForceExploration,
    BruteForceSearch,
    Sets,
    SetSpace,
    SetTree,
    register_violation,
)

_call_counter = itertools.count()


def register_faulty_language(law, expected_pattern, *offers):
    def decorate(cls):
        space = cls if issubclass(cls, SetSpace) else type("Space", (SetSpace,), {"tree": cls})
        members = {"space": space, "offers": Sets.offers | {*offers}}
        register_violation(law, expected_pattern, **BINARY_TABLE_KEYS)(
            type(cls.__name__, (Sets,), members)
        )
        return cls

    return decorate


def register_faulty_search(law, expected_pattern, **members):
    def decorate(cls):
        register_violation(law, expected_pattern, **BINARY_TABLE_KEYS)(
            type(cls.__name__, (BruteForceSearch,), members | {"exploration": cls})
        )
        return cls

    return decorate


@register_faulty_language("covers_are_written_whole", r"'{.*}' has \d+ rows when out starts empty")
class OnlySetsBits(SetSpace):
    def cover(self, words, out):
        out |= patmine.jit.pack_bits(self.select(self.decode_pattern(words)))


@register_faulty_language("covers_are_written_whole", r"'{}' has a row past the last of 10")
class SetsPaddingBits(SetSpace):
    def cover(self, words, out):
        out[:] = ~patmine.jit.pack_bits(~self.select(self.decode_pattern(words)))


@register_faulty_language(
    "descriptions_tell_patterns_apart", r"two patterns read '1 items', but differ in rows"
)
class AmbiguousDescriptions(SetSpace):
    def show(self, pattern):
        return f"{len(pattern)} items"


@register_faulty_language(
    "batches_read_as_single_patterns", r"entry 1 is .*'x'.* in a batch, but .*'{}'.* alone"
)
class InconsistentBatchDescription(SetSpace):
    def wording(self, words, starts):
        terms = patmine.Terms.from_words(words, starts, lambda _: "x")
        return patmine.patterns.BatchDescription(
            patmine.patterns.TermTemplate(terms, empty_text="x"), {}
        )


@register_faulty_language(
    "binding_repeats", r"is '{.}' on .* in one space, but '{.}' on .* in another"
)
class Shuffled(SetSpace):
    def __init__(self, task):
        super().__init__(task)
        names = np.roll(list(self.column_masks), next(_call_counter)).tolist()
        self.column_masks = {name: self.column_masks[name] for name in names}


@register_faulty_language("patterns_travel", r"'{a}' on rows .* arrives as '{}'")
class LossyExport(SetSpace):
    def export_patterns(self, words, starts):
        return [pattern[1:] for pattern in super().export_patterns(words, starts)]


@register_faulty_language(
    "conditions_select_the_cover", r"'{a}' covers 6 rows, but .* select 4; they differ"
)
class WrongConditions(SetSpace):
    def show(self, pattern):
        conditions = [{"column": name, "op": "!=", "value": 1} for name in pattern]
        return patmine.Description(f"{{{pattern}}}", {"conditions": conditions})


@register_faulty_language(
    "max_length_limits_the_space", r"under max_length = 1, '{..+}' has length [234]"
)
class Unlimited(SetSpace):
    def is_listed(self, words):
        return True


class Editable(SetSpace):
    def log_size(self):
        return np.log(16)

    def translate(self, words, source):
        return self.import_patterns([source.decode_pattern(words)])[0]

    def release(self, parent, part, child):
        if part >= len(pattern := self.decode_pattern(parent.words)):
            return patmine.PAST_PARTS
        self.write(pattern[:part] + pattern[part + 1 :], child)
        return 0


@register_faulty_language(
    "log_size_bounds_the_space", r"log_size\(\) is 1, but \d+ patterns", "editing"
)
class UnderestimatedSize(Editable):
    def log_size(self):
        return 1.0


@register_faulty_language(
    "releases_generalise", r"releasing part 0 leaves '{.}' as it is", "editing"
)
class NoOpRelease(Editable):
    def release(self, parent, part, child):
        move = super().release(parent, part, child)
        patmine.patterns.copy_candidate(parent, child)
        return move


@register_faulty_language(
    "translations_keep_their_rows", r"'{a}' becomes '{}', which differs in rows", "editing"
)
class LossyTranslation(Editable):
    def translate(self, words, source):
        return self.import_patterns([""])[0]


@register_faulty_language("leaps_specialise", r"a leap takes '{.+}' to '{.+}', which gains row")
@register_faulty_language(
    "sweeps_specialise", r"a sweep along move \d takes '{.}' to '{..}', which gains row"
)
@register_faulty_language(
    "steps_never_grow_a_cover", r"move \d takes '{.}' to '{..}', which gains rows? \d"
)
class Disjunction(SetSpace):
    def select(self, pattern):
        return np.any([self.column_masks[name] for name in pattern or self.column_masks], axis=0)


@register_faulty_language(
    "steps_never_grow_a_cover", r"which has \d rows to its \d", "witness-covers"
)
class GrowingWitness(Disjunction):
    pass


@register_faulty_language(
    "steps_write_their_own_cover", r"move 0 gives '{a}' a cover of 10 rows, and cover\(\) one"
)
class StaleCover(SetSpace):
    def step(self, parent, move, anchors, child):
        super().step(parent, move, anchors, child)
        child.cover[:] = parent.cover
        return True


@register_faulty_language("steps_leave_the_parent", r"move 0 overwrites its parent, '{}'")
class MutatedParent(SetSpace):
    def step(self, parent, move, anchors, child):
        super().step(parent, move, anchors, child)
        parent.cover[:] = child.cover
        return True


@register_faulty_language("steps_never_lead_back", r"'{(.+)}' -> '{\1}'")
class CyclicRefinement(SetSpace):
    def refine(self, pattern):
        return ["".join(sorted({*pattern, name})) for name in self.column_masks]


@register_faulty_language("anchored_steps_lose_no_cover", r"they never reach the rows of '{.}'")
class IncompleteAnchoredSteps(SetSpace):
    def __init__(self, task):
        super().__init__(task)
        self.skips_ahead = True

    def step(self, parent, move, anchors, child):
        return not (anchors and move) and super().step(parent, move, anchors, child)


@register_faulty_language(
    "ordered_moves_reach_everything", r"moves \d and \d reach '{..}', and no", "ordered-moves"
)
class Unordered(SetSpace):
    def refine(self, pattern):
        return [pattern + name for name in self.column_masks if name > pattern[-1:]]

    def log_exploration_rate(self, words, move):
        return 0.0


@register_faulty_language(
    "closure_is_monotone", r"the meet of row \d+ is '{.+}', and the meet of .* which loses"
)
@register_faulty_language(
    "closure_is_extensive", r"the meet of rows \d+, \d+ is '{.+}', which leaves out row"
)
class Union(SetSpace):
    def common(self, first, second):
        return "".join(sorted({*first, *second}))


@register_faulty_language(
    "meets_ignore_order", r"the meet of rows \d+, \d+ is '{.*}', but '{.*}' in reverse"
)
@register_faulty_language(
    "closure_is_idempotent", r"the meet of rows? [\d, ]+ is '{.*}', but the meet of rows"
)
class AsymmetricMeet(SetSpace):
    def common(self, first, second):
        return super().common(first[1:], second)


@register_faulty_language(
    "pruning_is_anti_monotone", r"the meet of row \d+ is pruned, but the meet of rows"
)
class PrunesTheSpecific(SetSpace):
    def row_words(self, row, out):
        return super().row_words(row, out) and len(self.pattern_of(row)) < 3


@register_faulty_language(
    "partners_lose_no_meet", r"for '{.+}' it clears row \d+, but their meet is '{.*}'"
)
class EmptyPartners(SetSpace):
    def partners(self, words, rows):
        rows[:] = 0


@register_faulty_language(
    "bottom_is_the_most_specific", r"'{a}' covers rows? [\d, ]+, unlike '{.+}'"
)
class NonMinimalBottom(SetSpace):
    def impossible(self):
        return "a"


@register_faulty_language(
    "trees_hold_each_pattern_once", r"tree has '{a.+}' at \[1, 1, .*\] and at \[1, "
)
class EveryOrder(SetTree):
    def children(self, pattern):
        return (pattern + name for name in self.space.column_masks if name not in pattern)


@register_faulty_language(
    "trees_count_true_supports", r"gives '{}' the support 11, but it covers 10 rows"
)
class OffByOne(SetTree):
    def support(self, pattern):
        return super().support(pattern) + 1


@register_faulty_language(
    "subtrees_are_independent", r"in the whole frequent tree, but .* once every other"
)
class StatefulTree(EveryOrder):
    def children(self, pattern):
        seen = vars(self).setdefault("seen", set())
        for child in super().children(pattern):
            if frozenset(child) not in seen:
                seen.add(frozenset(child))
                yield child


@register_faulty_language(
    "trees_agree_with_the_meet", r"the frequent tree lacks a pattern on rows? .* '{.*d}'"
)
class Incomplete(SetTree):
    def children(self, pattern):
        return (child for child in super().children(pattern) if "d" not in child)


@register_faulty_search("figures_are_true", r"'{b}' \(support 5, quality 1.2\) has the quality 0.2")
class InflatedQuality(BruteForceExploration):
    def create_batch(self, scored_patterns):
        return super().create_batch([(quality + 1, *rest) for quality, *rest in scored_patterns])


@register_faulty_search("a_seed_repeats", r"entry \d+ is .* in one run, but .* in the next")
class Unseeded(BruteForceExploration):
    def list_patterns(self):
        return super().list_patterns()[: 2 + next(_call_counter) % 2]


@register_faulty_search(
    "slicing_changes_nothing", r"in slices of 64 iterations, but .* in slices of 1"
)
class Restarting(BruteForceExploration):
    def advance(self, iterations):
        self.scored_patterns = self.scored_patterns[:1]
        super().advance(iterations)


@register_faulty_search(
    "figures_are_true", r"after 10000 calls of advance, the search is still at iteration 0"
)
class Stalled(BruteForceExploration):
    def advance(self, iterations):
        pass


@register_faulty_search(
    "workers_change_nothing",
    r"with one worker, but .* with two",
    offers=frozenset(),
    uses_workers=True,
)
class WorkerDependent(BruteForceExploration):
    def list_patterns(self):
        return super().list_patterns()[:: self.problem.workers.count]


@register_faulty_search("slices_are_kept", r"advance\(3\) took iterations from 0 to 16")
class OversizedSlices(BruteForceExploration):
    def advance(self, iterations):
        super().advance(100)


@register_faulty_search("slices_are_kept", r"when its batch is drained, but .* some slices later")
class ReusedBuffer(BruteForceExploration):
    def drain(self):
        batch = self.create_batch(self.scored_patterns[-1:])
        shared = vars(self).setdefault("shared", batch)
        shared.words[:] = batch.words
        yield shared


@register_faulty_search("patterns_come_once", r"'{b}' .* is both pattern 1 and pattern 2")
class DuplicatePatterns(BruteForceExploration):
    def list_patterns(self):
        return 2 * super().list_patterns()


@register_faulty_search("ranking_is_ranked", r"'{}' \(support 10, quality 0\) comes before '{a}'")
class Unsorted(BruteForceExploration):
    def found(self):
        yield self.create_batch(self.scored_patterns)


@register_faulty_search(
    "min_support_is_kept", r"under min_support = \d it finds '{.+}' \(support \d"
)
class IgnoredMinSupport(BruteForceExploration):
    def advance(self, iterations):
        self.judge.min_support = 1
        super().advance(iterations)


@register_faulty_search(
    "max_length_is_kept", r"under max_length = 1 it finds '{..+}' .* of length [23]"
)
class IgnoredMaxLength(BruteForceExploration):
    def list_patterns(self):
        return super().list_patterns(4)


@register_faulty_search(
    "quality_bound_holds", r"at iteration 1 the bound is 0, but '{b}' has the quality 0.2"
)
class BestSoFar(BruteForceExploration):
    def guarantees(self):
        return {"quality_bound": max(self.scored_patterns)[0]}


@register_faulty_search(
    "stats_can_be_stored", r"storing {'seen': \{1}} from stats\(\) as JSON raised TypeError"
)
class UnserializableStats(BruteForceExploration):
    def stats(self):
        return {"seen": {1}}


@register_faulty_language(
    "methods_return_their_types",
    r"UnhashablePatterns.refine must return hashable patterns.* \['a'\]",
)
class UnhashablePatterns(SetSpace):
    def refine(self, pattern):
        return map(list, super().refine(pattern))
