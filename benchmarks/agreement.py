"""The block bootstrap beside a loop over the `krippendorff` package, in CPU time.

OMP_NUM_THREADS=1 ./run python benchmarks/agreement.py
"""

import time
from collections.abc import Callable

import krippendorff
import numpy as np

from reprise.stats.bootstrap import bootstrap
from reprise.stats.levels import Level

REPLICATES = 2000
# A name, then units, units to a block, scale points (None is continuous), level, and how many
# replicates of the loop are timed. None is where the package would need over 100 GB.
JOBS: list[tuple[str, int, int, int | None, Level, int | None]] = [
    ("The pilot's size", 30, 6, 5, "ordinal", REPLICATES),
    ("1,000 units", 1000, 1, 5, "ordinal", 200),
    ("100,000 units", 100_000, 1, 5, "ordinal", 10),
    ("300 distinct values", 100, 1, None, "interval", 5),
    ("9,000 distinct values", 3000, 1, None, "ordinal", None),
    ("9,000 distinct values", 3000, 1, None, "ratio", None),
]


def main() -> None:
    print(f"{'ratings':<24}{'level':<10}{'Reprise':>10}{'loop':>12}{'ratio':>8}")
    for name, *job in JOBS:
        ours, theirs = compare(*job)
        versus = f"{theirs:>10.3f} s{theirs / ours:>7.0f}x" if theirs else ""
        print(f"{name:<24}{job[3]:<10}{ours:>8.4f} s{versus}")


def compare(
    units: int, block: int, points: int | None, level: Level, looped: int | None
) -> tuple[float, float | None]:
    random = np.random.default_rng(0)
    ratings = random.random((units, 1)) * 0.7 + random.random((units, 3)) * 0.3
    ratings = np.floor(ratings * points) if points else ratings
    blocks = np.arange(units) // block
    ours = seconds(lambda: bootstrap(ratings, blocks, level), repeats=5 if units <= 1000 else 1)
    if not looped:
        return ours, None

    def loop() -> None:
        by_block = ratings.reshape(-1, block, 3)
        for _ in range(looped):
            sample = by_block[random.integers(len(by_block), size=len(by_block))]
            krippendorff.alpha(sample.reshape(-1, 3).T, level_of_measurement=level)

    return ours, seconds(loop, repeats=2) * REPLICATES / looped


def seconds(job: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times)


if __name__ == "__main__":
    main()
