import functools
import itertools
import math

from hypothesis import given
from hypothesis import strategies as st

import patmine

BOTTOM_DIVISOR = 0


class DivisorSpace(patmine.MeetSpace):
    min_divisor = 1

    def pattern_of(self, row):
        return int(self.task.data["n"].values[row])

    def common(self, first, second):
        return math.gcd(first, second)

    def admits(self, divisor):
        return divisor >= self.min_divisor or divisor == BOTTOM_DIVISOR

    def impossible(self):
        return BOTTOM_DIVISOR


@patmine.component
class Divisors(patmine.Language):
    name = "divisors"
    offers = frozenset({"closure"})
    min_divisor: int = patmine.option(1, "The minimum divisor.")

    def bind(self, task):
        space = DivisorSpace(task)
        space.min_divisor = self.min_divisor
        return space


@given(st.lists(st.integers(0, 72), min_size=2, max_size=9), st.integers(0, 2), st.integers(1, 4))
def test_cbo_with_python_meet_lists_each_closed_pattern_once(numbers, min_support, min_divisor):
    recipe = {"language": Divisors(min_divisor=min_divisor), "search": "cbo"}
    result = patmine.run(recipe | {"constraints": {"min_support": min_support}}, {"n": numbers})
    sizes = range(len(numbers) + 1)
    subsets = (subset for size in sizes for subset in itertools.combinations(numbers, size))
    divisors = {functools.reduce(math.gcd, subset, 0) for subset in subsets}
    support = {
        divisor: sum(math.gcd(divisor, number) == divisor for number in numbers)
        for divisor in divisors
        if not 0 < divisor < min_divisor
    }
    expected = [
        (divisor, row_count) for divisor, row_count in support.items() if row_count >= min_support
    ]
    assert sorted((int(pattern.description), pattern.support) for pattern in result) == sorted(
        expected
    )


def test_cbo_grows_its_stack_on_a_deep_chain():
    numbers = [2**power for power in range(40, 0, -1)]
    assert len(patmine.run({"language": Divisors(), "search": "cbo"}, {"n": numbers})) == 40
