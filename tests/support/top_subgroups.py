"""Runs the recipe `top-subgroups` with the arguments of `patmine.discover`."""

import patmine


def find_top_subgroups(data, target, value=None, *, weights=None, seed=0, overrides=None):
    column, *other_columns = [target] if isinstance(target, str) else target
    keys = {"column": column, "columns": other_columns, "value": value, "weights": weights}
    overrides = {"target": keys, "seed": seed} | (overrides or {})
    return patmine.run("top-subgroups", data, overrides=overrides)
