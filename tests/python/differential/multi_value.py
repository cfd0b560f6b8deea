"""Random queries that group by the elements of arrays, or filter on them.

DuckDB's spelling unnests each array among the keys, with one NULL for a NULL array, and groups those rows. Each
grouping set does so with only the arrays of its own keys. No two columns have one name, so none is qualified.
"""

import itertools
import re
from dataclasses import replace
from random import Random

from differential.elements import Elements, Typed
from differential.expressions import KINDS, Expressions
from differential.queries import Relation, one_level, select_list, some_expressions, with_limit, with_order
from differential.relational import STRATEGIES
from differential.spelling import either
from differential.tables import Table

JOINS = ["JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "SEMI JOIN", "ANTI JOIN"]


def reads(expression: str, names: list[str]) -> bool:
    return not set(names).isdisjoint(re.findall(r"\w+", expression))


class Grouping:
    """The keys of one SELECT, and DuckDB's way to group by some of them."""

    def __init__(self, rng: Random, arrays: list[Typed], prefix: str) -> None:
        self.rng = rng
        self.arrays = {f"{prefix}e{i}": array for i, array in enumerate(dict.fromkeys(arrays))}
        self.keys: dict[str, str] = {}

    def add_element_keys(self, columns: dict[str, str]) -> None:
        """Within a key, even a comparison means the element; and all uses of one array are one element."""
        rng = self.rng
        elements = {either(f"ARRAY_TO_MV({array})", name): kind for name, (array, kind) in self.arrays.items()}
        for element, kind in elements.items():
            over = Expressions(rng, rng.choice([elements, {n: k for n, k in columns.items() if k != kind} | elements]))
            computed = [key for key in some_expressions(over, 6, [1, 1, 2]) if element in key[0]]
            self.keys |= rng.choice([[(element, kind)]] * 3 + [computed[:1] or [(element, kind)], computed[:2]])

    def add_plain_keys(self, columns: dict[str, str], count: int) -> None:
        keys = some_expressions(Expressions(self.rng, columns), count, [0, 0, 0, 1])
        self.keys |= [key for key in keys if reads(key[0], list(columns))]

    def in_duckdb(self, rows: str, keys: list[str], calls: list[Typed]) -> str:
        for name, (array, _) in self.arrays.items():
            if any(reads(key, [name]) for key in keys):
                rows = f"(SELECT *, unnest(coalesce({array}, [NULL])) AS {name} FROM {rows})"
        items = [f"{key if key in keys else 'NULL'} AS key{i}" for i, key in enumerate(self.keys)]
        absent = sum(1 << i for i, key in enumerate(reversed(self.keys)) if key not in keys)
        items += [f"{call} AS call{i}" for i, (call, _) in enumerate(calls)] + [f"{absent} AS absent", "count(*)"]
        positions = ", ".join(str(list(self.keys).index(key) + 1) for key in keys)
        return f"SELECT {', '.join(items)} FROM {rows}" + f" GROUP BY {positions}" * bool(keys)

    def sets(self) -> tuple[str, list[list[str]]]:
        """A GROUP BY clause, and its sets."""
        rng, keys = self.rng, list(self.keys)
        subsets = [list(some) for size in range(len(keys) + 1) for some in itertools.combinations(keys, size)]
        form = rng.choice(["ROLLUP", "GROUPING SETS", "CUBE" if len(keys) <= 3 else "ROLLUP"])
        if form == "GROUPING SETS":
            sets = [*rng.choices(subsets, k=rng.randint(1, 3)), *rng.choice([[keys], [[key] for key in keys]])]
            return f"{form} ({', '.join('(' + ', '.join(some) + ')' for some in sets)})", sets
        return f"{form} ({', '.join(keys)})", subsets if form == "CUBE" else [keys[:n] for n in range(len(keys) + 1)]


class MultiValueMaker:
    def __init__(self, rng: Random, facts: Table, small: Table) -> None:
        self.rng = rng
        self.facts, self.small = facts, small
        self.numbers = itertools.count()
        self.setup = ""

    def new_name(self, stem: str) -> str:
        return f"{stem}{next(self.numbers)}_"

    # Sources

    def table(self, table: Table) -> Relation:
        """Sometimes a copy in memory, which has bounds of its own."""
        source, alias = table.placeholder, self.new_name("t")
        if self.rng.random() < 0.1:
            self.setup += f"CREATE TABLE {alias}copy AS FROM {source};\n"
            source = either(f"{alias}copy", source)
        return Relation(f"{source} AS {alias}", table.kinds, False)

    def join(self) -> Relation:
        rng, kind = self.rng, self.rng.choice(JOINS)
        left, right = rng.sample([self.table(self.facts), self.table(self.small)], 2)
        big, small = self.facts.name, self.small.name
        on = rng.choice([f"{big}_key = {small}_id"] * 3 + [f"{big}_key = {small}_key", f"{big}_word = {small}_word"])
        kinds = left.kinds if kind in ("SEMI JOIN", "ANTI JOIN") else left.kinds | right.kinds
        return Relation(f"{left.sql} {kind} {right.sql} ON {on}", kinds, False)

    def unnested(self, source: Relation) -> tuple[Relation, Typed]:
        """With a column for the elements of one array. Unlike a key, unnest drops a NULL array."""
        rng, name, alias = self.rng, self.new_name("item"), self.new_name("u")
        array, kind = Elements(rng, source.kinds).array()
        sql = f"(SELECT *, unnest({array}) AS {name} FROM {source.sql})"
        padded = (
            f"(SELECT *, unnest(CASE WHEN len({array}) > 0 THEN {array} ELSE [NULL] END) AS {name} FROM {source.sql})"
        )
        spellings = [
            sql,
            either(f"{source.sql} CROSS JOIN UNNEST({array}) AS {alias}({name})", sql),
            either(f"{source.sql} LATERAL VIEW explode({array}) {alias} AS {name}", sql),
            either(f"{source.sql} LATERAL VIEW OUTER explode({array}) {alias} AS {name}", padded),
        ]
        return Relation(rng.choice(spellings), source.kinds | {name: kind}, False), (name, kind)

    def nested(self, query: Relation) -> Relation:
        """As a subquery, a view or a CTE."""
        name = self.new_name("v")
        spellings = [f"({query.sql})", f"(WITH {name} AS ({query.sql}) FROM {name})", either(name, f"({query.sql})")]
        sql = self.rng.choice(spellings)
        if sql == spellings[-1]:
            self.setup += f"CREATE VIEW {name} AS {query.sql};\n"
        return Relation(sql, query.kinds, False)

    # Clauses

    def where(self, elements: Elements, conditions: list[str]) -> str:
        rng = self.rng
        conditions = conditions + [elements.condition() for _ in range(rng.choice([0, 0, 0, 1, 1, 2]))]
        array, kind = elements.array()
        if kind in ("int", "text") and rng.random() < 0.1:
            column, table = f"{self.small.name}_{'i8' if kind == 'int' else 'word'}", self.table(self.small).sql
            negation = rng.choice(["", "NOT "])
            ours = f"ARRAY_TO_MV({array}) {negation}IN (SELECT {column} FROM {table})"
            theirs = f"{negation}list_has_any({array}, (SELECT coalesce(list({column}), []) FROM {table}))"
            conditions.append(either(ours, theirs))
        return f" WHERE {' AND '.join(conditions)}" if conditions else ""

    def hints(self, has_element_keys: bool) -> str:
        """The promise that rows are partitioned by the keys is false, and must be ignored for elements."""
        options = ["is_skip_leaf_stage_group_by", *["is_partitioned_by_group_by_keys"] * has_element_keys]
        hints = [
            f"joinOptions(join_strategy='{self.rng.choice(STRATEGIES)}')",
            f"aggOptions({self.rng.choice(options)}='true')",
        ]
        chosen = [hint for hint in hints if self.rng.random() < 0.2]
        return f"/*+ {', '.join(chosen)} */ " if chosen else ""

    def call(self, elements: Elements) -> Typed:
        rng, plain = self.rng, elements.plain
        way = rng.choice(["elements", "elements", "matches", "plain", "plain", "count", "ordered"])
        if way == "elements":
            return elements.call()
        if way == "ordered":
            value = plain.column(rng.choice(["int", "text"]))
            order = f"{plain.column('int')}::BIGINT{rng.choice(['', ' DESC'])}, {value} || ''"
            return f"{rng.choice(['list', 'first', 'last'])}({value} ORDER BY {order})", "inexact"
        if way == "count":
            return "count(*)" + f" FILTER (WHERE {elements.condition()})" * (rng.random() < 0.5), "int"
        return (elements.with_matches() if way == "matches" else plain).aggregate()

    # Queries

    def grouped(self, source: Relation, outer: dict[str, str] | None = None) -> Relation:
        """`outer` has the columns of the small table, when this is a subquery correlated with it."""
        rng, prefix = self.rng, self.new_name("c")
        unnested_keys = []
        if rng.random() < 0.15:
            source, item = self.unnested(source)
            unnested_keys = [item] * (rng.random() < 0.9)
        elements = Elements(rng, source.kinds)
        # Aggregating only outer columns would make a call the outer query's.
        visible = Elements(rng, source.kinds | outer) if outer and rng.random() < 0.5 else elements
        array_count = rng.choice([0, 0, 0, 1] if unnested_keys else [0, 1, 1, 1, 1, 2, 2, 3])
        grouping = Grouping(rng, [visible.array() for _ in range(array_count)], prefix)
        grouping.add_element_keys(source.kinds)
        has_element_keys = bool(grouping.keys)
        grouping.keys |= unnested_keys
        grouping.add_plain_keys(source.kinds, rng.choice([0, 0, 0, 1, 1, 2]))
        grouping.keys = dict(rng.sample(list(grouping.keys.items()), len(grouping.keys)))
        keys = list(grouping.keys)

        forms = ["plain"] * 5 + ["all", "distinct", "sets", "sets"]
        form = rng.choice(forms) if keys else "total"
        calls = [self.call(elements) for _ in range(0 if form == "distinct" else rng.randint(1, 4))]
        correlation = [f"{self.facts.name}_key {rng.choice(['=', '=', '<'])} {self.small.name}_id"] if outer else []
        rows = f"FROM {source.sql}{self.where(visible, correlation)}"

        results = {either(key, f"key{i}"): kind for i, (key, kind) in enumerate(grouping.keys.items())}
        repeated_keys = list(results)
        results |= {either(call, f"call{i}"): kind for i, (call, kind) in enumerate(calls)}
        over_results = Expressions(rng, results)
        items, sets, clause = list(results.items()), [keys], ""
        if form == "sets":
            clause, sets = grouping.sets()
            items.append((either(f"grouping({', '.join(keys)})", "absent") + "::INTEGER", "int"))
        elif form == "plain":
            items += some_expressions(over_results, rng.choice([0, 0, 1]), [1])
            clause = ", ".join(rng.choice([key, key, str(i + 1), f"{prefix}{i}"]) for i, key in enumerate(keys))
        elif form == "all":
            clause = "ALL"
        select, kinds = select_list(items, prefix)
        hints = self.hints(has_element_keys and form != "sets")
        ours = f"SELECT {hints}{'DISTINCT ' * (form == 'distinct')}{select} {rows}" + f" GROUP BY {clause}" * bool(
            clause
        )
        groups = " UNION ALL ".join(grouping.in_duckdb(f"({rows})", some, calls) for some in sets)
        sql = either(ours, f"SELECT {select} FROM ({groups})")
        if form != "distinct" and rng.random() < 0.25:
            sql += f" {either('HAVING', 'WHERE')} {over_results.make('bool', 1)}"
        query = Relation(sql, kinds, False)
        if rng.random() < 0.35:
            query = with_order(rng, query, repeated_keys[: rng.randint(0, 2)])
        return with_limit(rng, query) if query.is_ordered and rng.random() < 0.6 else query

    def filtered(self, source: Relation) -> Relation:
        """A row that passes keeps all of its elements."""
        elements = Elements(self.rng, source.kinds)
        columns = self.rng.sample(list(source.kinds.items()), 3)
        select, kinds = select_list([*columns, (f"len({elements.array()[0]})", "int")], self.new_name("c"))
        return Relation(
            f"SELECT {select} FROM {source.sql}{self.where(elements, [elements.condition()])}", kinds, False
        )

    def filtered_outside(self, query: Relation) -> Relation:
        """The condition is on the groups' key, and must not sink to the rows."""
        name, kind = next(iter(query.kinds.items()))
        if kind not in KINDS:
            return query
        template = self.rng.choice(["@T {=;<>;<;>=} #T", "@T IS {;NOT }NULL", "@T {;NOT }IN (#T, #T)"])
        condition = Expressions(self.rng, {name: kind}).fill(template, kind, 0)
        return Relation(f"SELECT * FROM {self.nested(query).sql} WHERE {condition}", query.kinds, False)

    def correlated(self) -> Relation:
        outer, row = self.table(self.small), f"{self.small.name}_id"
        query = self.grouped(self.table(self.facts), outer.kinds)
        first = next(iter(query.kinds))
        forms = [
            (f"SELECT {row}, q.* FROM {outer.sql}, LATERAL ({query.sql}) AS q", query.kinds),
            (f"SELECT {row}, (SELECT count({first}) FROM ({query.sql})) AS n FROM {outer.sql}", {"n": "int"}),
            (f"SELECT {row} FROM {outer.sql} WHERE {self.rng.choice(['', 'NOT '])}EXISTS ({query.sql})", {}),
        ]
        sql, kinds = self.rng.choice(forms)
        return Relation(sql, {row: "int"} | kinds, False)

    def query(self) -> Relation:
        rng = self.rng
        if rng.random() < 0.1:
            return self.correlated()
        source = self.join() if rng.random() < 0.4 else self.table(self.facts)
        if rng.random() < 0.15:
            source = self.nested(replace(source, sql=f"SELECT * FROM {source.sql}"))
        query = self.filtered(source) if rng.random() < 0.15 else self.grouped(source)
        above = rng.random()
        if above < 0.15:
            return self.filtered_outside(query)
        if above < 0.25:
            return self.grouped(self.nested(query))
        return one_level(rng, self.nested(query), "outer") if above < 0.3 else query


def make_multi_value_query(rng: Random, facts: Table, small: Table) -> Relation:
    maker = MultiValueMaker(rng, facts, small)
    query = maker.query()
    return replace(query, setup=maker.setup)
