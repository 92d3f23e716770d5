"""A corrupt result is rejected on loading, or by the first operation that reads the corruption."""

import json
import re

import pytest

import patmine
from robustness.mutations import OutcomeCounter, iter_mutated_documents, iter_mutated_texts

TABLE = {"x": list(range(12)), "town": list("aabbccaabbcc"), "y": [0] * 7 + [1] * 5}
OPERATIONS = [
    repr,
    str,
    lambda result: [(pattern.to_row(), pattern.to_sql()) for pattern in result],
    lambda result: [pattern.to_code("pandas") for pattern in result],
    lambda result: [pattern.to_polars() for pattern in result],
    lambda result: result.to_frame(),
    lambda result: result.to_csv(),
    lambda result: result.to_html(),
    lambda result: result.membership(),
    lambda result: result.apply(TABLE),
    lambda result: result.save("again.json"),
]


@pytest.fixture(params=["subgroups", "concepts"])
def result_path(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if request.param == "subgroups":
        overrides = {"target": "y", "filters": [{"use": "top", "k": 2}]}
        result = patmine.run("beam", TABLE, overrides=overrides)
    else:
        result = patmine.run("concepts", {"town": TABLE["town"]})
    result.save("a.json")
    return tmp_path / "a.json"


def check_operations(path, contents):
    counter = OutcomeCounter()
    for label, content in contents:
        path.write_bytes(content)
        with counter.record(label):
            result = patmine.load(path)
            for operation in OPERATIONS:
                with counter.record(label):
                    operation(result)
    counter.assert_both_occurred()


def test_corrupt_values_are_usable_or_rejected(result_path):
    sample = json.loads(result_path.read_bytes())
    check_operations(
        result_path,
        ((case, json.dumps(case).encode()) for case in iter_mutated_documents(sample, 30)),
    )


def test_corrupt_text_is_usable_or_rejected(result_path):
    # The sample seeds the mutations, so its timings are fixed. Few mutations leave valid JSON.
    sample = re.sub(rb'(seconds": ?)\d[\d.e-]*', rb"\g<1>0.5", result_path.read_bytes())
    check_operations(result_path, ((text, text) for text in iter_mutated_texts(sample, 150)))


@pytest.mark.parametrize("depth", [500, 900, 100_000])
def test_deeply_nested_result_is_usable_or_rejected(result_path, depth):
    nested = f'"deep": {"[" * depth}{"]" * depth}, "support"'.encode()
    deep = result_path.read_bytes().replace(b'"support"', nested)
    check_operations(
        result_path, [("valid", result_path.read_bytes()), ("deep", deep), ("empty", b"")]
    )
