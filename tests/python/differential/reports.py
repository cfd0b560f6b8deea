"""Reports: DISTINCT and plain aggregates side by side, under a plain GROUP BY or grouping sets."""

from random import Random

from differential.distinct import CONDITION_COUNTS, Call, DistinctCalls
from differential.expressions import Expressions
from differential.queries import Relation, from_where, one_level, select_list
from differential.tables import Table

MOST_SETS = 24


def choose_keys(over: Expressions, most: int) -> list[Call]:
    """No two are the same expression: DuckDB keeps such keys apart if they have different aliases."""
    rng = over.rng
    few_valued = [name for name in ("lead_key", "part", "i8", "k8", "flag", "word") if name in over.columns]
    names = {rng.choice(rng.choice([few_valued, few_valued, []]) or list(over.columns)) for _ in range(most)}
    keys = [(name, over.columns[name]) for name in sorted(names)]
    keys = [(f"({key} % 3)" if kind == "int" and rng.random() < 0.4 else key, kind) for key, kind in keys]
    rng.shuffle(keys)
    return keys


def key_list(rng: Random, keys: list[str], fewest: int) -> str:
    chosen = rng.choices(keys, k=rng.randint(fewest, 2))
    return chosen[0] if len(chosen) == 1 else f"({', '.join(chosen)})"


def group_item(rng: Random, keys: list[str], depth: int) -> tuple[str, int]:
    """With the number of its sets."""
    form = rng.choice(["keys"] + ["ROLLUP", "CUBE", "GROUPING SETS"] * min(depth, 2))
    if form == "keys":
        return key_list(rng, keys, 0), 1
    size = rng.randint(1, 3)
    if form == "GROUPING SETS":
        items = [group_item(rng, keys, rng.choice([0, 0, depth - 1])) for _ in range(size)]
        items += items[: rng.choice([0, 0, 1])]
        return f"{form} ({', '.join(text for text, _ in items)})", sum(count for _, count in items)
    return f"{form} ({', '.join(key_list(rng, keys, 1) for _ in range(size))})", 2**size if form == "CUBE" else size + 1


def grouping_sets(rng: Random, keys: list[str], most_sets: int) -> str:
    """Names every key at least once."""
    if rng.random() < 0.3:
        return f"{rng.choice(['ROLLUP', 'CUBE'] if 2 ** len(keys) <= most_sets else ['ROLLUP'])} ({', '.join(keys)})"
    slots = [f"<{i}>" for i in range(len(keys))]
    while True:
        items = [group_item(rng, slots, 2) for _ in range(rng.choice([1, 1, 2]))]
        if items[0][1] * (items[1][1] if len(items) > 1 else 1) <= most_sets:
            break
    text = ", ".join(text for text, _ in items)
    text = ", ".join([slot for slot in slots if slot not in text] + [text])
    for slot, key in zip(slots, keys, strict=True):
        text = text.replace(slot, key)
    return text


def choose_calls(over: Expressions, condition_count: int) -> list[Call]:
    rng = over.rng
    if not condition_count and rng.random() < 0.2:  # Only these can be done below a join or a union.
        return [(over.fill("{count;sum;min}(@int)", "int", 0), "int"), ("count(*)", "int")]
    calls = DistinctCalls(over).many(condition_count) if condition_count else DistinctCalls(over).some()
    calls += [over.aggregate() for _ in range(rng.choice([0, 0, 1, 3]))]
    rng.shuffle(calls)
    return calls


def report(rng: Random, source: Relation, condition_count: int) -> Relation:
    over = Expressions(rng, source.kinds)
    keys = choose_keys(over, rng.choice([0, 1, 1, 2, 2, 3, 4]))
    calls = choose_calls(over, condition_count)
    has_sets = rng.random() < 0.55
    for _ in range(rng.choice([0, 1, 2]) if keys and has_sets else 0):
        arguments = ", ".join(key for key, _ in rng.choices(keys, k=rng.randint(1, 3)))
        calls.append((f"{rng.choice(['grouping', 'grouping_id'])}({arguments})", "int"))
    items, kinds = select_list(keys + calls, "r")
    sql = f"SELECT {items} {from_where(rng, source)}"
    spellings = [rng.choice([key, key, str(i + 1), f"r{i}"]) for i, (key, _) in enumerate(keys)]
    if keys:
        most_sets = 4 if condition_count > 60 else MOST_SETS
        sql += f" GROUP BY {grouping_sets(rng, spellings, most_sets) if has_sets else ', '.join(spellings)}"
    if rng.random() < 0.2:
        tested = dict(list(kinds.items())[: len(keys) + 1])
        sql += f" HAVING {Expressions(rng, tested).make('bool', 1)}"
    return Relation(sql, kinds, False)


def choose_source(rng: Random, table: Table) -> Relation:
    name = table.placeholder
    forms = [
        f"(FROM {name} ORDER BY id LIMIT 1000)",
        f"(FROM {name} UNION ALL FROM {name} WHERE id % 3 = 0)",
        f"(FROM {name}) {rng.choice(['', 'LEFT ', 'FULL '])}JOIN range(-3, 40) AS j(joined) ON i16 = joined",
    ]
    return Relation(rng.choice(forms) if rng.random() < 0.3 else name, table.kinds, False)


def make_report_query(rng: Random, table: Table, number: int) -> Relation:
    """Every third query has many conditions, and takes the next of their counts."""
    if number % 3 == 0:
        return report(rng, choose_source(rng, table), CONDITION_COUNTS[number // 3 % len(CONDITION_COUNTS)])
    source = choose_source(rng, table)
    if rng.random() < 0.12:
        tie = rng.choice(["id % 3 = tied", "id < 2 * tied"])
        inner = report(rng, Relation(f"(FROM {source.sql} WHERE {tie})", source.kinds, False), 0)
        sql = f"FROM range(-1, 3) AS o(tied), LATERAL ({inner.sql})"
        return Relation(sql, {"tied": "int"} | inner.kinds, False)
    query = report(rng, source, 0)
    return one_level(rng, Relation(f"({query.sql})", query.kinds, False), "b") if rng.random() < 0.25 else query
