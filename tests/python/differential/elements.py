"""Expressions over the elements of arrays, each beside what it means in DuckDB's list functions.

In a template, `?` is the element; the rest is as in expressions.py.
"""

import itertools
from collections.abc import Mapping
from random import Random

from differential.array_tables import ELEMENT_KINDS
from differential.expressions import Expressions
from differential.spelling import either

Typed = tuple[str, str]  # An expression and its kind.

# By the kind of the element: values made from it without a comparison, and their kinds.
COMPUTED = {
    "int": [("(? {+;-;*} $int)", "int"), ("(? % 3)", "int"), ("(?::VARCHAR)", "text"), ("coalesce(?, #int)", "int")],
    "real": [("(? + $real)", "real"), ("floor(?)", "real")],
    "text": [("{upper;lower}(?)", "text"), ("length(?)", "int"), ("concat(?, $text)", "text")],
    "date": [("year(?)::BIGINT", "int")],
    "point": [("(?).n", "int"), ("(?).s", "text")],
    "ints": [("len(?)", "int"), ("(?)[1]", "int")],
}

# The positive form, and the negative one if it has one.
COMPARISONS = [
    ("? = #T", "? <> #T"),
    ("? = $T", "? != $T"),
    ("#T = ?", "#T != ?"),
    ("? {<;<=;>;>=} #T", None),
    ("$T {<;<=;>;>=} ?", None),
    ("? BETWEEN #T AND $T", None),
    ("? IN (#T, #T)", "? NOT IN (#T, #T)"),
    ("? IN (#T, $T, NULL)", "? NOT IN (#T, $T, NULL)"),
]
CONDITIONS = [
    "(NOT @bool)",
    "(@bool {AND;OR} {;NOT }@bool)",
    "(@bool {AND;OR} $bool)",
    "(@bool IS {;NOT }{NULL;TRUE;FALSE})",
    "CASE WHEN @bool THEN @bool ELSE $bool END",
    "$bool",
]
PATTERNS = ["a%", "%a", "%b%", "_", "%", "%é%", "a long%1", ""]

# Tally's spelling; and DuckDB's, over `?`, the list of all that a group is fed; and the kind of the result.
ANY_CALLS = [
    ("count(?)", "list_count(?)", "int"),
    ("count(DISTINCT ?)", "len(list_distinct(?))", "int"),
    ("min(?)", "list_min(?)", "T"),
    ("max(?)", "list_max(?)", "T"),
    ("list(? ORDER BY ?)", "CASE WHEN len(?) > 0 THEN list_sort(?) END", "inexact"),
]
NUMBER_CALLS = [
    ("sum(?)", "list_sum(?)", "T"),
    ("sum(DISTINCT ?)", "list_sum(list_distinct(?))", "T"),
    ("avg(?)", "list_avg(?)", "inexact"),
]
CALLS = {
    "int": [*NUMBER_CALLS, ("median(?)", "list_median(?)", "real")],
    "wide": NUMBER_CALLS,
    "real": NUMBER_CALLS,
    "decimal": NUMBER_CALLS,
    "text": [("string_agg(?, '|' ORDER BY ? DESC)", "list_aggr(list_reverse_sort(?), 'string_agg', '|')", "text")],
}

# The same, where Tally's `?` is the array.
ANY_MV_CALLS = [
    ("countMV(?)", "list_count(?)", "int"),
    ("distinctCountMV(?)", "len(list_distinct(?))", "int"),
    ("minMV(?)", "list_min(?)", "T"),
    ("maxMV(?)", "list_max(?)", "T"),
]
NUMBER_MV_CALLS = [
    ("sumMV(?)", "list_sum(?)", "T"),
    ("avgMV(?)", "list_avg(?)", "inexact"),
    ("distinctSumMV(?)", "list_sum(list_distinct(?))", "T"),
    ("distinctAvgMV(?)", "list_avg(list_distinct(?))", "inexact"),
]
MV_CALLS = {
    "int": [
        *NUMBER_MV_CALLS,
        ("minMaxRangeMV(?)", "(list_max(?)::HUGEINT - list_min(?))", "int"),
        ("percentileMV(?, 25)", "list_aggr(?, 'quantile_cont', 0.25)", "inexact"),
    ],
    "wide": NUMBER_MV_CALLS,
    "real": [*NUMBER_MV_CALLS, ("minMaxRangeMV(?)", "(list_max(?) - list_min(?))", "real")],
    "decimal": NUMBER_MV_CALLS,
}


class Elements:
    """Makes uses of the arrays among some columns."""

    def __init__(self, rng: Random, columns: Mapping[str, str]) -> None:
        self.rng = rng
        self.plain = Expressions(rng, columns)
        self.numbers = itertools.count()
        # A few, so that a query's keys, conditions and arguments often share one.
        self.arrays = [self.new_array() for _ in range(rng.choice([1, 2, 2, 4]))]

    def new_array(self) -> Typed:
        """With the kind of its elements."""
        rng, plain = self.rng, self.plain
        columns = [(name, ELEMENT_KINDS[kind]) for name, kind in plain.columns.items() if kind in ELEMENT_KINDS]
        if not columns or rng.random() < 0.15:
            kind = rng.choice(["ints", "texts", "points"])
            return plain.make(kind, 1), ELEMENT_KINDS[kind]
        array, kind = rng.choice(columns + [column for column in columns if column[1] in ("int", "text")])
        if rng.random() < 0.8:
            return array, kind
        a, b = plain.literal(kind), plain.literal(kind)
        forms = [
            f"CASE WHEN {plain.make('bool', 1)} THEN {array} END",
            f"{array}[2:]",
            f"list_concat({array}, {array})",
            f"list_filter({array}, lambda v: v >= {a})",
        ]
        if kind in ("int", "text"):
            condition = f"v > {a}".replace("'", "''")
            forms += [
                either(f"valueIn({array}, {a}, {b})", f"list_filter({array}, lambda v: v IN ({a}, {b}))"),
                either(f"filterMv({array}, '{condition}')", f"list_filter({array}, lambda v: v > {a})"),
                f"list_transform({array}, lambda v: nullif(v, {a}))",
            ]
        if kind == "int":
            forms.append(f"{array}::BIGINT[]")
        return rng.choice(forms), kind

    def array(self) -> Typed:
        return self.rng.choice(self.arrays)

    def operand(self, array: Typed, parameter: str) -> Typed:
        """The element, or a value made from it. DuckDB has it as a lambda's parameter."""
        element, kind = either(f"ARRAY_TO_MV({array[0]})", parameter), array[1]
        if kind not in COMPUTED or self.rng.random() < 0.7:
            return element, kind
        template, result = self.rng.choice(COMPUTED[kind])
        return self.plain.fill(template, kind, 0).replace("?", element), result

    def match(self) -> str:
        """True if any element that is not NULL meets the positive form, and NULL for a NULL array."""
        rng, array, x = self.rng, self.array(), f"x{next(self.numbers)}"
        if rng.random() < 0.1:
            return f"({either(f'ARRAY_TO_MV({array[0]})', array[0])} IS {rng.choice(['', 'NOT '])}NULL)"
        operand, kind = self.operand(array, x)
        positive, negative = rng.choice(COMPARISONS)
        if kind == "text" and rng.random() < 0.25:
            pattern = rng.choice(PATTERNS)
            positive, negative = f"? LIKE '{pattern}'", f"? NOT LIKE '{pattern}'"
        negates = negative is not None and rng.random() < 0.4
        seed = rng.random()  # Both forms get the same operands, being filled from equal generators.
        theirs, ours = (
            Expressions(Random(seed), self.plain.columns).fill(form, kind, 0).replace("?", operand)
            for form in (positive, negative if negative and negates else positive)
        )
        found = f"len(list_filter({array[0]}, lambda {x}: {x} IS NOT NULL AND {theirs}))"
        return f"({either(ours, found + (' = 0' if negates else ' > 0'))})"

    def with_matches(self) -> Expressions:
        """For where a comparison is about the row: it is a boolean like any other."""
        return Expressions(self.rng, {**self.plain.columns, **{self.match(): "bool" for _ in range(3)}})

    def condition(self) -> str:
        over = self.with_matches()
        return self.match() if self.rng.random() < 0.5 else over.fill(self.rng.choice(CONDITIONS), "int", 1)

    def call(self) -> Typed:
        """An aggregate that is fed all of each row's elements, and nothing by a NULL array."""
        rng, array, x = self.rng, self.array(), f"x{next(self.numbers)}"
        if rng.random() < 0.35:
            (argument, kind), values = array, array[0]
            ours, theirs, result = rng.choice(ANY_MV_CALLS + MV_CALLS.get(kind, []) * 2)
        else:
            argument, kind = self.operand(array, x)
            if rng.random() < 0.15:
                argument = f"CASE WHEN {self.match()} THEN {argument} END"
            values = f"list_transform({array[0]}, lambda {x}: {argument})"
            ours, theirs, result = rng.choice(ANY_CALLS + CALLS.get(kind, []) * 2)
        only = f" FILTER (WHERE {self.condition()})" if rng.random() < 0.25 else ""
        fed = f"coalesce(flatten(list({values}){only}), [])"
        return either(ours.replace("?", argument) + only, theirs.replace("?", fed)), kind if result == "T" else result
