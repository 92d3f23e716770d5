"""Tools for the authors of plugins and recipes."""

import patmine
from patmine_authoring.reference import Reference, reference
from patmine_authoring.scaffold import NewPlugin
from patmine_authoring.schema import Schema, recipe_schema

__all__ = ["recipe_schema", "reference"]


@patmine.hookimpl
def patmine_commands() -> list[type[patmine.Command]]:
    return [NewPlugin, Schema, Reference]
