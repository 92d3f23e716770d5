"""Layout detection: how a sample of records holds baskets or sequences.

A layout is recognised by its column names, or by the property that sets items apart from the
values of a table: an item recurs at several positions, and rarely twice in one record.
"""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

import attrs

from patmine_readers.lists import find_delimiter, is_bracketed, parse_list

Cell = str | list[object]
Records = Sequence[Sequence[str]]

NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?", re.IGNORECASE)

_ID_SUFFIXES = ("id", "", "no", "nr", "num", "number", "code", "key", "name")
_NAME_SUFFIXES = ("name", "description", "title", "", "id", "code", "no", "nr", "number")
_BASKET_WORDS = ("order", "basket", "transaction", "invoice", "receipt", "cart", "bill", "txn")
_CUSTOMER_WORDS = ("member", "customer", "client", "user", "session")
_ITEM_WORDS = ("item", "product", "article", "sku", "stock")
_LIST_NAME = re.compile(
    r"(.*[ _])?(items|itemset|products|articles|skus|tags|basket|transactions?|ingredients"
    r"|sequence|events|actions|activities|pages|path|trace|(item|product)_?list)",
    re.IGNORECASE,
)
_NUMBERED_NAME = re.compile(r"\A(|\D*[^\d _.#-])[ _.#-]*\d+\Z")  # Anchored, so linear in time.
_ITEM_STEM = re.compile(r"(item|product|article|event|step|page|action|activity)s?", re.IGNORECASE)
_DEFAULT_STEM = re.compile(r"|v|col|column", re.IGNORECASE)
_DATE_NAME = re.compile(r"(.*[ _])?(date|day|time|datetime|timestamp)", re.IGNORECASE)

_MIN_SHARED_FRACTION = 0.3
_MAX_REPEATING_FRACTION = 0.2
_MAX_NUMERIC_FRACTION = 0.3
_MAX_MODAL_WIDTH_FRACTION = 0.8
_MAX_TITLE_RECORDS = 5
_MAX_TRAILING_COLUMNS = 3
_MIN_RECORDS_FOR_NUMERIC_GROUPS = 12
_MIN_TRUNCATED_SAMPLE_SIZE = 100  # A sample of this many rows may end inside a run.


@attrs.frozen(slots=False)
class Sample:
    """The first rows of a source, read as a table. Every row has one cell for each name."""

    names: list[str]
    rows: Sequence[Sequence[Cell]]

    @functools.cached_property
    def _indices(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names)}

    def get_cells(self, name: str) -> list[Cell]:
        index = self._indices[name]
        return [row[index] for row in self.rows]

    def get_texts(self, name: str) -> list[str]:
        """Return the non-empty text cells of column `name`."""
        return [cell for cell in self.get_cells(name) if isinstance(cell, str) and cell]

    def has_native_lists(self, name: str) -> bool:
        return any(isinstance(cell, list) for cell in self.get_cells(name))

    def is_unique(self, name: str) -> bool:
        texts = self.get_texts(name)
        return len(set(texts)) == len(texts) > 0

    def select(self, names: Sequence[str]) -> "Sample":
        indices = [self._indices[name] for name in names]
        return Sample(list(names), [[row[index] for index in indices] for row in self.rows])


@attrs.frozen
class LineLayout:
    """The layout of a text with one basket or sequence in each record."""

    start: int = 0
    """The number of leading records that are a title or a header."""
    first_item: int = 0
    """The number of leading cells, such as an identifier, that are not items."""
    may_have_header: bool = False
    """True if the first record is equally plausible as a header."""
    item_stop: int | None = None
    """The index of the first cell after padded items, such as a remark, if there is one."""


def find_columns(names: Sequence[str], words: Sequence[str], suffixes: Sequence[str]) -> list[str]:
    """Return the names that are a word plus a suffix, ordered by word and then by suffix."""
    ranks = {w + s: rank for rank, (w, s) in enumerate((w, s) for w in words for s in suffixes)}
    folded = {name: re.sub(r"[\W_]", "", name.casefold()) for name in names}
    return sorted((n for n in names if folded[n] in ranks), key=lambda n: ranks[folded[n]])


def find_basket_columns(names: Sequence[str]) -> list[str]:
    return find_columns(names, _BASKET_WORDS, _ID_SUFFIXES) + find_columns(names, ["t"], ["id"])


def find_customer_columns(names: Sequence[str]) -> list[str]:
    return find_columns(names, _CUSTOMER_WORDS, _ID_SUFFIXES)


def find_date_columns(names: Sequence[str]) -> list[str]:
    return [name for name in names if _DATE_NAME.fullmatch(name)]


def find_item_columns(names: Sequence[str]) -> list[str]:
    found = find_columns(names, _ITEM_WORDS, _NAME_SUFFIXES)
    return found + find_columns(names, ("item", "product"), ["s"])


def is_list_name(name: str) -> bool:
    return bool(_LIST_NAME.fullmatch(name))


def is_list_column(sample: Sample, name: str) -> bool:
    """Return True if the cells of column `name` are lists, or text that encodes lists of items."""
    if sample.has_native_lists(name):
        return True
    texts = sample.get_texts(name)
    if not texts:
        return False
    is_named = is_list_name(name)
    delimiter = find_delimiter(texts, allow_spaces=is_named)
    are_bracketed = all(map(is_bracketed, texts))
    if not are_bracketed and delimiter is None:
        return False
    if is_named:
        return True
    # Decimal commas, coordinates and "Smith, John" also contain a delimiter.
    if any(map(NUMBER.fullmatch, texts)) and all(text.count(",") < 2 for text in texts):
        return False
    lists = [list(map(str, parse_list(text, delimiter))) for text in texts]
    is_uneven = len(set(map(len, lists))) > 1
    if are_bracketed:
        return is_uneven or _compute_numeric_fraction(lists) < 1
    return _has_shared_values(lists) and (is_uneven or not _has_repeats(lists))


def is_list_header(sample: Sample, name: str) -> bool:
    """Return False if `name` is itself a list, so that the first line of a file is data."""
    texts = sample.get_texts(name)
    if is_list_name(name):
        return True
    delimiter = find_delimiter([name, *texts])
    header_items = set(map(str, parse_list(name, delimiter)))
    items = {str(item) for text in texts for item in parse_list(text, delimiter)}
    return len(header_items) == 1 and header_items.isdisjoint(items) and not is_bracketed(name)


def find_numbered_columns(sample: Sample, *, is_ordered: bool) -> list[str]:
    """Return the columns, such as Item1 to Item9, over which each row spreads its items."""
    names = sample.names
    stems = [_NUMBERED_NAME.sub(r"\1", name) for name in names]
    # Other columns, such as a class, may follow those that are named like items.
    stops = (
        i + 1 for i, stem in enumerate(stems) if stem != names[i] and _ITEM_STEM.fullmatch(stem)
    )
    stop = max(stops, default=len(names))
    start = _find_numbered_start(names[:stop])
    if start is None:
        return []
    records = [[str(cell) for cell in row[start:stop]] for row in sample.rows]
    return (
        names[start:stop] if _are_item_columns(names[start], records, is_ordered=is_ordered) else []
    )


def find_line_layout(
    records: Records, *, header: bool, is_ordered: bool, has_item_separator: bool, is_declared: bool
) -> LineLayout | None:
    """Return the layout of a text with one basket or sequence in each record, or None.

    `has_item_separator` is true where items are more likely than columns, as between spaces.
    With `is_declared`, the user has chosen this layout and only its header is detected.
    """
    for index, names in enumerate(records[:_MAX_TITLE_RECORDS] if header else ()):
        body = records[index + 1 :]
        item_stop = _find_item_stop(body) if body else None
        names, body = names[:item_stop], [record[:item_stop] for record in body]
        first_item = _find_header_start(names, body, is_ordered=is_ordered) if body else None
        if first_item is not None and not _has_recurring_cell(
            names[first_item:], [r[first_item:] for r in body]
        ):
            return LineLayout(index + 1, first_item, item_stop=item_stop)
        if _has_recurring_cell(names, body):
            break
        if len(_get_non_empty_cells(names)) > 1:
            break
    first_item = int(not is_declared and _has_identifiers(records))
    item_stop = _find_item_stop(records)
    records = [record[first_item:item_stop] for record in records]
    item_lists = [_get_non_empty_cells(record) for record in records]
    are_integers = all(cell.isdecimal() for record in item_lists for cell in record)
    is_data = are_integers or not header or _has_recurring_cell(records[0], records[1:])
    has_max_length = len(item_lists[0]) == max(map(len, item_lists))
    layout = LineLayout(
        0, first_item, not is_data and has_max_length and len(records) > 1, item_stop
    )
    if is_declared:
        return layout
    is_uneven = len(set(map(len, item_lists))) > 1
    has_repeats = not is_ordered and _has_repeats(item_lists)
    is_shared = _has_shared_values(item_lists)
    if layout.may_have_header and not is_uneven:
        return None
    if not _is_left_packed(records):
        are_words = not _compute_numeric_fraction(item_lists) and not _has_repeats(item_lists)
        return layout if is_data and is_shared and are_words else None
    if are_integers:
        is_increasing = all(
            (len(a), a) < (len(b), b) for record in item_lists for a, b in pairwise(record)
        )
        is_sorted = is_increasing and (is_shared or has_item_separator)
        is_match = is_ordered or (not has_repeats and (is_uneven or is_sorted))
        return layout if is_match or _is_ragged(records) else None
    if _compute_numeric_fraction(item_lists) > _MAX_NUMERIC_FRACTION:
        is_match = is_data and is_uneven and is_shared and not has_repeats
    elif has_repeats:
        is_match = is_data and _is_ragged(records)
    else:
        is_free_form = _is_ragged(item_lists) or has_item_separator
        is_match = (is_shared and (is_data or is_uneven)) or (is_data and is_free_form)
    return layout if is_match else None


def count_possible_titles(records: Records) -> int:
    """Return the count of leading `records` that share no cell with, and look unlike, the rest."""
    for index, record in enumerate(records[:_MAX_TITLE_RECORDS]):
        cells = _get_non_empty_cells(record)
        body = records[index + 1 :]
        baskets = (items for items in map(_get_non_empty_cells, body) if len(items) > 1)
        item_styles = {_get_word_style(cell) for items in baskets for cell in items}
        is_item = all(" " not in cell and _get_word_style(cell) in item_styles for cell in cells)
        if is_item or not item_styles or len(body) < 2 or _has_recurring_cell(record, body):
            return index
    return 0


def has_shared_items(records: Records) -> bool:
    """Return True if the non-empty cells of `records` recur at different positions."""
    return _has_shared_values(list(map(_get_non_empty_cells, records)))


def _get_word_style(cell: str) -> tuple[bool, ...]:
    return cell.isdecimal(), cell.islower(), cell.isupper(), cell.endswith(":")


def _find_item_stop(records: Records) -> int | None:
    """Return the index of the first column, such as remarks, that follows padded items."""
    width = len(records[0])
    if any(len(record) != width for record in records):
        return None
    for stop in reversed(range(max(2, width - _MAX_TRAILING_COLUMNS), width)):
        padded_items = [record[:stop] for record in records]
        trailing_cells = [cell for record in records for cell in record[stop:]]
        if (
            any(not record[stop - 1] and record[stop] for record in records)
            and _is_left_packed(padded_items)
            and not _has_recurring_cell(trailing_cells, padded_items)
            and has_shared_items(padded_items)
        ):
            return stop
    return None


def has_groups(sample: Sample, key: str, item: str) -> bool:
    """Return True if the rows are runs of one `key`, each with distinct values of `item`."""
    keys, items = sample.get_texts(key), sample.get_texts(item)
    if not len(keys) == len(items) == len(sample.rows):
        return False
    sizes = list(Counter(keys).values())
    run_count = 1 + sum(a != b for a, b in pairwise(keys))
    are_numbers = any(map(NUMBER.fullmatch, items))
    if len(sample.names) > 2:
        # Beside other columns, even runs are a factorial design, and few numbers match by chance.
        complete_sizes = sizes if len(keys) < _MIN_TRUNCATED_SAMPLE_SIZE else sizes[:-1]
        is_code_length = min(map(len, items), default=0) > 1
        is_long = len(keys) >= _MIN_RECORDS_FOR_NUMERIC_GROUPS
        if len(set(complete_sizes)) < 2 or (are_numbers and not (is_long or is_code_length)):
            return False
    if set(keys) <= {"0", "1"} and (len(sample.names) > 2 or set(items) <= {"0", "1"}):
        return False  # The key is a sorted flag.
    return (
        1 < run_count == len(sizes) < len(keys)
        and all(re.fullmatch(r"\D*\d+", value) for value in keys)
        and len(set(zip(keys, items, strict=True))) >= (1 - _MAX_REPEATING_FRACTION / 4) * len(keys)
        and len(set(items)) < len(items)
        and (not are_numbers or all(map(str.isdecimal, items)))
    )


def has_spmf_terminators(records: Records) -> bool:
    """Return True if most records end an itemset with -1 and themselves with -2."""
    return 2 * sum(list(record[-2:]) == ["-1", "-2"] for record in records) > len(records)


def _find_header_start(names: Sequence[str], body: Records, *, is_ordered: bool) -> int | None:
    """Return the index of the first item's column, or None if `names` do not name items."""
    names = names[: max(index for index, name in enumerate(names) if name) + 1]
    start = _find_numbered_start(names)
    if start is not None:
        is_numbers = all(name.isdecimal() for name in names[start:])
        if is_numbers and _compute_numeric_fraction([record[start:] for record in body]):
            return None
        is_spread = _are_item_columns(names[-1], [r[start:] for r in body], is_ordered=is_ordered)
        return start if is_spread else None
    is_wider = any(len(_get_non_empty_cells(record)) > len(names) for record in body)
    is_named = is_list_name(names[-1]) or find_item_columns(names[-1:])
    return len(names) - 1 if is_named and is_wider and len(names) <= 2 else None


def _find_numbered_start(names: Sequence[str]) -> int | None:
    """Return the index from which at least two names are one stem with a number."""
    stems = [match[1] if (match := _NUMBERED_NAME.fullmatch(name)) else None for name in names]
    if len(stems) < 2 or stems[-1] is None or stems[-2] != stems[-1]:
        return None
    start = stems.index(stems[-1])
    return start if len(set(stems[start:])) == 1 else None


def _are_item_columns(name: str, records: Records, *, is_ordered: bool) -> bool:
    """Return True if `records`, under numbered names such as `name`, contain items."""
    stem = _NUMBERED_NAME.sub(r"\1", name)
    item_lists = [_get_non_empty_cells(record) for record in records]
    if not is_ordered and _has_repeats(item_lists):
        return False
    if not is_ordered and len({cell for record in item_lists for cell in record}) <= 2:
        return False  # Flags.
    is_uneven = len(set(map(len, item_lists))) > 1
    if not is_uneven and not is_ordered and _compute_numeric_fraction(item_lists) == 1:
        return False
    if _ITEM_STEM.fullmatch(stem):
        return _is_left_packed(records) or not _compute_numeric_fraction(item_lists)
    is_plausible = _is_left_packed(records) and _has_shared_values(item_lists)
    return is_plausible and bool(_DEFAULT_STEM.fullmatch(stem))


def _has_identifiers(records: Records) -> bool:
    """Return True if each record starts with its own number, such as 7 or T7, before words."""
    first_cells = [record[0] for record in records]
    matches = [_NUMBERED_NAME.fullmatch(first) for first in first_cells]
    others = [_get_non_empty_cells(record[1:]) for record in records]
    return (
        len(set(first_cells)) == len(first_cells) > 2
        and all(matches)
        and len({match[1] for match in matches if match}) == 1
        and any(others)
        and not _has_recurring_cell(first_cells, others)
        and not (first_cells[0].isdecimal() and _compute_numeric_fraction(others))
    )


def _get_non_empty_cells(record: Sequence[str]) -> list[str]:
    return [cell for cell in record if cell]


def _has_recurring_cell(record: Sequence[str], others: Records) -> bool:
    return not set(_get_non_empty_cells(record)).isdisjoint(
        cell for other in others for cell in other
    )


def _is_left_packed(records: Records) -> bool:
    gap_count = sum(any(b and not a for a, b in pairwise(record)) for record in records)
    return gap_count <= len(records) / 20


def _is_ragged(records: Records) -> bool:
    return max(Counter(map(len, records)).values()) < _MAX_MODAL_WIDTH_FRACTION * len(records)


def _has_repeats(records: Records) -> bool:
    repeating_count = sum(len(set(record)) < len(record) for record in records)
    return repeating_count > _MAX_REPEATING_FRACTION * len(records)


def _has_shared_values(records: Records) -> bool:
    """Return True if the values that recur tend to do so at different positions."""
    positions = defaultdict(list)
    for record in records:
        for position, cell in enumerate(record):
            positions[cell].append(position)
    recurring = [value for value in positions.values() if len(value) > 1]
    shared_count = sum(len(value) for value in recurring if len(set(value)) > 1)
    return shared_count > _MIN_SHARED_FRACTION * sum(map(len, recurring))


def _compute_numeric_fraction(records: Records) -> float:
    flags = [bool(NUMBER.fullmatch(cell)) for record in records for cell in record if cell]
    return sum(flags) / max(1, len(flags))
