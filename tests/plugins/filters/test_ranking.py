import polars as pl
import pytest

import patmine


@pytest.mark.parametrize("k", [1, 7, 3000, 10**6])
@pytest.mark.parametrize(
    ("by", "ascending"), [(None, False), ("lift", False), ("confidence", True)]
)
def test_rank_equals_truncated_stable_sort(k, by, ascending, all_rules):
    get_sort_key = (lambda rule: rule.fields[by]) if by else (lambda rule: rule.support)
    rank = {"use": "rank", "k": k, "by": by, "ascending": ascending}
    ranked = patmine.run({**all_rules.recipe, "filters": [rank]})
    assert list(ranked) == sorted(all_rules, key=get_sort_key, reverse=not ascending)[:k]


@pytest.fixture(scope="module")
def all_rules():
    overrides = {"filters": [], "data.columns": None, "constraints.max_length": 4}
    result = patmine.run("rules", overrides=overrides)
    assert len(result) > 6000
    return result


def test_rank_satisfies_ranked_need_of_later_filter():
    assert (
        len(patmine.run("implications", overrides={"filters": ["rank", {"use": "top", "k": 2}]}))
        == 2
    )


def test_rank_by_unknown_metric_raises_input_error():
    with pytest.raises(patmine.InputError, match="did you mean 'lift'"):
        patmine.run("rules", overrides={"filters.rank.by": "lyft"})


@pytest.mark.parametrize("filters", ["[]", "[{use: threshold, min_support: 999}]"])
def test_parquet_written_in_parts_contains_every_pattern(cli, monkeypatch, filters):
    monkeypatch.setattr("patmine_writers.parquet._ROWS_PER_PART", 7)
    for name in ("o.parquet", "o.json"):
        assert cli("run", "rules", f"--set=filters={filters}", "--output", name).status == 0
    assert pl.read_parquet("o.parquet").to_dicts() == [p.to_row() for p in patmine.load("o.json")]
