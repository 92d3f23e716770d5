"""SQLite and DuckDB files."""

import contextlib
import sqlite3
import sys
from datetime import date, datetime

import duckdb
import pytest

import patmine
from patmine import InputError, ReadRequest
from patmine_readers import Database

SALES = """
CREATE TABLE sales (n BIGINT, price DECIMAL(6, 2), code TEXT, paid BOOLEAN, day DATE, t TIMESTAMP);
INSERT INTO sales VALUES (9007199254740993, 1.5, '007', TRUE, '2024-01-31', '2024-01-31 08:00:00'),
    (NULL, 2, '7', FALSE, NULL, NULL), (3, NULL, NULL, NULL, '2024-02-03', '2024-02-03 00:00:00');
"""
EXPECTED = {
    "n": [2**53 + 1, None, 3],
    "price": [1.5, 2, None],
    "code": ["007", "7", None],
    "paid": [True, False, None],
    "day": [date(2024, 1, 31), None, date(2024, 2, 3)],
    "t": [datetime(2024, 1, 31, 8), None, datetime(2024, 2, 3)],
}
ORDERS = """
CREATE TABLE orders (order_id INTEGER, product TEXT, step INTEGER);
INSERT INTO orders VALUES (1, 'tea', 1), (1, 'jam', 2), (2, 'tea', 1), (2, 'jam', 2), (3, 'jam', 1);
"""


def create_database(path, engine, script):
    with contextlib.closing(engine.connect(path)) as connection:
        (connection.executescript if engine is sqlite3 else connection.execute)(script)
    return path


def read_table(path, table=None, **request):
    return Database(table=table).read(path, ReadRequest(**request))


@pytest.fixture(params=[sqlite3, duckdb], ids=["sqlite", "duckdb"])
def engine(request):
    return request.param


@pytest.fixture
def create(tmp_path, engine):
    return lambda script: create_database(tmp_path / "shop #1%.db", engine, script)


def test_only_table_is_read_with_its_declared_types(create, to_lists):
    dataset = read_table(create(SALES))
    assert to_lists(dataset) == EXPECTED
    assert dataset["paid"].levels[1] is True


def test_several_tables_are_listed_until_one_is_named(create, to_lists):
    path = create(SALES + "CREATE VIEW days AS SELECT day FROM sales;")
    with pytest.raises(InputError, match=r"data\.reader\.table to one of 'days', 'sales'"):
        read_table(path)
    with pytest.raises(InputError, match="did you mean 'sales'"):
        read_table(path, "sale")
    assert to_lists(read_table(path, "DAYS")) == {"day": EXPECTED["day"]}


def test_table_name_is_never_sql(create, to_lists):
    path = create('CREATE TABLE "a""; b" ("x""y" INTEGER); INSERT INTO "a""; b" VALUES (1);')
    assert to_lists(read_table(path, 'a"; b')) == {'x"y': [1]}
    with pytest.raises(InputError, match="unknown table"):
        read_table(path, "(SELECT 1)")


def test_reading_changes_and_creates_no_file(create, engine, tmp_path):
    path = create(("PRAGMA journal_mode = WAL;" if engine is sqlite3 else "") + SALES)
    content = path.read_bytes()
    read_table(path)
    with pytest.raises(InputError, match="No such file"):
        read_table(tmp_path / "absent.db")
    assert path.read_bytes() == content
    assert list(tmp_path.iterdir()) == [path]


def test_sqlite_reads_committed_rows_while_a_writer_holds_its_lock(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "a.db")) as writer:
        writer.executescript(f"PRAGMA journal_mode = WAL; {SALES}")
        writer.execute("DELETE FROM sales")
        assert read_table(tmp_path / "a.db").rows == 3


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("CREATE TABLE t (x INTEGER); DROP TABLE t;", "has no table"),
        ("CREATE TABLE t (x INTEGER);", "no rows"),
        ("CREATE TABLE t AS SELECT CAST('a' AS BLOB) AS x;", r"column 'x' .*data\.ignore"),
    ],
)
def test_unusable_table_raises_with_the_cause(create, script, message):
    with pytest.raises(InputError, match=message):
        read_table(create(script))


def test_corrupt_file_raises_input_error(create):
    path = create(SALES)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match="cannot be read"):
        read_table(path)
    path.write_text("a,b\n1,2\n")
    with pytest.raises(InputError, match="not a SQLite or DuckDB file"):
        read_table(path)


def test_text_in_a_numeric_sqlite_column_is_missing_or_raises(tmp_path, to_lists):
    script = "CREATE TABLE t (x REAL, y INT); INSERT INTO t VALUES (1.5, 1), ('', 'many');"
    path = create_database(tmp_path / "a.db", sqlite3, script)
    assert to_lists(read_table(path, ignore=("y",))) == {"x": [1.5, None]}
    with pytest.raises(InputError, match="row 1: 'many' in column 'y' is not a number"):
        read_table(path)


def test_duckdb_types_and_schemas_are_read(tmp_path, to_lists):
    script = """CREATE SCHEMA web; CREATE TABLE web.t AS SELECT INTERVAL 2 MINUTE AS wait,
        TIMESTAMPTZ '2024-01-01 10:00+05:30' AS t, 7::HUGEINT AS n, 'b'::ENUM('b', 'a') AS level,
        '101'::BIT AS bits"""
    dataset = read_table(create_database(tmp_path / "a.duckdb", duckdb, script), "web.t")
    assert to_lists(dataset) == {
        "wait": [120],
        "t": [datetime(2024, 1, 1, 4, 30)],
        "n": [7],
        "level": ["b"],
        "bits": ["101"],
    }


def test_duckdb_view_cannot_read_another_file(tmp_path):
    (csv_path := tmp_path / "a.csv").write_text("x\n1\n")
    script = f"CREATE VIEW v AS SELECT * FROM read_csv('{csv_path}')"
    with pytest.raises(InputError, match="disabled"):
        read_table(create_database(tmp_path / "a.duckdb", duckdb, script))


def test_missing_duckdb_package_names_the_extra(tmp_path, monkeypatch):
    path = create_database(tmp_path / "a.duckdb", duckdb, SALES)
    monkeypatch.setitem(sys.modules, "duckdb", None)
    with pytest.raises(InputError, match=r"patmine\[duckdb\]"):
        read_table(path)


def test_basket_and_log_recipes_read_a_named_table(create):
    path = create(SALES + ORDERS)
    overrides = {"data.reader.table": "orders", "constraints.min_support": 2}
    rules = patmine.run("rules", path, overrides=overrides)
    assert {rule.description: rule.support for rule in rules}["{tea} -> {jam}"] == 2
    overrides |= {"data.reader.game": "order_id", "data.reader.action": "product"}
    sequences = patmine.run("prefixspan", path, overrides=overrides | {"data.reader.time": "step"})
    assert {pattern.description: pattern.support for pattern in sequences}["<{tea} {jam}>"] == 2


def test_apply_and_exported_sql_select_the_support(create, engine, cli):
    rows = ", ".join(
        f"({n / 10}, '2024-01-{n % 28 + 1:02}', {n % 2 == 0}, {int(n % 28 > 9 and n % 2 == 0)})"
        for n in range(112)
    )
    columns = "(x DOUBLE, day DATE, paid BOOLEAN, y INTEGER)"
    path = create(f"CREATE TABLE visits {columns}; INSERT INTO visits VALUES {rows};")
    result = patmine.run("beam", path, overrides={"target.column": "y", "target.value": 1})
    supports = [pattern.support for pattern in result]
    assert supports
    assert result.apply(path).sum(axis=0).tolist() == supports
    script = cli("run", "beam", f"--data={path}", "--set=target.column=y", "--format=sql").out
    queries = [line for line in script.splitlines() if line.startswith("SELECT")]
    with contextlib.closing(engine.connect(path)) as connection:
        assert [len(connection.execute(query).fetchall()) for query in queries] == supports
