"""An empty result names its thresholds and keeps its columns."""

import io
from pathlib import Path

import attrs
import polars as pl
import pytest

import patmine

NO_RULE = ["run", "rules", "--data=b.fimi", "--set=constraints.min_support=2"]
RULE_COLUMNS = ["description", "support", "quality", "confidence", "lift", "premise", "conclusion"]


@pytest.fixture(autouse=True)
def baskets(cli):
    Path("b.fimi").write_text("1 2\n1 3\n2 3\n4\n")


@pytest.mark.parametrize("option", ["table", "csv", "json", "parquet", "html", "count"])
def test_every_format_logs_the_thresholds_with_their_values(cli, option):
    flag = "--count" if option == "count" else f"--format={option}"
    status, _, err = cli(*NO_RULE, "--set=constraints.max_length=3", flag, "--output=out")
    assert status == 0
    assert (
        "no pattern was found; lower constraints.min_support (now 2), or raise "
        "constraints.max_length (now 3), or lower search.min_confidence (now 0.8)\n"
    ) in err


def test_a_result_with_patterns_logs_no_threshold(cli):
    assert (
        "was found"
        not in cli(
            *NO_RULE[:3], "--set=constraints.min_support=1", "--set=search.min_confidence=0.5"
        ).err
    )


def test_a_result_with_only_the_empty_itemset_logs_the_support(caplog):
    patmine.run("frequent-itemsets", "b.fimi", overrides={"constraints.min_support": 0.9})
    assert "only the pattern of all rows was found; lower constraints.min_support" in caplog.text


def test_empty_csv_parquet_and_frames_have_the_columns_of_rules(cli):
    assert pl.read_csv(io.StringIO(cli(*NO_RULE, "--format=csv").out)).columns == RULE_COLUMNS
    cli(*NO_RULE, "--output=r.parquet")
    cli(*NO_RULE, "--output=r.json")
    stored = patmine.load("r.json")
    assert list(stored.to_frame("pandas").columns) == RULE_COLUMNS
    for frame in (pl.read_parquet("r.parquet"), stored.to_frame()):
        assert frame.columns == RULE_COLUMNS
        assert frame.filter(pl.col("lift") > 1, pl.col("support") > 1).is_empty()


class DropAll(patmine.Filter):
    """Drops every pattern."""

    def apply(self, batches):
        return (batch[:0] for batch in batches)


@pytest.mark.parametrize(
    "name",
    [
        *("concepts", "rules", "implications", "intervals", "polygons", "beam", "partitions"),
        *("prefixspan", "balancespan", "emerging-sequences", "gradual", "graank", "gradual-rules"),
        *("dependencies", "dependency-basis", "keys", "dmvds", "violations"),
        *("trimax", "polyadic", "n-clusters", "similar-columns"),
    ],
)
def test_an_empty_result_has_the_columns_of_a_full_one(name):
    recipe = patmine.recipe.load_recipe(name, None, {}, patmine.Registry()).recipe
    empty = patmine.run(attrs.evolve(recipe, filters=(*recipe.filters, DropAll())))
    assert not empty
    assert empty.to_frame().columns == patmine.run(name).to_frame().columns
