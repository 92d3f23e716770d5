"""`check` and `parametrize`, as an author uses them."""

import re
import subprocess
import sys

import pytest

import patmine
from core.testing import broken_spaces
from core.testing.stubs import BINARY_TABLE, BINARY_TABLE_KEYS, CountDifference, Sets, SetSpace
from patmine import testing
from support.paths import REPOSITORY_ROOT


def test_kit_imports_no_test_framework_and_patmine_does_not_import_kit():
    code = (
        "import sys, patmine\n"
        "assert 'patmine.testing' not in sys.modules\n"
        "import patmine.testing\n"
        "assert not [name for name in sys.modules if name.startswith('patmine_')]\n"
        "patmine.testing.check(patmine.Registry().find('memory', 'none'))\n"
        "assert not {'pytest', 'hypothesis'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_local_class_without_data_is_checked_for_its_abilities():
    class Local(CountDifference):
        pass

    passed_laws = testing.check(Local)
    assert {"pickles", "is_discriminant", "bound_bounds"} <= set(passed_laws)
    assert "is_convex" not in passed_laws


def test_an_instance_is_checked_with_its_own_options():
    @patmine.component
    class WeightedDifference(CountDifference):
        cost: float = patmine.option(1.0, "What a negative costs.")

        def score(self, positives, negatives, all_positives, all_negatives):
            return positives - self.cost * negatives

    testing.check(WeightedDifference(cost=2))
    with pytest.raises(AssertionError) as failure:
        testing.check(WeightedDifference(cost=-1))
    assert re.findall(r"breaks (\w+)", str(failure.value)) == ["bound_bounds", "is_discriminant"]


def test_repeated_exception_is_reported_once_with_its_cause():
    class Crashing(Sets):
        def bind(self, task):
            raise KeyError("word")

    with pytest.raises(AssertionError) as failure:
        testing.check(Crashing, **BINARY_TABLE_KEYS)
    assert str(failure.value).count("KeyError('word')") == 1
    assert isinstance(failure.value.__cause__, KeyError)


def test_law_without_test_cases_raises_untested_error():
    class NoRefinements(SetSpace):
        def refine(self, pattern):
            return []

    class RootOnly(Sets):
        space = NoRefinements

    with pytest.raises(testing.UntestedError, match=r"not tested on steps_never.*\n.*needs a step"):
        testing.check(RootOnly, **BINARY_TABLE_KEYS)


def test_unsuitable_data_raises_untested_error_with_reason():
    with pytest.raises(testing.UntestedError, match=r"on the given data: set target\.column"):
        testing.check(CountDifference, BINARY_TABLE)


def test_a_command_runs_only_when_it_is_given_arguments(capsys):
    class Hello(patmine.Command):
        """Greets."""

        def add_arguments(self, parser):
            parser.add_argument("whom")

        def run(self, arguments, registry):
            print("hello", arguments.whom)
            return 0

    assert "commands_return_a_status" not in testing.check(Hello)
    assert "commands_return_a_status" in testing.check(Hello, arguments=["you"])
    assert capsys.readouterr().out == "hello you\n"


def test_a_language_needs_no_target_and_no_search():
    class Stepping(Sets):
        offers = frozenset({"steps"})

    assert "steps_never_grow_a_cover" in testing.check(
        Stepping, BINARY_TABLE, **{"data.ignore": "label"}
    )


def test_witness_cover_need_not_be_subset_of_parent_cover():
    class FirstRows(SetSpace):
        def select(self, pattern):
            rows = super().select(pattern)
            return rows & (rows.cumsum() <= 3)

    def create_case(*offers):
        cls = type("Few", (Sets,), {"space": FirstRows, "offers": frozenset({"steps", *offers})})
        return next(
            case
            for case in testing.cases(cls, **BINARY_TABLE_KEYS)
            if "never_grow" in case.law.name
        )

    create_case("witness-covers")()
    with pytest.raises(AssertionError, match="which gains row"):
        create_case()()


def test_counterexample_uses_one_based_source_row_numbers():
    class Disjunctive(Sets):
        space = broken_spaces.Disjunction

    with pytest.raises(AssertionError) as failure:
        testing.check(Disjunctive, **BINARY_TABLE_KEYS)
    match = re.search(r"takes '{(.)}' to '{(..)}', which gains rows? ([\d, ]+)", str(failure.value))
    parent, child, rows = match.groups()
    added = child.replace(parent, "")
    gained = [
        row + 1 for row in range(10) if BINARY_TABLE[added][row] and not BINARY_TABLE[parent][row]
    ]
    assert list(map(int, rows.split(", "))) == gained


def test_law_method_of_custom_kind_is_checked():
    class Rounding(patmine.Component):
        kind = "rounding"

        def law_is_idempotent(self, trial):
            """Rounding twice is rounding once."""
            once = self.round(2.5)
            testing.require(self.round(once) == once, f"2.5 gives {once}, then {self.round(once)}")

    class Down(Rounding):
        name, round = "down", staticmethod(int)

    class Up(Rounding):
        name, round = "up", staticmethod(lambda number: int(number) + 1)

    assert testing.check(Down)[-1] == "is_idempotent"
    with pytest.raises(AssertionError, match=r"twice is rounding once.\n.*2.5 gives 3, then 4"):
        testing.check(Up)


def test_nested_component_runs_in_its_parent_search():
    class Crashing(patmine.Registry().find("next-cut", "random")):
        def choose(self, grid, borders, random):
            raise LookupError("no cut")

    with pytest.raises(AssertionError, match=r"LookupError\('no cut'\)\n.*search refine-and-mine"):
        testing.check(Crashing)


def test_parametrize_names_each_case_and_reads_no_data_until_it_runs():
    @testing.parametrize(CountDifference, Sets, data="no such file.csv")
    def test_laws(law):
        law()

    (mark,) = test_laws.pytestmark
    ids = list(map(mark.kwargs["ids"], mark.args[1]))
    assert {"CountDifference-range_holds", "Sets-closure_is_monotone"} <= set(ids)
    assert len(ids) == len(set(ids))
    with pytest.raises(testing.UntestedError, match="there is no file"):
        mark.args[1][-1]()


def test_non_component_raises_type_error():
    with pytest.raises(TypeError, match="kind of component"):
        testing.check(SetSpace)


def test_conformance_page_lists_every_law():
    page = (REPOSITORY_ROOT / "docs/conformance.md").read_text()
    assert re.findall(r"^\| `(\w+_\w+|pickles)` \|", page.partition("## The laws")[2], re.M) == [
        law.name for law in testing.LAWS
    ]
