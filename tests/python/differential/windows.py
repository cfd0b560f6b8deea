"""Random window calls.

A call that counts rows, or picks one, has one right answer only under an order without ties. Others treat peers alike.
"""

from dataclasses import dataclass
from random import Random

from differential.expressions import Expressions
from differential.queries import DIRECTIONS, Relation, from_where, group_keys, select_list

# What may be added to a key of each kind in a RANGE.
DISTANCES = {
    "int": "{0;1;2;10;300;1.5}",
    "real": "{0;1;2.5;20}",
    "wild": "{0;1;1e9}",
    "decimal": "{0;0.5;3}",
    "date": "{1;7;INTERVAL 3 DAY;INTERVAL 1 MONTH}",
    "timestamp": "INTERVAL {0 SECOND;30 HOUR;9 DAY;1 MONTH}",
}
STEPS = "{0;1;1;2;3;7;70;600;coalesce(abs(@int) % 5, 1);coalesce(abs(@int) % 200, 0)}"
EXCLUSIONS = "{;;;;; EXCLUDE NO OTHERS; EXCLUDE CURRENT ROW; EXCLUDE GROUP; EXCLUDE TIES}"
NULLS = "{;; IGNORE NULLS; IGNORE NULLS; RESPECT NULLS}"
OFFSETS = "{0;1;2;5;-1;(@int % 4)::BIGINT}"


@dataclass(frozen=True)
class Window:
    sql: str  # Without a frame.
    has_ties: bool
    range_kind: str | None  # Of its only order key, if that can have an offset.


def make_window(over: Expressions, unique: tuple[str, ...]) -> Window:
    rng = over.rng
    partition = [key for key, _ in group_keys(over)[: rng.choice([0, 1, 1, 2])]]
    order = group_keys(over)[: rng.choice([0, 1, 1, 2])]
    if rng.random() < 0.3 and (ranged := [item for item in over.columns.items() if item[1] in DISTANCES]):
        order = [rng.choice(ranged)]
    breaks_ties = bool(unique) and rng.random() < 0.55
    order += [(name, over.columns[name]) for name in unique] if breaks_ties else []
    clauses = [f"PARTITION BY {', '.join(partition)}"] if partition else []
    clauses += [f"ORDER BY {', '.join(key + rng.choice(DIRECTIONS) for key, _ in order)}"] if order else []
    range_kind = order[0][1] if len(order) == 1 and order[0][1] in DISTANCES else None
    return Window(" ".join(clauses), not breaks_ties, range_kind)


def make_frame(over: Expressions, window: Window) -> str:
    rng = over.rng
    if rng.random() < 0.25:
        return ""
    unit = rng.choice(["RANGE", "GROUPS"] + ["ROWS"] * (0 if window.has_ties else 4))
    offset = STEPS if unit != "RANGE" else DISTANCES.get(window.range_kind or "")
    edges = ["UNBOUNDED PRECEDING", f"{offset} PRECEDING", "CURRENT ROW", f"{offset} FOLLOWING", "UNBOUNDED FOLLOWING"]
    start = rng.choice([0, 1, 1, 1, 2, 3] if offset else [0, 2])
    end = rng.choice([i for i in range(max(start, 1), 5) if offset or i % 2 == 0])
    is_short = end == 2 and rng.random() < 0.3
    extent = edges[start] if is_short else f"BETWEEN {edges[start]} AND {edges[end]}"
    return over.fill(f" {unit} {extent}{EXCLUSIONS}", "int", 0)


def make_function(over: Expressions, window: Window) -> tuple[str, str, bool]:
    """A call without its OVER, its kind, and whether it has a frame."""
    rng, kind = over.rng, over.any_kind()
    choices = [("{rank;dense_rank}()", "int", False), ("{percent_rank;cume_dist}()", "inexact", False)]
    if not window.has_ties:
        choices += [
            ("{row_number();row_number();ntile({1;3;7;1000})}", "int", False),
            (f"{{lag;lead}}(@T{{;, {OFFSETS};, {OFFSETS}, {{#T;@T;NULL}}}}{NULLS})", kind, False),
            (f"{{first_value;last_value}}($T{NULLS})", kind, True),
            (f"nth_value(@T, {{1;2;3;40}}{NULLS})", kind, True),
        ]
    if rng.random() < 0.45:
        call, kind = over.aggregate()
        if not call.startswith("("):
            return call, kind, True
    template, kind, has_frame = rng.choice(choices)
    return over.fill(template, kind, 1), kind, has_frame


def windowed(rng: Random, source: Relation, prefix: str) -> Relation:
    over = Expressions(rng, source.kinds)
    windows = [make_window(over, source.unique) for _ in range(rng.choice([1, 1, 2, 3]))]
    is_named = rng.random() < 0.3
    calls = []
    for _ in range(rng.randint(1, 4)):
        number = rng.randrange(len(windows))
        function, kind, has_frame = make_function(over, windows[number])
        frame = make_frame(over, windows[number]) if has_frame else ""
        name = f"{prefix}w{number}"
        definition = f"({windows[number].sql}{frame})" if not is_named else f"({name}{frame})" if frame else name
        calls.append((f"{function} OVER {definition}", kind))
    qualify = ""
    if rng.random() < 0.3:
        window = rng.choice(windows)
        ranking = f"{rng.choice(['rank', 'dense_rank'] + ['row_number'] * (0 if window.has_ties else 3))}()"
        qualify = (
            f" QUALIFY {ranking} OVER ({window.sql}) {rng.choice(['= 1', '= 2', '<= 3', '< 20', 'IN (1, 4)', '> 1'])}"
        )
        calls = rng.choice([calls, [], [(f"{ranking} OVER ({window.sql})", "int")]])
    elif rng.random() < 0.15 and calls[0][1] != "inexact":
        qualify = f" QUALIFY {calls[0][0]} {over.fill('{IS NOT NULL;> #T;<> @T}', calls[0][1], 0)}"
    passed = [*source.unique, *rng.sample(list(source.kinds), min(len(source.kinds), 2))]
    items, kinds = select_list([(name, source.kinds[name]) for name in passed] + calls, prefix)
    named = ", ".join(f"{prefix}w{number} AS ({window.sql})" for number, window in enumerate(windows))
    sql = f"SELECT {items} {from_where(rng, source)}{f' WINDOW {named}' if is_named else ''}{qualify}"
    return Relation(sql, kinds, False, unique=tuple(kinds)[: len(source.unique)])


def windowed_groups(rng: Random, source: Relation, prefix: str) -> Relation:
    """Windows over the aggregates of the same SELECT."""
    over = Expressions(rng, source.kinds)
    keys = dict(rng.sample([item for item in source.kinds.items() if item[1] != "inexact"] or [("true", "bool")], 1))
    columns = keys | dict(over.aggregate() for _ in range(2)) | {"count(*)": "int"}
    above = Expressions(rng, columns)
    window = make_window(above, tuple(keys))
    function, kind, has_frame = make_function(above, window)
    call = f"{function} OVER ({window.sql}{make_frame(above, window) if has_frame else ''})"
    items, kinds = select_list([*columns.items(), (call, kind)], prefix)
    sql = f"SELECT {items} {from_where(rng, source)} GROUP BY {', '.join(keys)}"
    return Relation(sql, kinds, False, unique=(f"{prefix}0",))
