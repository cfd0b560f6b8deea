"""Random expressions, grown from templates.

In a template, `$kind` is an expression of that kind, `@kind` a column if there is one, `#kind` a literal, `^` the last
of these again, and `{a;b}` one of the choices. `T` is one kind throughout the template: the result's in SAME_KIND, and
any kind elsewhere.
"""

import re
from collections.abc import Mapping
from random import Random

from differential.tables import WORDS

LITERALS: dict[str, list[str]] = {
    "int": ["0", "1", "2", "3", "(-1)", "(-4)", "7", "10", "100", "1000"],
    "wide": ["0", "1", "127", "255", "(-128)", "65535", "2147483647", "4294967295", "9223372036854775807"],
    "real": ["0e0", "5e-1", "(-2.25e0)", "1e1", "37.125::DOUBLE"],
    "wild": ["0e0", "'nan'::DOUBLE", "'inf'::DOUBLE", "'-inf'::DOUBLE", "1e300", "(-1e0)"],
    "decimal": ["0.0", "0.5", "1.25", "(-3.125)", "99.99", "250.0"],
    "bool": ["true", "false"],
    "text": ["'" + word.replace("'", "''") + "'" for word in WORDS],
    "blob": ["''::BLOB", "'a'::BLOB", r"'\x80\x01'::BLOB"],
    "uuid": ["'80000000-0000-0000-0000-000000000000'::UUID", "'3fffffff-0000-4000-8000-00000000abcd'::UUID"],
    "date": ["DATE '2024-02-29'", "DATE '2024-01-01'", "DATE '1969-12-31'"],
    "time": ["TIME '00:00:00'", "TIME '12:30:00.5'"],
    "timestamp": ["TIMESTAMP '2024-01-31 12:00:00'", "TIMESTAMP '2024-03-01'", "TIMESTAMP '1969-12-31 23:59:59.5'"],
    "instant": ["TIMESTAMPTZ '2024-02-01 00:00:00+02'", "TIMESTAMPTZ '1970-01-01 00:00:00+00'"],
    "nanos": ["'2001-09-09 01:46:40.123456789'::TIMESTAMP_NS"],
    "ints": ["[1]", "[0, 2]", "[3, NULL]", "[]::INTEGER[]"],
    "texts": ["['a']", "['ab', NULL, '']", "[]::VARCHAR[]"],
    "point": ["{'n': 1, 's': 'a'}", "{'n': 3, 's': NULL::VARCHAR}"],
    "points": ["[{'n': 2, 's': 'ab'}]"],
    "box": ["{'corner': {'n': 0, 's': ''}, 'sizes': [1, 2]}"],
    "map": ["MAP {'a': 1, 'ab': 2}"],
}
KINDS = list(LITERALS)
COMMON_KINDS = ["int", "int", "int", "text", "text", "text", "bool", "real", "decimal", "date", "timestamp", "wide"]

COMPARE = "{=;=;<>;<;<=;>;>=;IS DISTINCT FROM;IS NOT DISTINCT FROM}"
DATE_PART = "{year;quarter;month;week;day;dow;isodow;doy;isoyear;decade;century}"
TIME_PART = "{hour;minute;second;millisecond;microsecond}"
UNIT = "{year;quarter;month;week;day;hour;minute;second}"

SAME_KIND = [
    "CASE WHEN $bool THEN $T {;ELSE $T} END",
    "CASE WHEN $bool THEN $T WHEN $bool THEN {$T;NULL} ELSE $T END",
    "CASE $int WHEN #int THEN $T WHEN $int THEN $T END",
    "if($bool, $T, {$T;NULL})",
    "coalesce($T, {;$T, }$T)",
    "nullif($T, $T)",
    "([$T, $T])[{1;2;3;-1}]",
    "(struct_pack(a := $T, b := $int)).a",
]

TEMPLATES: dict[str, list[str]] = {
    "bool": [
        f"($T {COMPARE} $T)",
        f"(@T {COMPARE} #T)",
        f"(@T {COMPARE} #T)",
        f"(#T {COMPARE} @T)",
        f"({{$int;$wide}} {COMPARE} {{$int;$wide;$decimal;$real}})",
        f"($date {COMPARE} {{$timestamp;'2024-01-15'}})",
        f"(@timestamp {COMPARE} {{#date;'2024-02-10 08:00:00'}})",
        "($T IS {;NOT }NULL)",
        "($bool IS {;NOT }{TRUE;FALSE})",
        "($bool {AND;OR} $bool)",
        "($bool AND $bool AND $bool)",
        "($bool OR $bool OR $bool)",
        "(NOT $bool)",
        "($T {;NOT }BETWEEN $T AND $T)",
        "(@T {;NOT }BETWEEN #T AND #T)",
        "(@T {;NOT }IN (#T, #T{;, #T, #T, #T;, NULL}))",
        "($T {;NOT }IN ($T, $T))",
        "($text {;NOT }{LIKE;ILIKE} '{a%;%a;%b%;_;a_%;%;%é%;a long%1;%1_;;%a%b%;A%}')",
        "($text LIKE '{b!%%;!_%}' ESCAPE '!')",
        "{contains;starts_with;ends_with}($text, $text)",
        "list_contains({$ints, $int;$texts, $text})",
        "{isnan;isfinite;isinf}($wild)",
    ],
    "int": [
        "($int {+;-;*} $int)",
        "($int {//;%} {2;3;7;(-5);nullif($int, 0)})",
        "($wide % {2;10;100})::INTEGER",
        "($int {&;|} $int)",
        "{-;~;abs;sign}($int)",
        "{least;greatest}($int, $int)",
        "CAST({$int;$bool;$decimal;$real} AS {INTEGER;BIGINT;HUGEINT})",
        "TRY_CAST({$int;$wide;$text;$wild} AS {TINYINT;SMALLINT})::INTEGER",
        "{length;strlen;ascii}($text)",
        "strpos($text, $text)",
        "len({$ints;$texts;$points})",
        "($ints)[{1;2;-1;($int)::BIGINT}]",
        "($point).n",
        "($map)[{'a';'ab';$text}]",
        # DuckDB makes these DOUBLE when the argument is a constant NULL.
        f"extract({DATE_PART} FROM {{$date;$timestamp;$instant}})::BIGINT",
        f"date_part('{TIME_PART}', {{$timestamp;$time}})::BIGINT",
        "($date - $date)",
        "date_diff('{year;month;day;hour}', $timestamp, $timestamp)",
    ],
    "wide": ["TRY_CAST({$wide;$wild;$int} AS {INTEGER;BIGINT;UTINYINT;UINTEGER;UBIGINT})", "epoch_ms($timestamp)"],
    "real": [
        "($real {+;-} {$real;$int})",
        "($real * {2;0.5;(-1)})",
        "($int / {2;8;(-4)})",
        "{-;abs;floor;ceil;round;trunc}($real)",
        "{least;greatest}($real, $real)",
        "CAST({$int;$real} AS DOUBLE)",
    ],
    "wild": [
        "($wild {+;-;*} $wild)",
        "({$real;$int;$wild} / nullif({$real;$int}, 0))",
        "{-;abs}($wild)",
        "sqrt(abs($real))",
        "CAST($wide AS DOUBLE)",
    ],
    "decimal": [
        "($decimal {+;-} {$decimal;$int})",
        "(@decimal * {#decimal;#int})",
        "{-;abs;floor;ceil}($decimal)",
        "round($decimal, {0;1;2})",
        "TRY_CAST({$decimal;$int;$real} AS DECIMAL({4,1;9,3;18,3;25,5}))",
    ],
    "text": [
        "($text || {$text;$int})",
        "concat($text, {$text;$int;$date})",
        "concat_ws('-', $text, $text)",
        "{upper;lower;trim;ltrim;rtrim;reverse}($text)",
        "trim({BOTH;LEADING;TRAILING} 'a1' FROM $text)",
        "substring($text, {1;2;0;-2;5}{;, 0;, 1;, 3})",
        "{left;right}($text, {0;1;3;-1})",
        "replace($text, #text, #text)",
        "split_part($text, {' ';'a';','}, {1;2;-1})",
        "{lpad;rpad}($text, {0;4;15}, {'*';'é-'})",
        "{least;greatest}($text, $text)",
        "CAST({$int;$wide;$decimal;$bool;$date;$time;$timestamp;$instant;$nanos;$uuid;$blob} AS VARCHAR)",
        "CAST({$ints;$texts;$point;$points;$map} AS VARCHAR)",
        "($texts)[{1;2;-1}]",
        "($point)['s']",
    ],
    "date": [
        "($date {+;-} ($int % 400)::INTEGER)",
        "CAST({$timestamp;$instant} AS DATE)",
        "last_day($date)",
    ],
    "time": ["CAST($timestamp AS TIME)"],
    "timestamp": [
        f"date_trunc('{UNIT}', {{$timestamp;$date}})",
        f"({{$timestamp;$date}} {{+;-}} INTERVAL ({{1;13;$int % 50}}) {UNIT})",
        "CAST({$date;$instant} AS TIMESTAMP)",
    ],
    "instant": ["CAST($timestamp AS TIMESTAMPTZ)", f"date_trunc('{UNIT}', $instant)"],
    "ints": ["[($int % 9)::INTEGER, #int]", "($ints)[{1;2;-2;}:{2;-1;}]", "($box).sizes"],
    "texts": ["[$text, $text]", "($texts)[{1;2}:{1;3;}]", "string_split($text, ' ')", "map_keys($map)"],
    "point": ["struct_pack(n := ($int % 5)::INTEGER, s := $text)", "($points)[{1;2;-1}]", "($box).corner"],
    "points": ["[$point, $point]"],
}

# By the kind of the result. An `inexact` one may differ in its last digits, so nothing is built on it.
AGGREGATES: dict[str, list[str]] = {
    "int": [
        "count(*)",
        "count({;DISTINCT }$T)",
        "count(DISTINCT @T)",
        "sum({;;DISTINCT }$int)",
        "{bit_and;bit_or;bit_xor}($int)",
    ],
    "wide": ["sum({;DISTINCT }$wide)"],
    "real": ["sum({;DISTINCT }$real)", "median({;;DISTINCT }@int)", "quantile_cont(@int, {0.25;0.5;1.0})"],
    "decimal": ["sum({;DISTINCT }$decimal)"],
    "bool": ["{bool_and;bool_or}($bool)", "(any_value($T) FILTER ($bool) IS NULL)"],
    "text": ["string_agg({;DISTINCT }@text::VARCHAR, '|' ORDER BY ^::VARCHAR{; DESC})"],
    "texts": ["list({;DISTINCT }@text::VARCHAR ORDER BY ^::VARCHAR{; DESC; NULLS FIRST})"],
    "inexact": [
        "avg({;;DISTINCT }{$int;$wide;$real;$decimal})",
        "avg({;;DISTINCT }{$int;$wide;$real;$decimal})",
        "{stddev_samp;stddev_pop;var_samp;var_pop}({@int;@real})",
    ],
}
SAME_KIND_AGGREGATES = [
    "{min;max}($T)",
    "{min;max}($T)",
    "{min;max}({;DISTINCT }@T)",
    "{arg_min;arg_max}(@T, ^)",
    "quantile_disc(@T, {0.0;0.3;0.5;1.0})",
]


class Expressions:
    """Makes expressions over some columns, given as SQL text with their kinds."""

    def __init__(self, rng: Random, columns: Mapping[str, str]) -> None:
        self.rng = rng
        self.columns = columns

    def any_kind(self) -> str:
        present = [kind for kind in self.columns.values() if kind in KINDS]
        return self.rng.choice(self.rng.choice([COMMON_KINDS, present or KINDS]))

    def literal(self, kind: str) -> str:
        return self.rng.choice(LITERALS[kind])

    def column(self, kind: str) -> str:
        names = [name for name, its_kind in self.columns.items() if its_kind == kind]
        return self.rng.choice(names) if names else self.literal(kind)

    def make(self, kind: str, depth: int) -> str:
        if depth <= 0 or self.rng.random() < 0.2:
            return self.literal(kind) if self.rng.random() < 0.15 else self.column(kind)
        if kind not in TEMPLATES or self.rng.random() < 0.2:
            return self.fill(self.rng.choice(SAME_KIND), kind, depth - 1)
        return self.fill(self.rng.choice(TEMPLATES[kind]), self.any_kind(), depth - 1)

    def aggregate(self) -> tuple[str, str]:
        """A call and its kind."""
        depth = self.rng.choice([0, 0, 1, 2])
        if self.rng.random() < 0.3:
            kind = self.any_kind()
            call = self.fill(self.rng.choice(SAME_KIND_AGGREGATES), kind, depth)
        else:
            kind = self.rng.choice(["int", "int", *AGGREGATES])
            call = self.fill(self.rng.choice(AGGREGATES[kind]), self.any_kind(), depth)
        if "FILTER" not in call and self.rng.random() < 0.25:
            call += f" FILTER (WHERE {self.make('bool', 2)})"
        return call, kind

    def fill(self, template: str, kind_of_t: str, depth: int) -> str:
        last = ""

        def expand(match: re.Match[str]) -> str:
            nonlocal last
            kind = kind_of_t if match[2] == "T" else match[2]
            if match[1] == "$":
                last = self.make(kind, depth)
            elif match[1]:
                last = self.column(kind) if match[1] == "@" else self.literal(kind)
            return last

        while "{" in template:
            template = re.sub(r"\{([^{}]*)\}", lambda match: self.rng.choice(match[1].split(";")), template)
        return re.sub(r"([$@#])(\w+)|\^", expand, template)
