"""Finds the columns of an event log that contain the case, the event, the time and the outcome."""

import re
from collections.abc import Sequence

from patmine import InputError, ReadRequest
from patmine.common import format_name_list
from patmine_readers import Sample, find_columns
from patmine_sequences.options import SequencesOptions

# In order of preference. The colons of XES names such as case:concept:name are not compared.
_ROLE_KEYWORDS = {
    "game": "game match replay case caseconcept session sequence trace visit ticket customer user",
    "time": "time timestamp timetimestamp second date datetime ts step",
    "action": "activity action concept event task item building page product",
    "player": "player",
    "winner": "winner won win",
    "faction": "faction race",
}
ROLES = tuple(_ROLE_KEYWORDS)
_SUFFIXES = ("", "name", "s", "id", "no", "number")
_EVENT_NAME_SUFFIXES = ("", "name", "type", "s")
_DATETIME_PATTERN = re.compile(
    r"\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}\b.*|\d{4}-\d\d-\d\dT.*|.*\d:\d\d\b.*"
)
_EPOCH_PATTERN = re.compile(r"1\d{9}(\d{3}){0,3}(\.\d+)?")
_TIME_NAME_PATTERN = re.compile(r".*(time|date|stamp|[_ ]at$|[_ ]ts$).*", re.IGNORECASE)
_PREFERRED_TIME_PATTERN = re.compile(r"complete|created|occurred|event", re.IGNORECASE)


def find_role_columns(sample: Sample, role: str) -> list[str]:
    """Return the columns that may have `role`, the most likely first."""
    keywords = _ROLE_KEYWORDS[role].split()
    if role == "action":
        # An event's own identifier differs in each row, unlike that of an activity or a product.
        identifier_keywords = [word for word in keywords if word != "event"]
        named = find_columns(sample.names, keywords, _EVENT_NAME_SUFFIXES)
        return named + find_columns(
            sample.names, identifier_keywords, ("id", "code", "no", "number")
        )
    candidates = find_columns(sample.names, keywords, _SUFFIXES)
    if role == "time" and not candidates:
        candidates = [name for name in sample.names if _contains_times(sample, name)]
        return [name for name in candidates if _PREFERRED_TIME_PATTERN.search(name)] or candidates
    return candidates


def _contains_times(sample: Sample, name: str) -> bool:
    texts = sample.get_texts(name)
    is_epoch = _TIME_NAME_PATTERN.fullmatch(name) and all(map(_EPOCH_PATTERN.fullmatch, texts))
    is_filled = 2 * len(texts) > len(sample.rows)
    return is_filled and bool(is_epoch or all(map(_DATETIME_PATTERN.fullmatch, texts)))


def choose_roles(sample: Sample, options: SequencesOptions) -> dict[str, str]:
    """Return the column of each role that `options` names or the log has."""
    required = {"game", "action"} | ({"player", "winner"} if options.signed else set())
    required |= {"time"} if options.window or options.horizon else set()
    role_columns = {
        role: match_name(configured_name, sample.names, f"data.reader.{role}")
        for role in ROLES
        if (configured_name := getattr(options, role)) is not None
    }
    for role in (role for role in ROLES if role not in role_columns):
        candidates = [
            name for name in find_role_columns(sample, role) if name not in role_columns.values()
        ]
        if role == "time" and {"date", "time"} <= {name.casefold() for name in candidates}:
            hint = "join them in one column, or set data.reader.time"
            raise InputError(f"the event log has both a date and a time; {hint}")
        is_ambiguous = role == "time" and len(candidates) > 1
        if is_ambiguous and find_columns(candidates, _ROLE_KEYWORDS["time"].split(), _SUFFIXES):
            is_ambiguous = False
        if is_ambiguous or (not candidates and role in required):
            hint = (
                f"set data.reader.{role} to one of {format_name_list(candidates or sample.names)}"
            )
            raise InputError(f"cannot tell which column of the event log is the {role}; {hint}")
        if candidates:
            role_columns[role] = candidates[0]
    return role_columns


def match_name(name: str, names: Sequence[str], key: str) -> str:
    """Return the column that `name` means, or raise an error about the recipe key `key`."""
    return next(iter(ReadRequest(columns=(), extra_targets={key: name}).plan(names)))
