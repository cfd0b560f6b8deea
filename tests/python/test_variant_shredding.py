"""Random documents, shredded at random: a query's answer depends neither on that nor on which leaves are read."""

import random
from decimal import Decimal

import pytest

from harness import TallyError, parse_row
from variant_queries import Queries
from variant_samples import write_sample

QUERIES_PER_SEED = 40
END = '{"end_of_query":1}\n'
WAYS = {
    "rebuilding": {"settings": {"variant_leaf_projection": False}},
    "by leaves": {},
    "by leaves, in small batches": {"threads": 3, "settings": {"batch_size": 3}},
}


def exact(value):
    """In which true is not 1, and the order of keys counts."""
    if isinstance(value, dict):
        return ("object", [(key, exact(item)) for key, item in value.items()])
    if isinstance(value, list):
        return [exact(item) for item in value]
    return ("boolean", value) if isinstance(value, bool) else value


def outputs(tally, queries, options):
    try:
        text = tally.output("".join(f"{query.sql}; SELECT 1 AS end_of_query;\n" for query in queries), **options)
    except (TallyError, AssertionError):
        for query in queries:
            try:
                tally.output(query.sql, **options)
            except TallyError as error:
                pytest.fail(f"{error}\n{query.sql}\n{options}")
        raise
    return text.split(END)[:-1]


@pytest.mark.parametrize("seed", [*range(12), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(12, 600))])
def test_random_shredding(tally, tmp_path, seed):
    rng = random.Random(seed)
    queries = list(Queries(rng, write_sample(rng, tmp_path)).some(QUERIES_PER_SEED))
    sound = [query for query in queries if not query.fails]
    baseline = None
    for way, options in WAYS.items():
        texts = outputs(tally, sound, options)
        baseline = baseline or texts
        for query, text, rebuilt in zip(sound, texts, baseline, strict=True):
            if query.rows is not None:
                rows = [parse_row(line, Decimal) for line in text.split("\n") if line]
                assert exact(rows) == exact(query.rows), f"{way}: {query.sql}"
            assert text.split("\n") == rebuilt.split("\n"), f"{way}: {query.sql}"
        for query in queries:
            if query.fails:
                assert "BIGINT" in tally.error(query.sql, **options)
