"""`get_option_specs` reads private attributes of attrs' validators, which an upgrade may change."""

import math

import pytest
from attrs import validators

import patmine
from patmine.hooks.catalogue import get_option_specs


@pytest.mark.parametrize(
    ("validator", "expected"),
    [
        (validators.ge(0), {">=": 0}),
        (validators.gt(0.5), {">": 0.5}),
        (validators.le(9), {"<=": 9}),
        (validators.lt(9), {"<": 9}),
        (validators.lt(math.inf), {}),
        (validators.and_(validators.ge(0), validators.lt(9)), {">=": 0, "<": 9}),
        (validators.optional([validators.gt(0), validators.le(9)]), {">": 0, "<=": 9}),
        (validators.instance_of(float), {}),
    ],
    ids=lambda value: str(value) if isinstance(value, dict) else type(value).__name__,
)
def test_option_limits_are_read_from_attrs_validators(validator, expected):
    class Example(patmine.Component):
        size: float = patmine.option(1.0, "A size.", validator)

    (spec,) = get_option_specs(Example)
    assert spec.limits == expected, "attrs' validators have changed: update `_iter_limits`"
