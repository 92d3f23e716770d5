"""The command `patmine discover`, and its search: other searches in turn, and then a proof."""

import patmine
from patmine_discover.command import Discover
from patmine_discover.search import Portfolio


@patmine.hookimpl
def patmine_searches() -> list[type[patmine.Search]]:
    return [Portfolio]


@patmine.hookimpl
def patmine_commands() -> list[type[patmine.Command]]:
    return [Discover]
