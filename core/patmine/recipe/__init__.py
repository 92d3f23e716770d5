"""Recipes: YAML parsed into nodes, nodes merged, and validated objects built from them."""

from patmine.recipe.loading import LoadedRecipe, load_recipe, parse_overrides
from patmine.recipe.merge import find_recipe
from patmine.recipe.nodes import RecipeNode, build_node, parse_recipe_file
from patmine.recipe.structure import structure_node

__all__ = [
    "LoadedRecipe",
    "RecipeNode",
    "build_node",
    "find_recipe",
    "load_recipe",
    "parse_overrides",
    "parse_recipe_file",
    "structure_node",
]
