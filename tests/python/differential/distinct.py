"""DISTINCT aggregates that share arguments and conditions, in every form that a condition can be written in."""

from collections.abc import Iterator
from itertools import count, islice

from differential.expressions import Expressions

Call = tuple[str, str]  # Its text and its kind.

# Around the widths at which a mask grows.
CONDITION_COUNTS = [1, 2, 3, 7, 8, 9, 16, 17, 32, 33, 63, 64, 65, 128, 129, 300]

# Dense integers, sparse ones, and strings with few values.
FAVOURED_ARGUMENTS = ["id", "i8", "i16", "i32", "k64", "w32", "w64", "u64", "word"]

# By the kind of the argument: templates, in which `?` is that argument, and the kinds of their results.
ANY_CALLS = [("count(DISTINCT ?)", "int")] * 4 + [("{min;max}(DISTINCT ?)", "T"), ("count(?)", "int")]
SUMS = [("sum(DISTINCT ?)", "T"), ("sum(DISTINCT ?)", "T"), ("avg(DISTINCT ?)", "inexact")]
LIST = "list(DISTINCT ? ORDER BY ?{; DESC; NULLS FIRST})"
CALLS = {
    "int": [
        *SUMS,
        ("median(DISTINCT ?)", "real"),
        ("bit_xor(DISTINCT ?)", "int"),
        ("var_pop(DISTINCT ?)", "inexact"),
        (LIST, "inexact"),
        ("len(list(DISTINCT ?))", "int"),
    ],
    "wide": [*SUMS, ("quantile_disc(DISTINCT ?, 0.5)", "T")],
    "real": SUMS,
    "decimal": SUMS,
    "text": [("string_agg(DISTINCT ?, '|' ORDER BY ?{; DESC})", "text"), (LIST, "texts")],
    "date": [(LIST, "inexact")],
}

# `?` is the argument, `!` the condition, `~` some other condition and `&` another value.
GUARDS = [
    "CASE WHEN ! THEN ? END",
    "CASE WHEN ! THEN ? END",
    "CASE WHEN ! THEN ? ELSE NULL END",
    "CASE WHEN ! THEN ? WHEN ~ THEN ? END",
    "CASE WHEN ~ THEN NULL WHEN ! THEN ? END",
    "CASE WHEN ! THEN NULL ELSE ? END",
    "CASE WHEN ! THEN CASE WHEN ~ THEN ? END END",
    "CASE WHEN ~ THEN if(!, ?, NULL) ELSE if(!, NULL, ?) END",
    "CASE WHEN ! THEN ? ELSE & END",
    "CASE WHEN ! THEN ? WHEN ~ THEN & END",
    "if(!, ?, NULL)",
    "if(!, NULL, ?)",
]
PLAIN_GUARDS = ["CASE WHEN ! THEN ? END", "if(!, ?, NULL)"]


def substitute(template: str, values: dict[str, str]) -> str:
    return "".join(values.get(character, character) for character in template)


class DistinctCalls:
    """Makes the calls of one SELECT."""

    def __init__(self, over: Expressions) -> None:
        self.over = over
        self.rng = over.rng
        self.terms = [over.make("bool", self.rng.choice([1, 1, 2])) for _ in range(self.rng.randint(1, 4))]

    def argument(self) -> Call:
        favoured = [name for name in FAVOURED_ARGUMENTS if name in self.over.columns]
        if favoured and self.rng.random() < 0.6:
            name = self.rng.choice(favoured)
            return name, self.over.columns[name]
        kind = self.over.any_kind()
        return self.over.make(kind, self.rng.choice([0, 0, 1])), kind

    def conditions(self) -> Iterator[str]:
        """All different. Most compare one value with a run of constants, and many share a term."""
        rng = self.rng
        number, text = self.over.column("int"), self.over.column("text")
        ladders = [
            f"{number} = ?",
            f"{number} {rng.choice(['<', '<=', '>', '>=', '<>'])} ?",
            f"? = {self.over.column('int')} % 70",
            f"{number} BETWEEN ? AND ? + 3",
            f"{number} IN (?, 2 * ?, {rng.choice(['1', 'NULL'])})",
            f"{text} {rng.choice(['=', '<', '>='])} '?'",
            f"length({text}) = ?",
        ]
        ladders = rng.sample(ladders, rng.choice([1, 1, 2, 4]))
        forms = rng.choice([["!"], ["~ AND !"], ["!", "~ AND !", "! AND ~", "! OR ~", "NOT (! AND ~)"]])
        for constant in count(rng.choice([-7, 0, 1])):
            step = rng.choice(ladders).replace("?", str(constant))
            yield "(" + substitute(rng.choice(forms), {"!": step, "~": rng.choice(self.terms)}) + ")"

    def call(self, argument: Call, condition: str | None, is_plain: bool) -> Call:
        """A plain call's condition takes exactly one bit of its argument's table."""
        rng, (value, kind) = self.rng, argument
        template, result = rng.choice(ANY_CALLS[:1] if is_plain else ANY_CALLS + CALLS.get(kind, []))
        filters = []
        if condition and rng.random() < 0.35:
            filters.append(condition)
        elif condition:
            parts = {"?": value, "!": condition, "~": rng.choice(self.terms), "&": self.over.make(kind, 0)}
            value = substitute(rng.choice(PLAIN_GUARDS if is_plain else GUARDS), parts)
            filters += [rng.choice(self.terms)] * (not is_plain and rng.random() < 0.2)
        call = self.over.fill(template, kind, 0).replace("?", value)
        if filters and call.startswith("len("):
            call = f"{call[:-1]} FILTER (WHERE {filters[0]}))"
        elif filters:
            call += f" FILTER (WHERE {filters[0]})"
        return call, kind if result == "T" else result

    def guarded_cast(self) -> Call:
        """It fails on some of the rows that its condition turns away."""
        number = self.over.column("int")
        text = f"concat({number}, if({number} % 2 = 0, '', 'x'))"
        parts = {"?": f"CAST({text} AS BIGINT)", "!": f"{number} % 2 = 0"}
        return (
            f"{self.rng.choice(['count', 'sum'])}(DISTINCT {substitute(self.rng.choice(PLAIN_GUARDS), parts)})",
            "int",
        )

    def some(self) -> list[Call]:
        rng = self.rng
        arguments = [self.argument() for _ in range(rng.choice([1, 1, 2, 3, 6]))]
        conditions = [*self.terms, *islice(self.conditions(), 5), None, None]
        calls = [self.call(rng.choice(arguments), rng.choice(conditions), False) for _ in range(rng.randint(1, 8))]
        return calls + [self.guarded_cast()] * (rng.random() < 0.15)

    def many(self, condition_count: int) -> list[Call]:
        """On one argument, and perhaps a few calls on others."""
        argument = self.argument()
        calls = [self.call(argument, c, True) for c in islice(self.conditions(), condition_count)]
        calls += [self.call(argument, None, False)] * (self.rng.random() < 0.4)
        return calls + (self.some() if self.rng.random() < 0.3 else [])
