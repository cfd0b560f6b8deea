"""Write events.parquet beside this script: four weeks of a made-up shop's events, the same on every run."""

import random
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

ROW_COUNT = 10_000
ROW_GROUP_ROWS = 2_500
USER_COUNT = 1_200
START = datetime(2026, 1, 5)
DAYS = 28

COUNTRIES = {"US": 30, "DE": 16, "BR": 13, "IN": 12, "JP": 10, "FR": 8, "SE": 6, "NG": 4, None: 1}
DEVICES = {"phone": 60, "desktop": 32, "tablet": 8}
EVENT_TYPES = {"view": 62, "click": 22, "cart": 10, "purchase": 6}
PATHS = {"/": 30, "/search": 25, "/shoes": 18, "/coats": 12, "/bags": 10, "/sale": 5}
REFERRERS = {"search": 40, "social": 20, "email": 10, None: 30}
TAGS = ["sale", "new", "gift", "outdoor", "kids", "premium"]

SCHEMA = pa.schema(
    [
        ("ts", pa.timestamp("us")),
        ("user_id", pa.int64()),
        ("country", pa.string()),
        ("device", pa.string()),
        ("event_type", pa.string()),
        ("qty", pa.int32()),
        ("amount", pa.decimal128(9, 2)),
        ("tags", pa.list_(pa.string())),
        ("page", pa.struct([("path", pa.string()), ("referrer", pa.string()), ("load_ms", pa.int32())])),
    ]
)


def pick(rng: random.Random, weights: dict[Any, int]) -> Any:
    return rng.choices(list(weights), list(weights.values()))[0]


def make_event(rng: random.Random, ts: datetime, users: list[dict[str, Any]]) -> dict[str, Any]:
    user = users[int(len(users) * rng.random() ** 2)]  # A few users make many of the events.
    event_type = pick(rng, EVENT_TYPES)
    qty = min(1 + int(rng.expovariate(0.6)), 9) if event_type in ("cart", "purchase") else None
    slowness = 1.6 if user["device"] == "phone" else 1.0
    return {
        "ts": ts,
        **user,
        "event_type": event_type,
        "qty": qty,
        "amount": qty * Decimal(rng.randrange(499, 8000, 50)) / 100 if qty and event_type == "purchase" else None,
        "tags": rng.sample(TAGS, rng.choice([0, 1, 1, 2, 3])),
        "page": {
            "path": pick(rng, PATHS),
            "referrer": pick(rng, REFERRERS),
            "load_ms": round(slowness * rng.lognormvariate(5.3, 0.5)),
        },
    }


def main() -> None:
    rng = random.Random(2026)
    users = [
        {"user_id": i + 1, "country": pick(rng, COUNTRIES), "device": pick(rng, DEVICES)} for i in range(USER_COUNT)
    ]
    seconds = sorted(rng.randrange(DAYS * 86_400) for _ in range(ROW_COUNT))
    events = [make_event(rng, START + timedelta(seconds=second), users) for second in seconds]
    table = pa.Table.from_pylist(events, SCHEMA)
    pq.write_table(table, Path(__file__).with_name("events.parquet"), row_group_size=ROW_GROUP_ROWS, compression="zstd")


if __name__ == "__main__":
    main()
