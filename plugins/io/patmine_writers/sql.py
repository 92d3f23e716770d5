"""Writes subgroups as SQL queries."""

from pathlib import Path
from typing import BinaryIO

from patmine import Output, Writer, printable
from patmine.results import quote_sql_identifier


class Sql(Writer):
    """A SELECT statement for each subgroup, on the mined table or one named after the file."""

    name = "sql"
    suffixes = (".sql",)
    streams = True

    def write(self, result: Output, stream: BinaryIO) -> None:
        data = result.recipe["data"]
        reader = data["reader"] or {}
        table = reader.get("table") or Path(data["path"] or "").name.partition(".")[0] or "data"
        table = table.encode(errors="replace").decode()  # A file name may be invalid Unicode.
        qualifiers = filter(None, [reader.get("schema"), table])
        qualified_name = ".".join(map(quote_sql_identifier, qualifiers))
        escape = printable if stream.isatty() else str
        for rank, pattern in enumerate(result.patterns, 1):
            query = escape(f"SELECT * FROM {qualified_name} WHERE {pattern.to_sql()};")
            stream.write(f"-- {rank}: {pattern.support} rows\n{query}\n".encode())
