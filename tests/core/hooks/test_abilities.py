import pytest

import patmine
from patmine.hooks import find_unmet_needs, get_needed_abilities


class Consumer(patmine.Component):
    @property
    def needs(self):
        return {"steps": "steps", "closure|frequent": "a tree"}


@pytest.mark.parametrize(
    ("offered", "expected"),
    [
        (set(), {"steps": "steps", "closure|frequent": "a tree"}),
        ({"steps"}, {"closure|frequent": "a tree"}),
        ({"closure"}, {"steps": "steps"}),
        ({"steps", "frequent"}, {}),
    ],
)
def test_need_is_met_by_any_of_its_alternatives(offered, expected):
    assert find_unmet_needs(Consumer(), offered) == expected


def test_class_with_option_dependent_needs_has_no_unmet_needs():
    assert find_unmet_needs(Consumer, set()) == {}


def test_needed_abilities_include_all_alternatives():
    assert get_needed_abilities(Consumer()) == {"steps", "closure", "frequent"}
