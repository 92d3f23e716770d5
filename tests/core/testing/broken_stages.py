"""Readers, preparations, filters, summaries, writers and others, with one fault each."""

import itertools
import math

import attrs
import numpy as np

import patmine
from core.testing.stubs import BINARY_TABLE, define_faulty_component

_call_counter = itertools.count()


def _create_batch_mapper(transform):
    return lambda _, batches: map(transform, batches)


def _overwrite_support(batch):
    batch.support[:] = 0
    return batch


def _replace_pattern(batch):
    words, starts = batch.space.import_patterns(["abcd"])
    return attrs.evolve(batch[:1], words=words, starts=starts)


define_faulty_component(
    "filter",
    "filters_invent_nothing",
    r"'{abcd}' .* is in the output, but not in the input",
    apply=_create_batch_mapper(_replace_pattern),
)
define_faulty_component(
    "filter",
    "filters_invent_nothing",
    r"'{b}' .* is output twice",
    apply=_create_batch_mapper(lambda batch: batch[np.array([0, 0])]),
)
define_faulty_component(
    "filter",
    "filters_keep_the_ranking",
    r"'{.+}' .* comes before '{.+}'",
    apply=_create_batch_mapper(lambda batch: batch[::-1]),
)
define_faulty_component(
    "filter",
    "limit_and_floor_hold",
    r"floor\(\) is 0.1, but it keeps '{.+}'",
    apply=_create_batch_mapper(lambda batch: batch),
    floor=lambda _: 0.1,
)
define_faulty_component(
    "filter",
    "limit_and_floor_hold",
    r"entry 1 is '{b}' .* among the first 2, but",
    apply=_create_batch_mapper(lambda batch: batch[1:3]),
    limit=lambda _: 2,
)
define_faulty_component(
    "filter",
    "holding_out_keeps_rows_whole",
    r"in those rows of the task, but .* after hold_out",
    apply=_create_batch_mapper(lambda batch: batch),
    hold_out=lambda _, task: attrs.evolve(task.take(np.arange(2, 8)), positives=4),
)
define_faulty_component(
    "filter",
    "batching_changes_nothing",
    r"entry 4 is missing from whole batches, but .* from batches of 1",
    apply=_create_batch_mapper(lambda batch: batch[:3]),
)
define_faulty_component(
    "filter",
    "input_is_left_alone",
    r"support 5.* in the input, but .*support 0",
    apply=_create_batch_mapper(_overwrite_support),
)
define_faulty_component(
    "summary",
    "no_patterns_are_no_error",
    "with no batch, it raised IndexError",
    summarise=lambda _, batches, recipe: {"best": batches[0].quality[0]},
)
define_faulty_component(
    "summary",
    "summaries_can_be_stored",
    r"storing {'supports': array.* as JSON raised",
    summarise=lambda _, batches, recipe: {"supports": batches[0].support},
)
define_faulty_component(
    "preparation",
    "preparations_keep_the_rows",
    "10 rows before, but 9 rows after",
    apply=lambda _, task: (task.take(np.arange(9)), {}),
)
define_faulty_component(
    "preparation",
    "preparations_repeat",
    r"a\[0\] = '1' in the given task, but a\[0\] = '0' there",
    apply=lambda _, task: (task.data["a"].values.fill(0) or task, {}),
)


def _create_dataset(source, values=BINARY_TABLE["a"]):
    columns = (
        patmine.Column(name, "numeric", np.array(values), np.zeros(10, bool)) for name in "ab"
    )
    return patmine.Dataset(10, tuple(columns), files=(source,))


define_faulty_component(
    "reader",
    "datasets_are_well_formed",
    "column 'a' contains nan, and does not mark it as missing",
    read=lambda _, source, request: _create_dataset(source, [math.nan] * 10),
)
define_faulty_component(
    "reader",
    "reading_repeats",
    r"it read loans.csv, but files is \(\)",
    read=lambda _, source, request: attrs.evolve(_create_dataset(source), files=()),
)
define_faulty_component(
    "reader",
    "ignored_columns_are_left_out",
    r"under data.ignore = \[b\] it reads \['a', 'b'\]",
    read=lambda _, source, request: _create_dataset(source),
)
define_faulty_component(
    "reader",
    "bad_files_are_input_errors",
    "reading an empty file raised IndexError",
    read=lambda _, source, request: source.read_bytes()[0] and _create_dataset(source),
)
define_faulty_component(
    "writer", "suffixes_can_match", "suffixes is '.out'", suffixes=".out", write=print
)
define_faulty_component(
    "writer",
    "writing_repeats",
    r"b'\d+' once, but b'\d+' the next time",
    write=lambda _, result, stream: stream.write(b"%d" % next(_call_counter)),
)
define_faulty_component(
    "writer",
    "patterns_are_written",
    "the same 3 bytes with and without '{.+}'",
    write=lambda _, result, stream: stream.write(result[0].description.encode()),
)
define_faulty_component(
    "writer",
    "any_result_is_written_or_refused",
    "writing a result with no pattern raised IndexError",
    write=lambda _, result, stream: result[0],
)
define_faulty_component(
    "writer",
    "streams_are_read_once",
    "it reads stats before the last pattern",
    streams=True,
    write=lambda _, result, stream: (result.stats, list(result.patterns)),
)
define_faulty_component(
    "command",
    "commands_have_help",
    "--help raised|add_arguments raised",
    __doc__="Sums.",
    run=print,
    add_arguments=lambda _, parser: parser.add_argument("-k", help="in %"),
)
define_faulty_component(
    "command",
    "commands_return_a_status",
    "patmine faulty returns None",
    run=lambda *_: None,
    add_arguments=lambda *_: None,
)
define_faulty_component(
    "executor", "executors_run_calls", "count is 0", connect=lambda *_: patmine.Workers(0)
)
define_faulty_component(
    "constraint",
    "constraints_depend_on_the_pattern_alone",
    r"accepts\('{.*}' .*\) returns (True|False), and later",
    accepts=lambda *_: next(_call_counter) % 2 == 0,
)
define_faulty_component(
    "constraint", "constraints_depend_on_the_pattern_alone", "returns None", accepts=lambda *_: None
)
define_faulty_component(
    "constraint",
    "constraints_depend_on_the_pattern_alone",
    "changes its fields",
    accepts=lambda _, fields, support: fields.setdefault("is_seen", True),
)
