import datetime

import pytest

import patmine

LOG = """game,time,player,action,winner
1,5,ann,pool,ann
1,29.5,bob,pool,ann
1,70,ann,den,ann
1,30,ann,pool,ann
2,0,ann,den,bob
"""


def read_rows(source, **reader):
    """Return each row of `source` as text: the longest pattern that it contains."""
    overrides = {"constraints.min_support": 1, "data.reader": {"use": "sequences", **reader}}
    result = patmine.run("prefixspan", source, overrides=overrides)
    descriptions = (
        [
            pattern.description
            for pattern, is_covered in zip(result, membership, strict=True)
            if is_covered
        ]
        for membership in result.membership()
    )
    return [max(texts, key=len, default="<>") for texts in descriptions]


@pytest.fixture
def write_data(tmp_path):
    def write(text, name="data.txt"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def test_spmf_reader_skips_comments_repeats_and_empty_itemsets(write_data):
    path = write_data("# note\n\n3 1 3 -1\t-1 10 -2\r\n-2\n2 -1 -2")
    assert read_rows(path) == ["<{1, 3} {10}>", "<>", "<{2}>"]


@pytest.mark.parametrize("names", ["b- \t 1\nb+ \t 0\nc d\t2\n", "0,b+\n1,b-\n2,c d\n"])
def test_a_dictionary_names_the_items(write_data, names):
    dictionary = str(write_data(names, "names.txt"))
    assert read_rows(write_data("1 0 -1 2 -1 -2"), dictionary=dictionary) == ["<{b+, b-} {c d}>"]


@pytest.mark.parametrize(
    "text",
    ["7 1 -1 2 -1 -2\n8 2 -1 -2", "1 -1 2 -1 7 -1 -2\n2 -1 8 -1 -2", "x 1 -1 2 -2\ny 2 -1 -2"],
)
def test_class_is_detected_in_first_or_last_token(write_data, text):
    assert read_rows(write_data(text), label="detect") == ["<{1} {2}>", "<{2}>"]


def test_ambiguous_class_position_raises_input_error(write_data):
    with pytest.raises(patmine.InputError, match="label=first or none"):
        read_rows(write_data("7 1 -1 2 -1 3 -1 -2\n" * 30))
    with pytest.raises(patmine.InputError, match="label=first or last"):
        read_rows(write_data("1 -1 2 -1 -2\n2 -1 1 -1 -2\n"), label="detect")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1 -1 2 -1", "must end with -2"),
        ("1 -1 x -1 -2", "not 'x'"),
        ("1 -1 1.5 -1 -2", "not '1.5'"),
        ("1 -3 -1 -2", "not '-3'"),
        ("1 -1 -2 2 -1 -2", "more follows"),
        (f"{2**70} -1 -2", "item's number"),
    ],
)
def test_malformed_line_error_reports_line_number(write_data, line, cause):
    with pytest.raises(patmine.InputError, match=f"line 3: .*{cause}"):
        read_rows(write_data(f"1 -1 -2\n\n{line}\n2 -1 -2\n"))


def test_item_missing_from_dictionary_raises_input_error(write_data):
    with pytest.raises(patmine.InputError, match=r"line 2: .*no name for item '2'"):
        read_rows(write_data("@ITEM=1=a\n1 -1 2 -1 -2"))


def test_letters_format_reads_one_event_per_letter(write_data):
    assert read_rows(write_data("+,one,\t\tacg\n-, two, tt\n")) == ["<{a} {c} {g}>", "<{t} {t}>"]
    with pytest.raises(patmine.InputError, match="line 3"):
        read_rows(write_data("+,one,acg\n-,two,tt\n-,three,t7t\n"))


@pytest.mark.parametrize(
    ("options", "first"),
    [
        ({}, "<{pool} {pool} {pool} {den}>"),
        ({"window": 30, "signed": True}, "<{pool+, pool-} {pool+} {den+}>"),
        ({"window": 30, "horizon": 30, "signed": True}, "<{pool+, pool-}>"),
        ({"window": 30, "items": "window"}, "<{pool@1} {pool@2} {den@3}>"),
        (
            {"window": 60, "items": "count", "signed": True},
            "<{pool@1#1+, pool@1#1-, pool@1#2+} {den@2#1+}>",
        ),
    ],
)
def test_event_log_options_determine_item_encoding(write_data, options, first):
    assert read_rows(write_data(LOG, "log.csv"), **options)[0] == first


def test_frame_with_dates_and_winner_flag_yields_signed_items():
    start = datetime.datetime(2020, 1, 1, 0, 0, 20)
    times = [start + datetime.timedelta(seconds=s) for s in (0, 25, 31)]
    log = {"Match ID": [7] * 3, "date": times, "player": list("aba"), "event": list("xyz")}
    actual = read_rows(log | {"won": [True, False, True]}, window=30, signed=True)
    assert actual == ["<{x+, y-} {z+}>"]


def test_clock_times_are_parsed_as_seconds(write_data):
    path = write_data("case;time;activity\n1;10:00;c\n1;0:59;a\n1;9:59;b\n", "log.csv")
    assert read_rows(path, window=600) == ["<{a, b} {c}>"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1,80,ann,den,bob", "differs from an earlier row"),
        ("3,80,ann,den,draw", "'draw' .* is not among the names"),
        ("3,80,ann,den,", "missing on every row"),
        ("2,,ann,den,bob", "'time' is missing"),
    ],
)
def test_inconsistent_log_raises_input_error(write_data, line, cause):
    with pytest.raises(patmine.InputError, match=f"row 6 .*{cause}"):
        read_rows(write_data(LOG + line, "log.csv"), signed=True)


def test_ignoring_an_action_drops_both_signs(write_data):
    overrides = {"data.ignore": ["pool"], "constraints.min_support": 1}
    result = patmine.run("balancespan", write_data(LOG, "log.csv"), overrides=overrides)
    assert [pattern.description for pattern in result] == ["<{den+}>"]


@pytest.mark.parametrize(
    ("recipe", "name"),
    [("concepts", "a.txt"), ("concepts", "a.dat"), ("concepts", "a.spmf"), ("beam", "a.spmf")],
)
def test_other_languages_reject_sequences(write_data, name, recipe):
    with pytest.raises(patmine.InputError, match="use the sequence language"):
        patmine.run(recipe, write_data("x 1 -1 2 -1 -2\ny 3 -1 -2\n", name))


def test_balancespan_rejects_unsigned_items(write_data):
    with pytest.raises(patmine.InputError, match="needs signed items"):
        patmine.run("balancespan", write_data("+,one,acg\n-,two,tt\n"))


@pytest.mark.parametrize(
    ("name", "value", "count"),
    [
        ("promoters.data", "+", 106),
        ("splice.data", "EI", 3190),
        ("aslbu.data", "195", 441),
        ("blocks.data", "7", 210),
        ("context.data", "4", 240),
        ("skating.data", "1", 530),
        ("sc2.txt", "1", 24459),
    ],
)
def test_reference_files_have_expected_row_counts(reference_data, name, value, count):
    overrides = {"target.value": value, "budget.iterations": 100, "search.optimise": 0}
    result = patmine.run("seqscout", reference_data / "sequences" / name, overrides=overrides)
    assert result.stats["rows"] == count
    assert (
        0
        < result[0].quality
        < result.stats["positives"] * (1 - result.stats["positives"] / count) / count + 1e-9
    )


def test_a_log_of_words_is_not_read_as_letters(write_data):
    log = write_data("customer,bought\n1,tea\n1,ham\n2,tea\n", "log.csv")
    with pytest.raises(patmine.InputError, match="which column of the event log is the action"):
        read_rows(log)
    assert read_rows(log, action="bought") == ["<{tea} {ham}>", "<{tea}>"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("user,date,time,action\n1,2024-01-01,18:00,a\n", {}, "both a date and a time"),
        ("user,timestamp,action\n1,1700000000,a\n", {"horizon": 60}, "look like timestamps"),
    ],
)
def test_ambiguous_times_raise_input_error(write_data, text, options, message):
    with pytest.raises(patmine.InputError, match=message):
        read_rows(write_data(text, "log.csv"), **options)
