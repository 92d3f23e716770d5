"""Evaluates the `needs` of components. A need "a|b" is met by either ability."""

from collections.abc import Iterable, Mapping

from patmine.hooks.component import Component


def split_alternatives(need: str) -> frozenset[str]:
    """Return the abilities that each satisfy `need`."""
    return frozenset(filter(None, need.split("|")))


def get_needed_abilities(component: Component) -> frozenset[str]:
    """Return every ability that occurs in `component.needs`, alternatives included."""
    return frozenset().union(*map(split_alternatives, component.needs))


def find_unmet_needs(
    component: Component | type[Component], offered: Iterable[str]
) -> dict[str, str]:
    """Return the entries of `component.needs` that no ability in `offered` satisfies.

    A class whose `needs` is a property has no known needs, because they depend on its options.
    """
    needs = component.needs if isinstance(component.needs, Mapping) else {}
    abilities = frozenset(offered)
    return {
        need: description
        for need, description in needs.items()
        if abilities.isdisjoint(split_alternatives(need))
    }
