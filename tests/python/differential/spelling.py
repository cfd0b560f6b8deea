"""SQL that each engine spells in its own way. Such a part can stand anywhere in a query's text, and hold others."""

import re

TWO_SPELLINGS = re.compile("⟦([^⟦⟧‖]*)‖([^⟦⟧‖]*)⟧")


def either(tally: str, duckdb: str) -> str:
    return f"⟦{tally}‖{duckdb}⟧"


def choose(sql: str, side: int) -> str:
    while "⟦" in sql:
        sql = TWO_SPELLINGS.sub(lambda match: match[side], sql)
    return sql


def in_tally(sql: str) -> str:
    return choose(sql, 1)


def in_duckdb(sql: str) -> str:
    return choose(sql, 2)
