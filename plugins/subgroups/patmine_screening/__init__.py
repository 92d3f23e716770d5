"""Screening of columns before a search: identifiers, free text and target leakage."""

import patmine
from patmine_screening.identifiers import DropIdentifiers
from patmine_screening.leaks import FlagLeaks


@patmine.hookimpl
def patmine_preparations() -> list[type[patmine.Preparation]]:
    return [DropIdentifiers, FlagLeaks]
