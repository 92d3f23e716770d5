import numpy as np
import pytest

import patmine


def count_items(pattern):
    return sum(map(len, pattern.fields["itemsets"]))


@pytest.mark.parametrize(
    ("recipe", "overrides", "options", "get_objectives"),
    [
        ("concepts", {}, {}, lambda p: (p.support, len(p.fields["items"]))),
        (
            "beam",
            {},
            {"maximise": ["quality"], "minimise": ["conditions"]},
            lambda p: (p.quality, -len(p.fields["conditions"])),
        ),
        ("balancespan", {}, {}, lambda p: (p.support, p.fields["balance"])),
        (
            "balancespan",
            {},
            {"maximise": ["support", "size"], "near": {"balance": 0.5}},
            lambda p: (p.support, count_items(p), -round(abs(p.fields["balance"] - 0.5), 12)),
        ),
        # Enough patterns to overflow the buffer, so that it is reduced incrementally.
        ("prefixspan", {"constraints.min_support": 1}, {}, lambda p: (p.support, count_items(p))),
    ],
)
def test_skyline_equals_pareto_front(recipe, overrides, options, get_objectives):
    all_patterns = list(patmine.run(recipe, overrides=overrides | {"filters": []}))
    points = np.array(list({get_objectives(pattern) for pattern in all_patterns}))
    front = {tuple(p) for p in points if (points >= p).all(axis=1).sum() == 1}
    skyline = patmine.run(
        recipe, overrides=overrides | {"filters": [{"use": "skyline", **options}]}
    )
    assert list(skyline) == [
        pattern for pattern in all_patterns if get_objectives(pattern) in front
    ]
    assert 0 < len(skyline) < len(all_patterns)


def test_skyline_with_unknown_metric_raises_input_error():
    with pytest.raises(patmine.InputError, match="'support'"):
        patmine.run("concepts", overrides={"filters": [{"use": "skyline", "maximise": ["suport"]}]})
