"""The texts in which another engine may run a query. The fastest of those that give the right answer counts.

An entry's `sql` is Tally's. `standard` lists other SQL for all the other engines, where they cannot run that. A list
under an engine's own name in lower case takes the place of both, for that engine; "=" in it stands for them.
Conditional distinct counts are also rewritten into each engine's own form.
"""

import re

from workload import Query

# Polars has two engines, and either may be the faster.
POLARS_ENGINES = ("streaming", "in-memory")

CASE_COUNT = re.compile(r"count\(DISTINCT CASE WHEN (?P<condition>.+?) THEN (?P<value>[\w.]+) END\)")
IF_COUNT = re.compile(r"count\(DISTINCT IF\((?P<condition>[^,]+), (?P<value>\w+), NULL\)\)")
FILTER_COUNT = re.compile(r"count\(DISTINCT (?P<value>[\w.]+)\) FILTER \(WHERE (?P<condition>[^)]+)\)")

AS_FILTER = r"count(DISTINCT \g<value>) FILTER (WHERE \g<condition>)"
AS_CASE = r"count(DISTINCT CASE WHEN \g<condition> THEN \g<value> END)"
AS_COMBINATOR = r"uniqExactIf(\g<value>, \g<condition>)"


def with_counts(sql: str, form: str) -> str:
    for pattern in (FILTER_COUNT, CASE_COUNT, IF_COUNT):
        sql = pattern.sub(form, sql)
    return sql


def with_named_columns(sql: str) -> str:
    """Polars wants the columns of a result to differ in name, and names an aggregate after its argument."""
    head = re.search(r"^SELECT ", sql.replace("SELECT\n", "SELECT "), re.MULTILINE)
    if not head:
        return sql
    items, depth, start = [], 0, head.end()
    for token in re.compile(r"[(),]|\sFROM\b").finditer(sql, head.end()):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if depth == 0 and token[0] != ")":
            items.append(sql[start : token.start()])
            start = token.end()
            if token[0] != ",":
                named = (
                    item + f" AS c{i}" * ("(" in item and not re.search(r" AS \w+$", item))
                    for i, item in enumerate(items)
                )
                return sql[: head.end()] + ",".join(named) + sql[token.start() :]
    return sql


def spellings(query: Query, peer: str) -> list[str]:
    common = query.entry.get("standard", [query.sql])
    texts = [text for own in query.entry.get(peer.lower(), ["="]) for text in (common if own == "=" else [own])]
    forms = [AS_COMBINATOR] if peer == "ClickHouse" else [AS_FILTER, AS_CASE]
    texts = list(dict.fromkeys(with_counts(text, form) for text in texts for form in forms))
    if peer != "Polars":
        return texts
    return [f"{engine}:\n{with_named_columns(text)}" for engine in POLARS_ENGINES for text in texts]
