"""A corrupt file is rejected, or gives a valid dataset that matches the file's content."""

import json
import re

import attrs
import numpy as np
import pytest

import patmine
from patmine.runner.reading import read_data
from patmine_debrouille.matrices import from_table
from robustness.mutations import OutcomeCounter, iter_mutated_texts
from robustness.samples import SAMPLES


def check_invariants(dataset):
    """Assert the invariants of `dataset` that compiled code relies on."""
    assert dataset.rows > 0
    assert dataset.row_names is None or len(dataset.row_names) == dataset.rows
    for column in dataset.columns:
        assert len(column.missing) == dataset.rows
        assert len(set(column.levels)) == len(column.levels)
        if column.offsets is None:
            values = column.values[~column.missing]
        else:
            values = column.values >> (column.type == "sequences")
            assert len(column.offsets) == dataset.rows + 1
            assert (column.offsets[0], column.offsets[-1]) == (0, len(values))
            assert (np.diff(column.offsets) >= 0).all()
        if column.type in ("numeric", "date"):
            assert np.isfinite(values).all()
        else:
            assert ((values >= 0) & (values < len(column.levels))).all()


def split_rows(column):
    return np.split(column.values, column.offsets[1:-1])


def check_fimi(lines, dataset):
    (column,) = dataset.columns
    if not any("\t" in line or line.strip()[0] in "#%@" for line in lines):
        actual = [{str(column.levels[item]) for item in row} for row in split_rows(column)]
        assert actual == [set(line.split()) for line in lines]


def check_cxt(lines, dataset):
    (column,) = dataset.columns
    crosses = [[x.start() for x in re.finditer("[Xx]", line)] for line in lines[-dataset.rows :]]
    assert [row.tolist() for row in split_rows(column)] == crosses


def check_spmf(lines, dataset):
    *classes, column = dataset.columns
    lines = [line for line in lines if line.strip()[0] not in "#%@"]
    for line, row in zip(lines, split_rows(column), strict=True):
        itemsets = [set()]
        for number in map(int, line.split()[len(classes) : -1]):
            itemsets.append(set()) if number == -1 else itemsets[-1].add(number)
        actual = np.split(row >> 1, np.flatnonzero(row & 1))[1:]
        assert [{column.levels[i] for i in itemset} for itemset in actual] == list(
            filter(None, itemsets)
        )


def check_jsonl(lines, dataset):
    records = [json.loads(line, parse_int=float) for line in lines]
    assert len(records) == dataset.rows
    for column in dataset.columns:
        for record, value, is_missing in zip(records, column.values, column.missing, strict=True):
            expected = record.get(column.name)
            if column.type == "numeric" and isinstance(expected, float):
                assert np.isnan(expected) if is_missing else float(value) == expected


ORACLES = {"fimi": check_fimi, "cxt": check_cxt, "spmf": check_spmf, "jsonl": check_jsonl}


@pytest.mark.parametrize("file_format", SAMPLES)
def test_corrupt_file_is_read_correctly_or_rejected(file_format, tmp_path):
    name, sample, options = SAMPLES[file_format]
    path, registry, counter = tmp_path / name, patmine.Registry(), OutcomeCounter()
    path.write_bytes(sample)
    recipe = patmine.recipe.load_recipe("concepts", path, options, registry).recipe
    recipe = attrs.evolve(recipe, data=read_data(recipe, None, registry)[1])
    for text in (b"", *iter_mutated_texts(sample, 60)):
        path.write_bytes(text)
        with counter.record(text):
            dataset, _ = read_data(recipe, None, registry)
            check_invariants(dataset)
            if "matrix" in file_format:
                from_table(dataset, None)
            if file_format in ORACLES and re.fullmatch(rb"[\t\n -~]*", text):
                ORACLES[file_format](list(filter(str.strip, text.decode().split("\n"))), dataset)
    counter.assert_both_occurred()


def test_corrupt_implications_give_the_same_concepts_or_are_rejected(tmp_path):
    data, path, counter = tmp_path / "a.fimi", tmp_path / "a.txt", OutcomeCounter()
    data.write_text("milk dairy\nmilk dairy pear fruit\ndairy\nfruit fig\n")
    expected = sorted(pattern.description for pattern in patmine.run("concepts", data))
    for text in iter_mutated_texts(b"milk -> dairy\npear\tfruit\nfig -> fruit\n", 30):
        path.write_bytes(text)
        with counter.record(text):
            actual = patmine.run("cboi", data, overrides={"search.implications": path})
            assert sorted(pattern.description for pattern in actual) == expected
    counter.assert_both_occurred()


def test_time_with_overflowing_hours_is_rejected(tmp_path):
    name, sample, options = SAMPLES["events"]
    (tmp_path / name).write_bytes(sample.replace(b"0:05", b"9" * 400 + b":05"))
    with pytest.raises(patmine.InputError, match="is not a number, a date or a time"):
        patmine.describe(tmp_path / name, recipe="concepts", overrides=options)


def test_log_without_events_is_rejected():
    log = {"game": [1, 2], "time": [1, 2], "action": [None, None]}
    with pytest.raises(patmine.InputError, match="names no event"):
        patmine.run("prefixspan", log, overrides={"data.reader": "sequences"})
