"""The shipped recipes."""

from pathlib import Path

import patmine

__all__ = ["get_recipe_directory"]


def get_recipe_directory() -> Path:
    """Return `files` in this package for a wheel, or the top-level `recipes` for a checkout."""
    package = Path(__file__).parent
    return package / "files" if (package / "files").is_dir() else package.parents[2] / "recipes"


@patmine.hookimpl
def patmine_recipes() -> list[Path]:
    return sorted(get_recipe_directory().glob("*.yaml"))
