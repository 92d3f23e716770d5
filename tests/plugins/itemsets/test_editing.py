import itertools
import math

import attrs
import numpy as np
import pytest

import patmine
from patmine.jit import unpack_bits
from patmine_itemsets import Itemset, get_context

ROW_COUNT = 600
RANDOM = np.random.default_rng(0)
FLAGS = {f"m{item}": RANDOM.random(ROW_COUNT) < 0.5 for item in range(6)}
SCORES = RANDOM.normal(size=ROW_COUNT)
NOISE = RANDOM.random(ROW_COUNT) < 0.05


def bind_itemsets(table, **options):
    recipe = {"language": Itemset(**options), "search": "frequent"}
    return patmine.run(recipe | {"constraints": {"max_length": 2}}, table).space


def compute_mask(space, words):
    cover = space.candidate().cover
    space.cover(np.array(words, np.int32), cover)
    return unpack_bits(cover, space.rows)


def test_release_removes_one_item_and_returns_the_move_that_restores_it():
    space = bind_itemsets(FLAGS)
    parent, child, restored = (space.candidate() for _ in range(3))
    parent.words[:3] = 2, 1, 4
    for part, kept_item in enumerate([4, 1]):
        move = space.release(parent, part, child)
        assert child.words[:2].tolist() == [1, kept_item]
        assert (unpack_bits(child.cover, ROW_COUNT) == FLAGS[f"m{kept_item}"]).all()
        assert space.step(child, move, 0, restored)
        assert restored.words[:3].tolist() == [2, 1, 4]
    assert space.release(parent, 2, child) == patmine.PAST_PARTS


def test_code_length_and_log_size_count_itemsets_by_size():
    space = bind_itemsets(FLAGS)
    lengths = [space.get_code_length(np.array([size, *range(size)], np.int32)) for size in range(3)]
    assert lengths == pytest.approx([0, math.log(2 * 6), math.log(4 * 15)])
    assert space.log_size() == pytest.approx(math.log(1 + 6 + 15))


def test_translate_from_sample_with_other_quartiles_preserves_covers():
    dates = np.datetime64("2020-01-01") + np.arange(ROW_COUNT) // 2
    counts = np.arange(ROW_COUNT) // 40
    space = bind_itemsets({"score": SCORES, "count": counts, "day": dates, "m0": FLAGS["m0"]})
    rows = np.arange(80)  # Here `count` is 0 or 1, so it is scaled as a flag.
    sample = Itemset().bind(attrs.evolve(space.task.take(rows), max_length=2))
    sample_items = get_context(sample).items
    assert set(sample_items) - set(get_context(space).items)
    for pair in itertools.combinations(range(len(sample_items)), 2):
        words = space.translate(np.array([2, *pair], np.int32), sample)
        assert set(space.describe(words).fields["items"]) == {sample_items[item] for item in pair}
        assert (compute_mask(space, words)[rows] == compute_mask(sample, [2, *pair])).all()


def test_discover_with_itemset_language_finds_planted_itemset():
    table = FLAGS | {"y": (FLAGS["m1"] & FLAGS["m4"]) ^ NOISE}
    result = patmine.run("discover", table, overrides={"target": "y", "language": "itemset"})
    assert result[0].description == "{m1, m4}"
    assert result[0].fields["significant"]


@pytest.mark.parametrize(
    "search", ["cbo", "frequent", "maximal", "generators", "add-intent", "rows"]
)
def test_enumeration_with_target_warns_once_that_it_is_excluded(search, caplog):
    result = patmine.run({"search": search, "target": "m0"}, FLAGS)
    assert caplog.text.count(f"{search!r} uses no target, so it excludes 'm0'") == 1
    assert not any("m0" in pattern.description for pattern in result)


@pytest.mark.parametrize("recipe", ["concepts", "frequent-itemsets", "cboi", "intervals"])
def test_enumeration_recipe_warns_only_with_a_target(recipe, caplog, tmp_path):
    (path := tmp_path / "implications.txt").write_text("m1 -> m1\n")
    overrides = {"search.implications": str(path)} if recipe == "cboi" else {}
    table = {name: flags.astype(int) for name, flags in FLAGS.items()}
    patmine.run(recipe, table, overrides=overrides)
    assert "uses no target" not in caplog.text
    patmine.run(recipe, table, overrides=overrides | {"target": "m0"})
    assert caplog.text.count("uses no target") == 1
