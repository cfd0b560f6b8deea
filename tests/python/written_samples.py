"""JSON documents for the tests of writing Variants: mostly of one shape, with every kind of departure from it."""

import json
import random
from typing import Any

SHAPE = {
    "n": int,
    "price": float,
    "ok": bool,
    "o": {"s": str, "é": int, "a.b c": int, "value": {"x": int}},
    "items": [{"sku": str, "qty": int, "tags": [str]}],
}
ODD_KEYS = ["N", "É", "Items", "", "\0\1", "typed_value"]
ODD_VALUES: list[Any] = [
    None,
    True,
    0,
    -(2**63),
    10**30,
    0.001,
    "",
    "é\0" * 30,
    [],
    {},
    [None, [1], {"n": 1}],
    {"z": {"y": []}},
]


def random_part(rng: random.Random, shape: Any, key_count: int) -> Any:
    if rng.random() < 0.1:
        return rng.choice(ODD_VALUES)
    if isinstance(shape, list):
        return [random_part(rng, shape[0], key_count) for _ in range(rng.randrange(4))]
    if isinstance(shape, dict):
        fields = {key: random_part(rng, part, key_count) for key, part in shape.items() if rng.random() < 0.9}
        if rng.random() < 0.4:
            fields[f"an extra key {rng.randrange(key_count)}"] = rng.choice(ODD_VALUES)
        if rng.random() < 0.2:
            fields[rng.choice(ODD_KEYS)] = 1
        return fields
    number = rng.randint(-200, 200)
    return {int: number, float: number / 4, bool: number > 0, str: f"s{number}"}[shape]


def random_texts(rng: random.Random, count: int, key_count: int) -> list[str | None]:
    """Extra keys are drawn from `key_count` names."""
    return [json.dumps(random_part(rng, SHAPE, key_count)) if rng.random() < 0.95 else None for _ in range(count)]
