"""Rewriting of the Arrow schema that a Parquet file embeds, so that Polars can parse it.

Parquet stores a list view as an ordinary list, but Polars panics on that type in the schema.
The schema is a FlatBuffers message; the numbers below are from Arrow's Message.fbs and Schema.fbs.
"""

import base64
import struct

_LIST_TYPE_BY_VIEW_TYPE = {25: 12, 26: 21}  # ListView -> List, LargeListView -> LargeList
_MESSAGE_HEADER_SLOT, _SCHEMA_FIELDS_SLOT = 2, 1
_FIELD_TYPE_SLOT, _FIELD_CHILDREN_SLOT = 2, 5
_CONTINUATION_MARKER = b"\xff\xff\xff\xff"


def replace_list_views(encoded_schema: str) -> str:
    """Return the base64 `encoded_schema`, of the same length, with lists for its list views.

    A malformed schema is returned unchanged, for Polars to report.
    """
    try:
        buffer = bytearray(base64.b64decode(encoded_schema))
        message = _dereference(buffer, 8 if buffer.startswith(_CONTINUATION_MARKER) else 4)
        schema = _dereference(buffer, _find_slot(buffer, message, _MESSAGE_HEADER_SLOT))
        pending_fields = _list_tables(buffer, schema, _SCHEMA_FIELDS_SLOT)
        visited_fields = set()
        while pending_fields:
            if (field := pending_fields.pop()) in visited_fields:
                continue
            visited_fields.add(field)
            if offset := _find_slot(buffer, field, _FIELD_TYPE_SLOT):
                buffer[offset] = _LIST_TYPE_BY_VIEW_TYPE.get(buffer[offset], buffer[offset])
            pending_fields += _list_tables(buffer, field, _FIELD_CHILDREN_SLOT)
    except (ValueError, IndexError, struct.error):
        return encoded_schema
    return base64.b64encode(buffer).decode()


def _read_integer(buffer: bytearray, type_code: str, offset: int) -> int:
    return int(struct.unpack_from(f"<{type_code}", buffer, offset)[0])


def _dereference(buffer: bytearray, offset: int) -> int:
    return offset + _read_integer(buffer, "I", offset)


def _find_slot(buffer: bytearray, table: int, slot: int) -> int:
    """Return the offset of `slot` in the table at offset `table`, or 0 if it is absent."""
    vtable, entry = table - _read_integer(buffer, "i", table), 4 + 2 * slot
    if entry >= _read_integer(buffer, "H", vtable):
        return 0
    relative_offset = _read_integer(buffer, "H", vtable + entry)
    return table + relative_offset if relative_offset else 0


def _list_tables(buffer: bytearray, table: int, slot: int) -> list[int]:
    """Return the offsets of the tables in the vector at `slot` of `table`."""
    if not (offset := _find_slot(buffer, table, slot)):
        return []
    vector = _dereference(buffer, offset)
    length = _read_integer(buffer, "I", vector)
    return [_dereference(buffer, vector + 4 + 4 * index) for index in range(length)]
