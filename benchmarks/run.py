"""Prints the tables of docs/performance.md: `python benchmarks/run.py`, or with `--quick` for small sizes."""

import os

# One core for every side. BLAS reads these when NumPy is first imported.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import argparse
import math
import multiprocessing
import random
import resource
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction
from typing import NamedTuple

import baselines
import mpmath

import rkhs_verify as rv

DIGITS = 50
RUNS = 3
KERNELS = {
    "Sinc(9/4)": (lambda: rv.Sinc("9/4"), baselines.sinc),
    "Matern(3/2, 1)": (lambda: rv.Matern("3/2", 1), baselines.matern),
    "Gaussian(1)": (lambda: rv.Gaussian(1), baselines.gaussian),
}


class Work(NamedTuple):
    kernel: str
    step: Fraction
    size: int

    def __str__(self):
        return f"`{self.kernel}`, step {self.step}, n = {self.size:,}"

    def data(self, seed):
        generator = random.Random(f"{self}{seed}")
        # The jitter is up to 1/8, or less where neighbours would otherwise cross.
        jitter = min(Fraction(1, 8), self.step / 4)
        points = [
            self.step * i + jitter * Fraction(generator.randint(-1000, 1000), 1000) for i in range(self.size)
        ]
        return points, [Fraction(generator.randint(-1000, 1000), 1000) for _ in points]


SINC = Work("Sinc(9/4)", Fraction(2), 400)
MATERN = Work("Matern(3/2, 1)", Fraction(2), 400)
# The work, the rival, and the ratios that it must reach and aims at.
RACES = [
    (SINC, baselines.arb_script, 8, 30),
    (Work("Sinc(9/4)", Fraction(1, 2), 200), baselines.arb_script, 25, 100),
    (MATERN, baselines.arb_script, 10, 30),
    (SINC._replace(size=100), baselines.mpmath_script, 100, None),
    (Work("Gaussian(1)", Fraction(2), 200), baselines.arb_script, None, None),
    (Work("Gaussian(1)", Fraction(1, 4), 100), baselines.arb_script, 1, None),
    (Work("Gaussian(1)", Fraction(1, 10), 100), baselines.arb_script, 1, None),
]


def timed(function, *arguments):
    start = time.process_time()
    result = function(*arguments)
    return result, time.process_time() - start


def ours(work, points, values):
    kernel = KERNELS[work.kernel][0]()
    return rv.evaluate(rv.norm(rv.fit(kernel, points, values), kernel) ** 2, digits=DIGITS)


def our_time(work, runs):
    """The value on the first data, and the median time. Each run has new data, so nothing is cached."""
    results = [timed(ours, work, *work.data(seed)) for seed in range(runs)]
    return results[0][0], statistics.median(seconds for _, seconds in results)


def correct_digits(number, truth):
    with mpmath.workdps(DIGITS + 10):
        error = abs(mpmath.mpf(number) / mpmath.mpf(truth) - 1)
        return DIGITS if not error else max(0, min(DIGITS, math.floor(-mpmath.log10(error))))


def warm_up():
    """Imports are no part of the work."""
    for kernel in KERNELS:
        work = Work(kernel, Fraction(2), 41)
        ours(work, *work.data("warm"))


def against(ratio, target, judged):
    if target is None:
        return ""
    return f"{target}×: {'met' if ratio >= target else '**missed**'}" if judged else f"{target}×"


def race(work, rival, must, aim, judged):
    value, seconds = our_time(work, RUNS)
    profile, data = KERNELS[work.kernel][1], work.data(0)
    other, other_seconds = timed(rival, profile, *data, DIGITS)
    if correct_digits(other, value) < DIGITS - 2:
        sys.exit(f"The two sides disagree on {work}: {value.value} and {other}.")
    ratio = other_seconds / seconds
    name = "Arb script" if rival is baselines.arb_script else "mpmath `lu_solve`"
    cells = [f"{seconds:.3f}", name, f"{other_seconds:.2f}", f"**{ratio:.1f}×**"]
    digits = correct_digits(baselines.numpy_script(profile, *data), value)
    return [work, *cells, against(ratio, must, judged), against(ratio, aim, judged), digits]


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def growth(work):
    warm_up()
    larger = work._replace(size=10 * work.size)
    before, after = our_time(work, RUNS)[1], our_time(larger, 1)[1]
    exponent = math.log10(after / before)
    return [larger, f"{before:.3f}", f"{after:.2f}", f"n^{exponent:.1f}", f"{peak_megabytes():.0f}"]


def in_new_process(function, *arguments):
    """So that the peak memory is that of this work alone."""
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def print_table(headings, rows):
    print(f"| {' | '.join(headings)} |\n|{'---|' * len(headings)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a quarter of each size; targets are not judged")
    shrink = 4 if parser.parse_args().quick else 1

    def sized(work):
        return work._replace(size=work.size // shrink)

    # These go first, since a new process starts with its parent's peak memory.
    growths = [in_new_process(growth, sized(work)) for work in (SINC, MATERN)]
    warm_up()
    print_table(
        ["Work", "Ours (s)", "Against", "Theirs (s)", "Ratio", "Must reach", "Aim", "NumPy's correct digits"],
        (race(sized(work), *rest, judged=shrink == 1) for work, *rest in RACES),
    )
    print_table(
        ["Work", "At a tenth of n (s)", "Time (s)", "Growth", "Peak memory (MB)"],
        growths,
    )


if __name__ == "__main__":
    main()
