"""The statistical, ordered and holistic aggregates against DuckDB, over groups of every size."""

import decimal
import os
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import MODES, assert_same, duck

ROWS = 3000
NUMBERS = ["small", "big", "real", "price", "wide"]
ANY_TYPE = [*NUMBERS, "word", "url", "day", "moment", "flag", "items", "pair"]
PAIRED = "covar_pop covar_samp regr_count regr_avgx regr_avgy regr_sxx regr_syy regr_sxy regr_slope regr_intercept"

# `id` is unique, so every order is total.
CALLS = {
    "moments": [
        *[f"{f}({x})" for f in ("stddev", "stddev_pop", "variance", "var_pop", "sem") for x in NUMBERS],
        *[f"round({f}(real), 7) + 0" for f in ("skewness", "kurtosis", "kurtosis_pop")],
        *[f"{f}(real, id)" for f in [*PAIRED.split(), "corr", "regr_r2"]],
    ],
    "folds": [
        *["product(1 + real / 1000)", "geomean(id + 1)", "fsum(real)", "favg(real)", "weighted_avg(real, id + 1)"],
        *[f"{f}({x})" for f in ("bit_and", "bit_or", "bit_xor") for x in ("small", "big")],
    ],
    "quantiles": [
        *[f"{f}({x})" for f in ("median", "mad") for x in ("small", "real", "price")],
        *[f"median({x})" for x in ("big", "wide", "word", "day", "items")],
        *[f"quantile_disc({x}, [0, 0.1, 0.5, 0.77, 1])" for x in ANY_TYPE],
        *[f"quantile_cont({x}, [0.75, 0.25, 1])" for x in ("small", "real", "price", "day")],
        *["mad(day)", "quantile(real, -0.2)", "median(DISTINCT small)", "median(real) FILTER (WHERE flag)"],
        *[f"percentile_{f}(0.3) WITHIN GROUP (ORDER BY real {way})" for f in ("cont", "disc") for way in ("", "DESC")],
    ],
    "picks": [
        *[f"{f}({x}, (id * 7919) % 10007)" for f in ("arg_min", "arg_max", "arg_max_null") for x in ANY_TYPE],
        *[f"{f}({x}, {x})" for f in ("min_by", "max_by") for x in ANY_TYPE],
        *[f"{f}(id ORDER BY {x} DESC NULLS FIRST, id)" for f in ("first", "last") for x in ANY_TYPE],
        *[f"any_value({x} ORDER BY id DESC)" for x in ANY_TYPE],
        *[f"{f}({x}, 3)" for f in ("min", "max") for x in ("small", "real", "url")],
        "arg_max(word, id, 4)",
    ],
    "collections": [
        *[f"list({x} ORDER BY {x})" for x in ANY_TYPE],
        *[f"list(id ORDER BY {x} DESC, word NULLS FIRST, id DESC)" for x in ANY_TYPE],
        *["list_sort(list(url))", "list(DISTINCT small ORDER BY small DESC)", "length(string_agg(url, '--'))"],
        *["string_agg(word, '' ORDER BY id)", "string_agg(DISTINCT word ORDER BY word)", "sum(small ORDER BY word)"],
    ],
    "frequencies": [
        *[f"map_entries(histogram({x}))" for x in ("small", "real", "word", "url", "day", "wide")],
        *[f"entropy({x})" for x in ("small", "word", "items")],
        *[f"map_extract_value(histogram({x}), mode({x}))" for x in ("small", "word", "price", "wide")],
    ],
}


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    rng = random.Random(os.environ.get("TALLY_TEST_SEED", ""))

    def column(draw, kind):
        return pa.array([None if rng.random() < 0.1 else draw() for _ in range(ROWS)], kind)

    def word():
        return "".join(rng.choices("abé", k=rng.randrange(9)))

    columns = {
        "id": rng.sample(range(ROWS), ROWS),
        "few": column(lambda: int(rng.expovariate(0.5)), pa.int32()),
        "many": column(lambda: rng.randrange(ROWS // 10), pa.int32()),
        "small": column(lambda: rng.randint(-5, 20), pa.int8()),
        "big": column(lambda: rng.choice([-(2**63), 2**63 - 1, rng.getrandbits(62)]), pa.int64()),
        "real": column(lambda: rng.gauss(3, 10), pa.float64()),
        "price": column(lambda: decimal.Decimal(rng.randint(-999, 999)) / 100, pa.decimal128(9, 2)),
        "wide": column(lambda: decimal.Decimal(rng.randint(-99, 99) * 2**58), pa.decimal128(30, 0)),
        "word": column(word, pa.string()),
        "url": column(lambda: "https://example.com/" + word() * rng.choice([1, 40]), pa.string()),
        "day": column(lambda: rng.randrange(20000), pa.date32()),
        "moment": column(lambda: rng.getrandbits(50), pa.timestamp("us")),
        "flag": column(lambda: rng.random() < 0.5, pa.bool_()),
        "items": column(lambda: rng.choices([1, 2, None], k=rng.randrange(4)), pa.list_(pa.int32())),
        "pair": column(lambda: {"n": rng.randrange(3), "w": word()}, pa.struct({"n": pa.int32(), "w": pa.string()})),
    }
    path = tmp_path_factory.mktemp("aggregates") / "t.parquet"
    pq.write_table(pa.table(columns), path, row_group_size=500)
    return f"'{path}'"


@pytest.mark.parametrize("family", CALLS)
@pytest.mark.parametrize("key", ["few", "many", None])
@pytest.mark.parametrize("mode", ["default", "small_batches"])
def test_values(tally, table, family, key, mode):
    calls = ", ".join(CALLS[family])
    sql = f"SELECT {key}, {calls} FROM {table} GROUP BY 1 ORDER BY 1" if key else f"SELECT {calls} FROM {table}"
    assert_same(tally, sql, ordered=True, **MODES[mode])


@pytest.mark.parametrize("family", CALLS)
def test_types_and_no_rows(tally, table, family):
    assert_same(tally, f"SELECT {', '.join(CALLS[family])} FROM {table} WHERE id < 0")
    plain = [call for call in CALLS[family] if "histogram" not in call]
    sql = f"SELECT {', '.join(f'typeof({call})' for call in plain)} FROM {table}"
    assert tally.rows(sql) == [list(row) for row in duck().execute(sql).fetchall()]


@pytest.mark.parametrize("value", ["n", "-n", "n % 3", "7", "(n * 7919) % 100003", "least(n, 200000 - n)"])
def test_one_large_group(tally, value):
    calls = "median(x), quantile_disc(x, [0.999, 0, 0.001, 0.5, 1]), mad(x), md5(string_agg(n, '' ORDER BY x, n DESC))"
    assert_same(tally, f"SELECT {calls} FROM (SELECT n, {value} AS x FROM range(200000) r(n))")
