"""One seed: a table, and queries over it, in every mode."""

import contextlib
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import duckdb

from differential.queries import SOURCE, Relation, make_query
from differential.tables import Table, make_table
from harness import MODES, Row, Tally, TallyError, difference, duck, duck_rows, exact_rows

DUCK_TABLE = "generated"

# Whether a bad value is reached can depend on the plan, so these are not compared. They must stay rare.
DUCK_VALUE_ERRORS = (duckdb.OutOfRangeException, duckdb.ConversionException, duckdb.InvalidInputException)


@dataclass
class Report:
    compared: int = 0
    refused: list[str] = field(default_factory=list)  # By DuckDB.
    faults: list[str] = field(default_factory=list)


def load_into_duckdb(table: Table) -> None:
    """From memory, so that a fault in DuckDB's Parquet reader is not taken for the right answer."""
    duck().register("arrow_rows", table.data)
    duck().execute(f"CREATE OR REPLACE TABLE {DUCK_TABLE} AS FROM arrow_rows")
    duck().unregister("arrow_rows")


def reference_rows(sql: str) -> list[Row]:
    """Without DuckDB's optimizer: the plain plan is the better judge, and meets every bad value that any plan can."""
    duck().execute("PRAGMA disable_optimizer")
    try:
        return duck_rows(sql)
    finally:
        duck().execute("PRAGMA enable_optimizer")


def find_fault(tally: Tally, query: Relation, table: Table, expected: list[Row]) -> str | None:
    sql = query.sql.replace(SOURCE, table.source)
    for mode, options in MODES.items():
        try:
            why = difference(exact_rows(tally, sql, **options), expected, query.is_ordered)
        except (TallyError, AssertionError) as error:
            why = str(error)
        if why:
            return f"[{mode}] {why}\n{sql}"
    ours = [row[1] for row in tally.rows(f"DESCRIBE {sql}")]
    theirs = [row[1] for row in duck_rows(f"DESCRIBE {query.sql.replace(SOURCE, DUCK_TABLE)}")]
    # DuckDB forgets the type of a call that it has folded to NULL.
    with_values = [i for i in range(len(theirs)) if any(row[i] is not None for row in expected)]
    return (
        None
        if all(ours[i] == theirs[i] for i in with_values)
        else f"the types are {ours}, but DuckDB has {theirs}\n{sql}"
    )


def run_seed(tally: Tally, seed: int, row_count: int, query_count: int, directory: Path) -> Report:
    table = make_table(Random(seed), row_count, directory)
    load_into_duckdb(table)
    report = Report()
    for number in range(query_count):
        query = make_query(Random(f"{seed}/{number}"), table.kinds)
        try:
            expected = reference_rows(query.sql.replace(SOURCE, DUCK_TABLE))
        except (*DUCK_VALUE_ERRORS, duckdb.BinderException) as error:
            report.refused.append(f"{error}\n{query.sql}")
            with contextlib.suppress(TallyError):  # It may succeed or fail, but not crash.
                tally.output(query.sql.replace(SOURCE, table.source))
            continue
        report.compared += 1
        if fault := find_fault(tally, query, table, expected):
            report.faults.append(f"seed {seed}, query {number}: {fault}")
    return report
