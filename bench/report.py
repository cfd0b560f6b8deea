"""The benchmark's results, and their tables."""

import itertools
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from workload import FIVE_FAMILIES


@dataclass
class Figure:
    seconds: float
    megabytes: float
    written_bytes: int


@dataclass
class Result:
    name: str
    tally: Figure
    floor_seconds: float
    peers: dict[str, Figure | str]  # A text says why there is no figure.

    @property
    def family(self) -> str:
        return self.name.partition(".")[0]

    @property
    def fastest(self) -> Figure:
        return min((peer for peer in self.peers.values() if isinstance(peer, Figure)), key=lambda peer: peer.seconds)

    def seconds(self, peer: str) -> float | None:
        """One that was stopped counts as if it had finished then."""
        figure = self.peers[peer]
        if isinstance(figure, Figure):
            return figure.seconds
        return float(limit[1]) if (limit := re.fullmatch(r"over (.+)", figure)) else None


def read_results(path: Path) -> list[Result]:
    return [
        Result(
            entry["name"],
            Figure(**entry["tally"]),
            entry["floor_seconds"],
            {name: peer if isinstance(peer, str) else Figure(**peer) for name, peer in entry["peers"].items()},
        )
        for entry in json.loads(path.read_text())
    ]


def by_family(results: Iterable[Result]) -> dict[str, list[Result]]:
    return {family: list(members) for family, members in itertools.groupby(results, key=lambda result: result.family)}


def speed_against(results: Sequence[Result], peer: str) -> float | None:
    """Over the queries that it can answer."""
    speeds = [seconds / result.tally.seconds for result in results if (seconds := result.seconds(peer))]
    return geometric_mean(speeds) if speeds else None


def speed_against_fastest(results: Sequence[Result]) -> float:
    return geometric_mean(result.fastest.seconds / result.tally.seconds for result in results)


def times(ratio: float | None) -> str:
    return "" if ratio is None else f"{ratio:.{1 if ratio >= 1.1 else 2}f}x"


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |".replace("  ", " "), flush=True)


def print_family(results: Sequence[Result]) -> None:
    peers = list(results[0].peers)
    rows = [
        [
            f"`{result.name.partition('.')[2]}`",
            f"{result.tally.seconds:.3f}",
            *(peer if isinstance(peer, str) else f"{peer.seconds:.3f}" for peer in result.peers.values()),
            times(speed_against_fastest([result])),
            f"{result.floor_seconds:.3f}" if result.floor_seconds else "",
            f"{result.tally.megabytes:.0f}",
            f"{result.fastest.megabytes:.0f}",
        ]
        for result in results
    ]
    print_table(
        [f"`{results[0].family}`", "Tally", *peers, "Speed", "Floor", "Tally MB", "Fastest's MB"],
        [
            *rows,
            [
                "geometric mean",
                "",
                *(times(speed_against(results, peer)) for peer in peers),
                f"**{times(speed_against_fastest(results))}**",
                "",
                "",
                "",
            ],
        ],
    )
    for result in results:
        if result.tally.written_bytes:
            ours, theirs = result.tally.written_bytes / 1e6, result.fastest.written_bytes / 1e6
            print(f"\n`{result.name.partition('.')[2]}` writes {ours:.0f} MB, where DuckDB writes {theirs:.0f} MB.")


def print_summary(results: Sequence[Result]) -> None:
    if not results:
        return
    groups = {f"`{family}`": members for family, members in by_family(results).items()}
    if five := [result for result in results if result.family in FIVE_FAMILIES]:
        groups["the five families"] = five
    peers = list(results[0].peers)

    def row(label: str, members: Sequence[Result]) -> list[str]:
        ours, floor = (sum(pair) for pair in zip(*((r.tally.seconds, r.floor_seconds) for r in members), strict=True))
        return [
            label,
            *(times(speed_against(members, peer)) for peer in peers),
            f"**{times(speed_against_fastest(members))}**",
            times(min(speed_against_fastest([result]) for result in members)),
            f"{ours:.2f}",
            f"{floor:.2f}",
            times(ours / floor if floor else None),
        ]

    header = ["Tally against", *peers, "The fastest", "At worst", "Tally s", "Floor s", "Above floor"]
    print_table(header, itertools.starmap(row, groups.items()))
