"""Each law fails on a component that violates it, and reports a counterexample."""

import re

import pytest

from core.testing import (
    broken_measures_and_policies,  # noqa: F401
    broken_spaces,  # noqa: F401
    broken_stages,  # noqa: F401
    stubs,
)
from patmine import testing


@pytest.mark.parametrize("fault", stubs.FAULTS, ids=lambda fault: fault.law)
def test_faulty_component_fails_with_expected_counterexample(fault):
    cases = testing.cases(fault.component, **fault.keys)
    (case,) = (case for case in cases if case.law.name == fault.law)
    with pytest.raises(AssertionError) as failure:
        case()
    heading, counterexample, *_ = str(failure.value).splitlines()
    assert f"{fault.component.__name__} breaks {fault.law}: " in heading
    assert re.search(f"Counterexample: .*(?:{fault.expected_pattern})", counterexample), (
        counterexample
    )
    assert len(counterexample) < 400


def test_every_law_has_a_broken_component():
    assert {fault.law for fault in stubs.FAULTS} == {law.name for law in testing.LAWS}


@testing.parametrize(
    stubs.Sets,
    stubs.BruteForceSearch,
    stubs.CountDifference,
    stubs.ColumnSum,
    **stubs.BINARY_TABLE_KEYS,
)
def test_base_stubs_satisfy_all_laws(law):
    law()
