"""How source cells became column values. A result stores this for `apply` and for its filters."""

import contextlib
import unicodedata
from collections.abc import Mapping
from typing import Any, Literal, Self, get_args

import attrs
from attrs import validators

CELL_PADDING = " \t\n\0\xa0\u200b\u202f\u3000\ufeff"

SourceType = Literal["native", "text", "float32", "decimal", "duration", "nanoseconds"]

_IS_TEXT = validators.instance_of(str)


def _define_choice(*choices: str | None) -> Any:
    return attrs.field(default=choices[0], validator=validators.in_(choices))


def _define_scalar(kind: type, default: object = None) -> Any:
    return attrs.field(default=default, validator=validators.instance_of((kind, type(default))))


def _define_texts() -> Any:
    return attrs.field(default=(), converter=tuple, validator=validators.deep_iterable(_IS_TEXT))


@attrs.frozen(kw_only=True, eq=False)
class Cleaning:
    """A reader's decisions and observations for one column. docs/results.md lists the fields.

    The values are validated, because those of a loaded result end up in queries.
    """

    type: str | None = _define_choice(None, "numeric", "nominal", "date")
    """None until the column is part of a `TableCleaning`."""
    source_type: SourceType = attrs.field(
        default="native", validator=validators.in_(get_args(SourceType))
    )
    source_name: str | None = _define_scalar(str)

    decimal: str | None = _define_choice(None, ".", ",")
    thousands: str | None = _define_choice(None, ".", ",")
    unit: str | None = _define_scalar(str)
    date_order: str | None = _define_choice(None, "dmy", "mdy", "ymd")
    max_year: int | None = _define_scalar(int)
    iso_variant: str | None = _define_choice(None, "T", "offset")
    reformatted_cell: str | None = _define_scalar(str)
    """An example of the cells that only patmine's parsers convert, so that no filter can."""

    missing: tuple[str, ...] = _define_texts()
    """The markers that the reader's options declare."""
    missing_cells: tuple[str, ...] = _define_texts()
    """The markers that occur in the column, built-in ones included."""
    has_missing: bool = _define_scalar(bool, False)

    padding: str = _define_scalar(str, "")
    keeps_padding: bool = _define_scalar(bool, False)
    spellings: Mapping[str, str] = attrs.field(
        factory=dict, validator=validators.deep_mapping(_IS_TEXT, _IS_TEXT)
    )
    folds_case: bool = _define_scalar(bool, False)
    null_like_levels: tuple[str, ...] = _define_texts()
    """Levels such as `NA`, which `pandas.read_csv` turns into missing values."""
    has_numeric_codes: bool = _define_scalar(bool, False)
    ambiguous_codes: tuple[str, ...] = _define_texts()
    """Levels such as `250.1` and `250.10`, which are equal as numbers."""

    def normalize_text(self, text: str) -> str:
        """Return a key that is equal for all spellings of one level."""
        if self.source_type == "text":
            text = text.strip(CELL_PADDING)
        text = self.spellings.get(text, text)
        return unicodedata.normalize("NFC", text).casefold() if self.folds_case else text

    def parse_markers(self, markers: tuple[str, ...]) -> list[float]:
        """Return the values of those `markers` that are numbers, such as -999."""
        numbers = (parse_number(marker.replace(self.decimal or ".", ".")) for marker in markers)
        return [number for number in numbers if number is not None]

    def to_dict(self) -> dict[str, Any]:
        """Return the fields that differ from their defaults."""
        defaults = attrs.asdict(Cleaning())
        return {key: value for key, value in attrs.asdict(self).items() if value != defaults[key]}


@attrs.frozen(eq=False)
class TableCleaning:
    """The cleaning of each column, and the conditions that the mined rows satisfy."""

    columns: Mapping[str, Cleaning] = attrs.field(factory=dict)
    mined_rows: tuple[Mapping[str, Any], ...] = ()
    """Empty unless rows were excluded because of their target or weight."""

    def to_dict(self) -> dict[str, Any]:
        columns = {name: cleaning.to_dict() for name, cleaning in self.columns.items()}
        return {"columns": columns, "mined_rows": list(self.mined_rows)}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        columns = {name: Cleaning(**fields) for name, fields in stored["columns"].items()}
        return cls(columns, tuple(stored["mined_rows"]))


class StoredType(str):
    """A forced column type that carries a stored `cleaning` to `read_cells`.

    It equals the type's name, so it passes through the plan of any reader, a third party's too.
    """

    cleaning: Cleaning

    @classmethod
    def from_cleaning(cls, cleaning: Cleaning) -> Self:
        stored_type = cls(cleaning.type)
        stored_type.cleaning = cleaning
        return stored_type


def parse_number(text: str) -> int | float | None:
    """Return the finite number that `text` represents, or None. An integer stays exact."""
    for convert in (int, float):
        with contextlib.suppress(ValueError):
            number: int | float = convert(text)
            if number - number == 0 and "_" not in text:
                return number
    return None
