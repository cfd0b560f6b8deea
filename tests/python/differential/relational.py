"""Random queries over several tables: joins, subqueries, set operations and CTEs, under the shapes of other modules.

Every relation has a bound on its rows, which keeps products small enough to compare. A source is a relation whose text
can follow FROM; its columns are qualified by an alias that no other part of the query has.
"""

import itertools
import math
from dataclasses import replace
from random import Random

from differential.expressions import COMPARE, Expressions
from differential.keyed import LEAD_KEY, NUMBER_KEYS
from differential.queries import (
    Relation,
    Shape,
    aggregation,
    distinct,
    from_where,
    projection,
    select_list,
    some_expressions,
    with_limit,
    with_order,
)
from differential.tables import Table
from differential.windows import windowed, windowed_groups

MOST_PAIRS = 40_000
MOST_WINDOW_ROWS = 6_000  # Some aggregates cost the square of this.
MOST_RESULT_ROWS = 6_000

NUMBER_KINDS = ("int", "wide", "real", "decimal")
JOIN_KINDS = ["", "", "INNER ", "LEFT ", "LEFT OUTER ", "RIGHT ", "FULL ", "SEMI ", "ANTI "]
STRATEGIES = ["hash", "hash", "hash", "lookup", "dynamic_broadcast"]
SET_OPERATORS = ["UNION ALL", "UNION ALL", "UNION", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL"]


def exact_columns(relation: Relation) -> list[str]:
    return [name for name, kind in relation.kinds.items() if kind != "inexact"]


def bare(column: str) -> str:
    return column.rpartition(".")[2]


class QueryMaker:
    def __init__(self, rng: Random, tables: list[Table]) -> None:
        self.rng = rng
        self.tables = [Relation(t.placeholder, t.kinds, False, t.data.num_rows, ("id",)) for t in tables]
        self.ctes: list[Relation] = []
        self.numbers = itertools.count()

    def new_name(self, stem: str) -> str:
        return f"{stem}{next(self.numbers)}"

    def aliased(self, relation: Relation) -> Relation:
        alias = self.new_name("t")
        kinds = {f"{alias}.{name}": kind for name, kind in relation.kinds.items()}
        unique = tuple(f"{alias}.{name}" for name in relation.unique)
        return Relation(f"{relation.sql} AS {alias}", kinds, False, relation.most_rows, unique)

    def table(self, most_rows: int) -> Relation:
        table = self.rng.choice(self.tables + self.ctes * 3)
        if table.most_rows <= most_rows:
            return self.aliased(table)
        table = self.rng.choice(self.tables)
        cut = f"(SELECT * FROM {table.sql} WHERE id < {most_rows})"
        return self.aliased(replace(table, sql=cut, most_rows=min(most_rows, table.most_rows)))

    def source(self, depth: int, most_rows: int) -> Relation:
        """A table or a subquery."""
        if depth <= 0 or self.rng.random() < 0.6:
            return self.table(most_rows)
        query = self.query(depth - 1, most_rows)
        return self.aliased(replace(query, sql=f"({query.sql})")) if exact_columns(query) else self.table(most_rows)

    # Joins

    def comparable_pair(self, left: dict[str, str], right: dict[str, str]) -> tuple[str, str]:
        """Keys are the likeliest, and numbers need not be of one type."""
        keys = {LEAD_KEY, *(column.name for column in NUMBER_KEYS)}
        pairs = [
            (a, b)
            for (a, a_kind), (b, b_kind) in itertools.product(left.items(), right.items())
            if a_kind == b_kind != "inexact" or (a_kind in NUMBER_KINDS and b_kind in NUMBER_KINDS)
        ]
        weights = [1 + 4 * (bare(a) in keys and bare(b) in keys) + 8 * (bare(a) == bare(b)) for a, b in pairs]
        if pairs and self.rng.random() < 0.85:
            return self.rng.choices(pairs, weights)[0]
        kind = self.rng.choice(["int", "text", "date"])
        return Expressions(self.rng, left).make(kind, 1), Expressions(self.rng, right).make(kind, 1)

    def comparison(self, left: dict[str, str], right: dict[str, str], operators: str) -> str:
        a, b = self.rng.sample(self.comparable_pair(left, right), 2)
        return f"{a} {Expressions(self.rng, {}).fill(operators, 'int', 0)} {b}"

    def condition(self, left: dict[str, str], right: dict[str, str]) -> str:
        rng = self.rng
        terms = [
            self.comparison(left, right, "{=;=;=;=;IS NOT DISTINCT FROM}")
            for _ in range(rng.choice([0, 1, 1, 1, 1, 2]))
        ]
        if not terms or rng.random() < 0.2:
            terms.append(self.comparison(left, right, COMPARE))
        if rng.random() < 0.3:
            terms.append(Expressions(rng, rng.choice([left, right, left | right])).make("bool", 2))
        rng.shuffle(terms)
        return "(" + (" OR " if rng.random() < 0.1 else " AND ").join(f"({term})" for term in terms) + ")"

    def joined(self, left: Relation, kind: str, right: Relation, rest: str, most_rows: int) -> Relation:
        sql = f"{left.sql} {kind}JOIN {right.sql}{rest}"
        if kind in ("SEMI ", "ANTI "):
            return replace(left, sql=sql)
        unique = left.unique + right.unique if left.unique and right.unique else ()
        return Relation(sql, left.kinds | right.kinds, False, most_rows, unique)

    def join_on_id(self, left: Relation) -> Relation:
        """No row has two partners on the right, so both sides may be large."""
        rng, right = self.rng, self.aliased(self.tables[0])
        key = rng.choice([name for name, kind in left.kinds.items() if kind == "int" and bare(name) == "id"] or ["1"])
        condition = f"{rng.choice([key, f'{key} // 2', f'{key} * 3'])} = {right.unique[0]}"
        if rng.random() < 0.3:
            condition += f" AND {self.comparison(left.kinds, right.kinds, COMPARE)}"
        return self.joined(left, rng.choice(JOIN_KINDS), right, f" ON {condition}", left.most_rows + right.most_rows)

    def asof_join(self, left: Relation) -> Relation:
        """The right side is grouped, since the nearest of two equal rows would be either."""
        rng = self.rng
        key, table = rng.choice(["k8", "word"]), rng.choice(self.tables)
        times = [name for name in ("i16", "ts", "kf", "id") if table.kinds[name] in left.kinds.values()]
        if not times:
            return left
        time = rng.choice(times)
        grouped = f"(SELECT {key}, {time}, max(k64) AS k64 FROM {table.sql} GROUP BY ALL)"
        right = self.aliased(Relation(grouped, {name: table.kinds[name] for name in (key, time, "k64")}, False))
        right_key, right_time, _ = right.kinds
        over = Expressions(rng, left.kinds)
        terms = [f"{over.column(table.kinds[time])} {rng.choice(['>=', '>=', '>', '<=', '<'])} {right_time}"]
        if rng.random() < 0.7:
            terms.append(f"{over.column(table.kinds[key])} = {right_key}")
        else:
            right = replace(right, sql=right.sql.replace(f"(SELECT {key},", f"(SELECT max({key}) AS {key},", 1))
        joined = self.joined(
            left, rng.choice(["ASOF ", "ASOF LEFT "]), right, f" ON {' AND '.join(terms)}", left.most_rows
        )
        return replace(joined, unique=left.unique)

    def lateral_join(self, left: Relation, most_rows: int) -> Relation:
        inner = self.table(most_rows)
        prefix = self.new_name("c") + "_"
        calls = [Expressions(self.rng, inner.kinds).aggregate()]
        items, kinds = select_list(
            self.rng.choice([calls, [(name, inner.kinds[name]) for name in exact_columns(inner)[:2]]]), prefix
        )
        sql = f"LATERAL (SELECT {items} FROM {inner.sql} WHERE {self.condition(left.kinds, inner.kinds)})"
        right = self.aliased(Relation(sql, kinds, False))
        return self.joined(
            left, self.rng.choice(["", "LEFT "]), right, " ON true", left.most_rows * (inner.most_rows + 1)
        )

    def join_using(self, most_rows: int) -> Relation:
        rng = self.rng
        left = self.table(most_rows // 4)
        right = self.table(most_rows // (left.most_rows + 1) - 1)
        shared = {bare(name): kind for name, kind in left.kinds.items() if bare(name) != LEAD_KEY and kind != "inexact"}
        names = [name for name in map(bare, right.kinds) if name in shared]
        if not names:
            return left
        using = rng.sample(names, min(len(names), rng.choice([1, 1, 2])))
        most = (left.most_rows + 1) * (right.most_rows + 1)
        joined = self.joined(left, rng.choice(JOIN_KINDS), right, f" USING ({', '.join(using)})", most)
        return replace(joined, kinds=joined.kinds | {name: shared[name] for name in using})

    def nested_join(self, most_rows: int) -> Relation:
        left, right = (self.table(math.isqrt(most_rows) - 1) for _ in range(2))
        rest = f" ON {self.condition(left.kinds, right.kinds)}"
        joined = self.joined(left, self.rng.choice(JOIN_KINDS), right, rest, most_rows)
        return replace(joined, sql=f"({joined.sql})")

    def join(self, depth: int, most_rows: int) -> Relation:
        rng = self.rng
        if rng.random() < 0.12 and most_rows >= 8:
            return self.join_using(most_rows)
        left = self.source(depth, most_rows // rng.choice([2, 2, 30]))
        for _ in range(rng.choice([1, 1, 1, 2, 2, 3])):
            room = min(most_rows, MOST_PAIRS) // (left.most_rows + 1) - 1
            choice = rng.random()
            if choice < 0.1:
                left = self.asof_join(left)
            elif (choice < 0.2 or room < 1) and left.most_rows + self.tables[0].most_rows <= most_rows:
                left = self.join_on_id(left)
            elif choice < 0.26 and room >= 1:
                left = self.lateral_join(left, room)
            elif room >= 1:
                right = self.nested_join(room) if choice > 0.92 and room >= 15 else self.source(depth, room)
                kind = "CROSS " if choice < 0.32 else rng.choice(JOIN_KINDS)
                rest = "" if kind == "CROSS " else f" ON {self.condition(left.kinds, right.kinds)}"
                left = self.joined(left, kind, right, rest, (left.most_rows + 1) * (right.most_rows + 1))
        return left

    def comma_join(self, rng: Random, most_rows: int, prefix: str) -> Relation:
        """The optimizer has to find the joins, and their order."""
        sources = [self.table(max(int(min(most_rows, MOST_PAIRS) ** (1 / 3)), 1)) for _ in range(3)]
        terms = [self.condition(a.kinds, b.kinds) for a, b in rng.sample(list(itertools.combinations(sources, 2)), 2)]
        over = Expressions(rng, {name: kind for source in sources for name, kind in source.kinds.items()})
        items, kinds = select_list(some_expressions(over, 4, [0, 0, 1]), prefix)
        sql = f"SELECT {items} FROM {', '.join(source.sql for source in sources)} WHERE {' AND '.join(terms)}"
        return Relation(sql, kinds, False, sources[0].most_rows * sources[1].most_rows * sources[2].most_rows)

    # Subqueries

    def subquery(self, outer: dict[str, str], depth: int, most_rows: int) -> tuple[str, str]:
        """An expression and its kind."""
        rng = self.rng
        inner = self.join(0, most_rows) if rng.random() < 0.15 else self.source(depth - 1, most_rows)
        over = Expressions(rng, inner.kinds)
        terms = [self.condition(outer, inner.kinds)] if rng.random() < 0.7 else []
        terms += [over.make("bool", 1)] if rng.random() < 0.3 else []
        if depth > 0 and rng.random() < 0.25:
            nested, kind = self.subquery(rng.choice([inner.kinds, outer | inner.kinds]), depth - 1, 8)
            terms.append(nested if kind == "bool" else f"{nested} IS NOT NULL")
        rest = f"FROM {inner.sql}" + (f" WHERE {' AND '.join(terms)}" if terms else "")
        tested, item = self.comparable_pair(outer, inner.kinds)
        column = rng.choice(exact_columns(inner))
        form = rng.choice(["exists", "in", "in", "any", "aggregate", "aggregate", "first", "grouped", "ranked"])
        if form == "exists":
            return f"({rng.choice(['', 'NOT '])}EXISTS (SELECT {rng.choice(['1', item])} {rest}))", "bool"
        if form == "in":
            return (
                f"({tested} {rng.choice(['', 'NOT '])}IN (SELECT {rng.choice(['', 'DISTINCT '])}{item} {rest}))",
                "bool",
            )
        if form == "any":
            return f"({tested} {over.fill('{=;<>;<;<=;>;>=} {ANY;ALL}', 'int', 0)} (SELECT {item} {rest}))", "bool"
        if form == "first":
            order = f"ORDER BY 1{rng.choice(['', ' DESC'])} LIMIT 1{rng.choice(['', ' OFFSET 1'])}"
            return f"(SELECT {column} {rest} {order})", inner.kinds[column]
        if form == "grouped":
            return f"({rng.randint(1, 3)} IN (SELECT count(*) {rest} GROUP BY {column}))", "bool"
        if form == "ranked":
            return f"({rng.randint(1, 4)} IN (SELECT rank() OVER (ORDER BY {column}) {rest}))", "bool"
        call, kind = over.aggregate()
        return f"(SELECT {call} {rest}{rng.choice(['', '', '', ' HAVING count(*) > 1'])})", kind

    def with_subqueries(self, rng: Random, source: Relation, prefix: str) -> Relation:
        outer = {name: kind for name, kind in source.kinds.items() if "." in name}
        most_rows = max(MOST_PAIRS // (source.most_rows + 1), 3)
        selected = [self.subquery(outer, 1, most_rows) for _ in range(rng.choice([0, 1, 1, 2]))]
        over = Expressions(rng, source.kinds)
        items, kinds = select_list(some_expressions(over, 2, [0, 0, 1]) + selected, prefix)
        terms = []
        for _ in range(rng.choice([0, 1, 2] if selected else [1, 1, 2])):
            text, kind = self.subquery(outer, 1, most_rows)
            test = "IS NULL" if kind == "inexact" else over.fill(f"{COMPARE} {{@T;#T}}", kind, 0)
            terms.append(text if kind == "bool" else f"({text} {test})")
        terms += [over.make("bool", 1)] if terms and rng.random() < 0.3 else []
        where = f" WHERE {(' OR ' if rng.random() < 0.2 else ' AND ').join(terms)}" if terms else ""
        return Relation(f"SELECT {items} FROM {source.sql}{where}", kinds, False)

    # Whole queries

    def set_operation(self, depth: int, most_rows: int, prefix: str) -> Relation:
        rng = self.rng
        count = rng.choice([2, 2, 3])
        sources = [self.source(depth, most_rows // count) for _ in range(count)]
        kinds = [Expressions(rng, sources[0].kinds).any_kind() for _ in range(rng.randint(1, 3))]
        sql = ""
        for source in sources:
            items = [(Expressions(rng, source.kinds).make(kind, rng.choice([0, 0, 0, 1])), kind) for kind in kinds]
            text, named = select_list(items, prefix)
            sql += f"{f' {rng.choice(SET_OPERATORS)} ' if sql else ''}SELECT {text} {from_where(rng, source)}"
        return Relation(sql, named, False, sum(source.most_rows for source in sources))

    def by_lead_key(self, most_rows: int, prefix: str) -> Relation:
        """Straight over the files, where their arrangement can be used."""
        rng = self.rng
        fitting = [table for table in self.tables[:1] * 3 + self.tables if table.most_rows <= most_rows]
        source = rng.choice(fitting) if fitting else self.table(most_rows)
        over = Expressions(rng, source.kinds)
        lead = [name for name in source.kinds if bare(name) in (LEAD_KEY, "k8")] or exact_columns(source)
        keys = list(
            dict.fromkeys(lead[: rng.randint(1, 2)] + rng.sample(exact_columns(source), rng.choice([0, 0, 0, 1])))
        )
        rng.shuffle(keys)
        calls = [over.aggregate() for _ in range(rng.randint(0, 3))]
        items, kinds = select_list([(key, source.kinds[key]) for key in keys] + calls, prefix)
        sql = f"SELECT {items} {from_where(rng, source)} GROUP BY {', '.join(keys)}"
        return Relation(sql, kinds, False, source.most_rows, tuple(kinds)[: len(keys)])

    def with_hints(self, query: Relation) -> Relation:
        """DuckDB takes them for comments."""
        rng, hints = self.rng, []
        if (" JOIN " in query.sql or "(SELECT" in query.sql) and rng.random() < 0.4:
            hints.append(f"joinOptions(join_strategy='{rng.choice(STRATEGIES)}')")
        if " GROUP BY " in query.sql and rng.random() < 0.2:
            hints.append("aggOptions(is_skip_leaf_stage_group_by='true')")
        return (
            replace(query, sql=query.sql.replace("SELECT", f"SELECT /*+ {', '.join(hints)} */", 1)) if hints else query
        )

    def query(self, depth: int, most_rows: int) -> Relation:
        rng, prefix = self.rng, self.new_name("c") + "_"
        choice = rng.random()
        if choice < 0.14:
            query = self.set_operation(depth, most_rows, prefix)
        elif choice < 0.3:
            query = self.by_lead_key(most_rows, prefix)
        elif choice < 0.34:
            query = self.comma_join(rng, most_rows, prefix)
        else:
            plain: list[Shape] = [projection, projection, aggregation, aggregation, distinct]
            shape = rng.choice(plain + [self.with_subqueries] * 4 + [windowed] * 4 + [windowed_groups])
            room = most_rows if shape in plain else min(most_rows, MOST_WINDOW_ROWS)
            is_joined = rng.random() < (0.8 if shape in plain else 0.2)
            source = self.join(depth, room) if is_joined else self.source(depth, room)
            query = replace(shape(rng, source, prefix), most_rows=max(source.most_rows, 1))
        query = self.with_hints(query)
        # Inexact columns are not sorted on, so they must not be all that tells two rows apart.
        if rng.random() < 0.2 and (query.unique or "inexact" not in query.kinds.values()):
            query = with_order(rng, query, [])
        return with_limit(rng, query) if query.is_ordered and rng.random() < 0.6 else query

    def common_table(self, is_recursive: bool) -> str:
        rng, name = self.rng, self.new_name("cte")
        if is_recursive:
            source = self.aliased(rng.choice(self.tables))
            alias = source.unique[0].partition(".")[0]
            joined = f"{name} JOIN {source.sql} ON {alias}.k8 = node AND depth < 3"
            step = f"SELECT {alias}.k64::INTEGER, depth + 1 FROM {joined}"
            self.ctes.append(Relation(name, {"node": "int", "depth": "int"}, False, 140, ("node", "depth")))
            return f"{name}(node, depth) AS (SELECT {rng.randint(0, 5)}, 0 UNION {step})"
        query = self.query(rng.randint(0, 1), rng.choice([100, MOST_WINDOW_ROWS]))
        if exact_columns(query):
            self.ctes.append(replace(query, sql=name, is_ordered=False))
        return f"{name} AS {rng.choice(['', '', 'MATERIALIZED ', 'NOT MATERIALIZED '])}({query.sql})"


def make_relational_query(rng: Random, tables: list[Table]) -> Relation:
    maker = QueryMaker(rng, tables)
    is_recursive = rng.random() < 0.05  # Then alone, since DuckDB takes any union beside it for a recursion.
    ctes = [maker.common_table(is_recursive) for _ in range(1 if is_recursive else rng.choice([0, 0, 0, 0, 1, 2]))]
    query = maker.query(rng.choice([0, 0, 1, 1, 2]), max(MOST_PAIRS, 4 * tables[0].data.num_rows))
    if query.most_rows > MOST_RESULT_ROWS or rng.random() < 0.15:
        over = Expressions(rng, query.kinds)
        calls = [("count(*)", "int"), *((f"count({name})", "int") for name in query.kinds)]
        calls += [(f"sum({name}::HUGEINT)", "int") for name, kind in query.kinds.items() if kind == "int"]
        items, kinds = select_list(calls + [over.aggregate() for _ in range(2)], "total")
        query = Relation(f"SELECT {items} FROM ({query.sql})", kinds, True)
    start = f"WITH {'RECURSIVE ' * is_recursive}{', '.join(ctes)} " if ctes else ""
    return replace(query, sql=start + query.sql)
