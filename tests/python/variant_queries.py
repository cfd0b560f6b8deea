"""Random queries over a Sample, most of them with the answer that its documents should give."""

import datetime
import json
import math
import operator
import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from harness import Row
from variant_builder import MISSING, Clock, kind_of
from variant_samples import KEYS, Sample

Steps = list[str | int]  # An index counts from 1, or back from -1.
FAILS = object()
COMPARISONS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt}
CONNECTIVES: list[tuple[str, Callable[[bool | None, bool | None], bool | None]]] = [
    *[("{}", lambda a, _: a)] * 3,
    ("NOT ({})", lambda a, _: a is False),
    ("{} AND {}", lambda a, b: a and b),
    ("{} OR {}", lambda a, b: a or b),
]
NUMBERS = ("exact", "float", "double")
TYPES = ["VARCHAR", "BIGINT", "TINYINT", "DOUBLE", "FLOAT", "DECIMAL(9,1)", "BOOLEAN", "DATE", "TIMESTAMP", "BLOB"]
TYPES += ["TIMESTAMPTZ", "TIME", "UUID", "BIGINT[]", "VARCHAR[]", "VARIANT[]", "STRUCT(a VARCHAR)"]
SPARK_TYPES = ["string", "int", "bigint", "double", "decimal(9,1)", "boolean", "date", "timestamp", "array<string>"]


def follow(value: Any, steps: Steps) -> Any:
    for step in steps:
        if isinstance(step, str):
            value = value.get(step, MISSING) if isinstance(value, dict) else MISSING
        else:
            exists = isinstance(value, list) and 0 < abs(step) <= len(value)
            value = value[step - (step > 0)] if exists else MISSING
    return value


def clock_text(clock: Clock) -> str:
    seconds, nanos = divmod(clock.ticks * (1 if clock.kind.endswith("_ns") else 1000), 10**9)
    text = str(datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=seconds))
    fraction = f".{nanos:09}".removesuffix("000") if nanos else ""
    return (text[11:] if clock.kind == "time" else text) + fraction + ("+00:00" if "tz" in clock.kind else "")


def shown(value: Any) -> Any:
    """As `jsonl` has it."""
    if value is MISSING or value is None:
        return None
    if isinstance(value, dict):
        return {key: shown(value[key]) for key in sorted(value)}
    if isinstance(value, list):
        return [shown(item) for item in value]
    if isinstance(value, float):
        return Decimal(value) if math.isfinite(value) else json.dumps(value)
    if isinstance(value, bytes):
        return "0x" + value.hex()
    if isinstance(value, Clock):
        return clock_text(value)
    return value if isinstance(value, int | Decimal) else str(value)


def identity(value: Any) -> Any:
    """Equal for values that group together."""
    if value is MISSING:
        return value
    if isinstance(value, dict):
        return ("object", *((key, identity(value[key])) for key in sorted(value)))
    if isinstance(value, list):
        return ("array", *map(identity, value))
    return ("number" if kind_of(value) in NUMBERS else kind_of(value).removesuffix("_ns"), shown(value))


def to_bigint(value: Any) -> Any:
    if value is MISSING or value is None:
        return None
    if isinstance(value, str) and re.fullmatch(r"-?\d+", value):
        return int(value)
    if isinstance(value, float) and math.isfinite(value):
        return round(value)
    if not isinstance(value, int | Decimal):
        return FAILS
    whole = int(Decimal(value).to_integral_value(ROUND_HALF_UP))
    return whole if abs(whole) < 2**63 else FAILS


def try_bigint(value: Any) -> Any:
    return None if to_bigint(value) is FAILS else to_bigint(value)


def compare(value: Any, name: str, plain: int | str) -> bool | None:
    if value is MISSING or value is None:
        return None
    if kind_of(value) not in (("string",) if isinstance(plain, str) else NUMBERS):
        return {"=": False, "!=": True}.get(name)
    return bool(COMPARISONS[name](math.inf if isinstance(value, float) and math.isnan(value) else value, plain))


def quoted(value: int | str) -> str:
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value)


@dataclass
class Query:
    sql: str  # Its rows come in one order.
    rows: list[Row] | None = None  # None where only Tally's other ways of running it can tell.
    fails: bool = False


@dataclass
class Condition:
    sql: str
    holds: Callable[[Any], bool | None] | None = None  # Of a document.


class Queries:
    """Each reads `{t}`, which has the columns `id` and `v`."""

    def __init__(self, rng: random.Random, sample: Sample) -> None:
        self.rng = rng
        self.sample = sample
        self.documents = list(enumerate(sample.documents))

    def path(self, shape: Any, to_array: bool = False) -> tuple[Steps, Any]:
        """Mostly along the shape, with what is left of that."""
        steps: Steps = []
        while not isinstance(shape, str) and self.rng.random() < 0.88:
            if isinstance(shape, list) and to_array and self.rng.random() < 0.8:
                break
            key = self.rng.choice(list(shape) if isinstance(shape, dict) else [1, 1, 2, 3, -1, -2, 0])
            steps.append(key)
            shape = shape[key if isinstance(shape, dict) else 0]
        if self.rng.random() < 0.15:
            strays: Steps = [*KEYS, 1, 1, 2]
            return [*steps, self.rng.choice(strays)], "string"
        return steps, shape

    def steps(self) -> Steps:
        return self.path(self.sample.shape)[0]

    def spark_path(self, steps: Steps) -> str | None:
        if any(step == "" or (isinstance(step, int) and step < 1) for step in steps):
            return None
        return quoted("$" + "".join(f"[{step - 1}]" if isinstance(step, int) else f'["{step}"]' for step in steps))

    def spell(self, steps: Steps, base: str = "v") -> str:
        if (path := self.spark_path(steps)) and self.rng.random() < 0.15:
            return f"variant_get({base}, {path})"
        for step in steps:
            roll = self.rng.random()
            if roll < 0.3 and step in ("a", "b", "A") and not base.endswith(")"):
                base = f"{base}.{step}"
            else:
                base = f"element_at({base}, {quoted(step)})" if roll > 0.9 else f"{base}[{quoted(step)}]"
        return base

    def table(self) -> str:
        files, root = self.sample.files, self.sample.root
        plain = f"SELECT id, {root} AS v FROM {files}"
        forms = [
            f"{plain} WHERE id % 3 = 0 UNION ALL {plain} WHERE id % 3 != 0",
            f"WITH w AS ({plain}) SELECT a.id, b.v FROM w a JOIN w b USING (id)",
            f"WITH w AS ({plain}) SELECT * FROM w WHERE id < 25 UNION ALL SELECT * FROM w WHERE id >= 25",
            f"SELECT n AS id, v FROM range({len(self.documents)}) r(n) LEFT JOIN ({plain}) p ON n = id",
            f"{plain} ORDER BY id DESC LIMIT 1000",
        ]
        return f"({self.rng.choice(forms) if self.rng.random() < 0.35 else plain}) t"

    def literal(self, steps: Steps) -> int | str:
        value = follow(self.rng.choice(self.sample.documents), steps)
        if isinstance(value, str) and value.isprintable():
            return value
        number: int | None = try_bigint(value)
        return self.rng.randint(0, 60) if number is None or abs(number) > 2**31 else number

    def condition(self) -> Condition:
        steps = self.steps()
        path, plain, name = self.spell(steps), self.literal(steps), self.rng.choice(list(COMPARISONS))
        low = plain if isinstance(plain, int) else self.rng.randint(0, 60)
        other = self.literal(steps)
        listed = [plain, other] if type(other) is type(plain) else [plain]

        def at(test: Callable[[Any], bool | None]) -> Callable[[Any], bool | None]:
            return lambda document: test(follow(document, steps))

        def within(value: Any) -> bool | None:
            return None if try_bigint(value) is None else bool(low <= try_bigint(value) <= low + 9)

        def is_listed(value: Any) -> bool | None:
            return None if compare(value, "=", plain) is None else any(compare(value, "=", item) for item in listed)

        kind = self.rng.choice(TYPES[:9])
        bound = {"VARCHAR": quoted(str(plain)), "DATE": "'1970-02-01'", "TIMESTAMP": "'1970-01-01 00:30:00'"}
        return self.rng.choice(
            [
                *[Condition(f"{path} {name} {quoted(plain)}", at(lambda value: compare(value, name, plain)))] * 3,
                Condition(f"{path} IN ({', '.join(map(quoted, listed))})", at(is_listed)),
                Condition(f"TRY_CAST({path} AS BIGINT) BETWEEN {low} AND {low + 9}", at(within)),
                Condition(f"TRY_CAST({path} AS BIGINT) IS NULL", at(lambda value: try_bigint(value) is None)),
                Condition(f"{path} IS NULL", at(lambda value: value is MISSING)),
                Condition(f"{path} IS NOT NULL", at(lambda value: value is not MISSING)),
                Condition(f"coalesce(is_variant_null({path}), false)", at(lambda value: value is None)),
                Condition(f"CAST({path} AS VARCHAR) {name} {quoted(str(plain))}"),
                Condition(f"TRY_CAST({path} AS {kind}) {name} CAST({bound.get(kind, low % 100)} AS {kind})"),
                Condition(f"{path} {name} {self.rng.choice(['DATE', 'TIMESTAMP'])} '1970-01-{1 + low % 28:02}'"),
            ]
        )

    def paths(self) -> Query:
        paths = [self.steps() for _ in range(self.rng.randint(1, 3))]
        columns = ", ".join(f"{self.spell(p)}, {self.spell(p)} IS NULL" for p in paths)
        found = [[follow(document, steps) for steps in paths] for _, document in self.documents]
        rows = [[cell for value in row for cell in (shown(value), value is MISSING)] for row in found]
        return Query(f"SELECT {columns} FROM {{t}} ORDER BY id", rows)

    def casts(self) -> Query:
        steps = self.steps()
        columns = [f"TRY_CAST({self.spell(steps)} AS {kind})" for kind in self.rng.sample(TYPES, 3)]
        if path := self.spark_path(steps):
            columns += [f"try_variant_get(v, {path}, '{kind}')" for kind in self.rng.sample(SPARK_TYPES, 2)]
        columns += [f"{name}({self.spell(steps)})" for name in ("variant_typeof", "to_json") if self.rng.random() < 0.3]
        return Query(f"SELECT {', '.join(columns)} FROM {{t}} ORDER BY id")

    def strict_cast(self) -> Query:
        steps = self.steps()
        cast = f"CAST({self.spell(steps)} AS BIGINT)"
        results = [to_bigint(follow(document, steps)) for _, document in self.documents]
        good = [(row, result) for row, result in enumerate(results) if result is not FAILS]
        guard = f"id IN ({', '.join(str(row) for row, _ in [*good, (-1, None)])})"
        large = [[row] for row, result in good if result is not None and result > 20]
        return self.rng.choice(
            [
                Query(f"SELECT {cast} FROM {{t}} ORDER BY id", [[r] for r in results], len(good) < len(results)),
                Query(f"SELECT {cast} FROM {{t}} WHERE {guard} ORDER BY id", [[result] for _, result in good]),
                Query(f"SELECT id FROM {{t}} WHERE {guard} AND {cast} > 20 ORDER BY id", large),
                Query(f"SELECT id FROM {{t}} WHERE CASE WHEN {guard} THEN {cast} > 20 END ORDER BY id", large),
            ]
        )

    def filter(self) -> Query:
        first, second, steps = self.condition(), self.condition(), self.steps()
        form, passes = self.rng.choice(CONNECTIVES)
        sql = f"SELECT id, {self.spell(steps)} FROM {{t}} WHERE {form.format(first.sql, second.sql)} ORDER BY id"
        if not first.holds or not second.holds:
            return Query(sql)
        kept = [(row, d) for row, d in self.documents if passes(first.holds(d), second.holds(d))]
        return Query(sql, [[row, shown(follow(document, steps))] for row, document in kept])

    def groups(self) -> Query:
        steps = self.steps()
        groups: dict[Any, list[int]] = {}
        for row, document in self.documents:
            groups.setdefault(identity(follow(document, steps)), []).append(row)
        sql = f"SELECT min(id), count(*) FROM {{t}} GROUP BY {self.spell(steps)} ORDER BY 1"
        return Query(sql, [[rows[0], len(rows)] for rows in groups.values()])

    def extremes(self) -> Query:
        steps = self.steps()
        cast = f"TRY_CAST({self.spell(steps)} AS BIGINT)"
        values = [follow(document, steps) for _, document in self.documents]
        known = sorted((try_bigint(value), row) for row, value in enumerate(values) if try_bigint(value) is not None)
        ends = [known[0][0], known[-1][0]] if known else [None, None]
        present = sum(value is not MISSING for value in values)
        return self.rng.choice(
            [
                Query(f"SELECT min({cast}), max({cast}), count({cast}) FROM {{t}}", [[*ends, len(known)]]),
                Query(f"SELECT count({self.spell(steps)}) FROM {{t}}", [[present]]),
                Query(f"SELECT id FROM {{t}} ORDER BY {cast} DESC, id LIMIT 3"),
                Query(f"SELECT id FROM {{t}} ORDER BY {self.spell(steps)}, id LIMIT 3"),
            ]
        )

    def elements(self) -> Query:
        steps, shape = self.path(self.sample.shape, to_array=True)
        inner = self.path(shape[0] if isinstance(shape, list) else "string")[0]
        array, values = self.spell(steps), [follow(document, steps) for _, document in self.documents]
        lists = [[follow(item, inner) for item in value] if isinstance(value, list) else [] for value in values]
        is_outer = self.rng.random() < 0.4
        items = [(row, item) for row, found in enumerate(lists) for item in found or [MISSING] * is_outer]
        totals = sorted(
            ([row, try_bigint(item), item is MISSING] for row, item in items),
            key=lambda row: (row[0], row[1] is None, row[1], row[2]),
        )
        item = self.spell(inner, "e")
        exploded = f"{{t}} LATERAL VIEW explode{'_outer' * is_outer}({array}) x AS e"
        element = self.spell(inner, f"ARRAY_TO_MV({array})")
        counts = [len(value) if isinstance(value, list | dict) else 0 for value in values]
        return self.rng.choice(
            [
                *[Query(f"SELECT id, TRY_CAST({item} AS BIGINT), {item} IS NULL FROM {exploded} ORDER BY ALL", totals)]
                * 2,
                Query(f"SELECT count(*) FROM {exploded}", [[len(items)]]),
                Query(f"SELECT id, to_json({item}) FROM {exploded} WHERE {self.condition().sql} ORDER BY ALL"),
                Query(
                    f"SELECT id FROM {exploded} WHERE {item} > {quoted(self.literal([*steps, 1, *inner]))} ORDER BY 1"
                ),
                Query(f"SELECT CAST({item} AS VARCHAR) AS k, count(*), sum(id) FROM {exploded} GROUP BY k ORDER BY k"),
                Query(f"SELECT CAST({element} AS VARCHAR) AS k, count(*), sum(id) FROM {{t}} GROUP BY k ORDER BY k"),
                Query(
                    f"SELECT id, count(*) FROM {{t}}, LATERAL variant_explode({array}) AS e GROUP BY id ORDER BY id",
                    [[row, count] for row, count in enumerate(counts) if count],
                ),
            ]
        )

    def some(self, count: int) -> Iterator[Query]:
        makers = [self.paths, self.casts, self.strict_cast, self.groups, self.extremes]
        for make in self.rng.choices([*makers, *[self.filter] * 3, *[self.elements] * 2], k=count):
            query = make()
            query.sql = query.sql.replace("{t}", self.table())
            yield query
