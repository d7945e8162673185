"""Ten coupled systems, through networks and straight from the data, on five seeds."""

from time import process_time

import numpy as np

from nnmech import discovery
from nnmech.discovery import SYSTEMS, NoFormulaError, find_law, fit_networks
from tests.benchmarks.measure import report

SEEDS = range(5)
DUFFING = SYSTEMS["Duffing"]
#: For each level of noise, the most that a constant may be off, in per cent. Every
#: system must give the exact terms and keep within this, on every seed.
TOLERANCES = {0: 0.01, 0.01: 2.5}


def main():
    print("40 nodes of mean degree 3 and 10 runs; the chain has 10 nodes and 20 runs.")
    print("The error is that of the worst constant, and infinite if a term is wrong.")
    for noise in TOLERANCES:
        recover("Duffing chain", DUFFING, noise, [chain_data(noise, s) for s in SEEDS])
        for name, system in SYSTEMS.items():
            recover(name, system, noise, [graph_data(system, noise, s) for s in SEEDS])

    errors = np.array([roll_out_errors(seed) for seed in SEEDS]) * 100
    what = "Chain at twice the amplitude, 1% noise:"
    report(f"{what} law, worst", errors[:, 0].max(), at_most=3, unit=" %")
    report(f"{what} networks, best", errors[:, 1].min(), unit=" %")

    rings = np.array([ring(seed) for seed in SEEDS]) * 100
    report("Ring: error of the networks' g, best", rings[:, 0].min(), unit=" %")
    report("  with antisymmetry, worst", rings[:, 1].max(), unit=" %")
    report("Ring: worst constant of the law", rings[:, 2].max(), at_most=2.5, unit=" %")


def recover(name, system, noise, records):
    """Find the law in each seed's records, by both routes."""
    for route, seeds in ("networks", SEEDS), ("direct", [None] * len(SEEDS)):
        pairs = zip(records, seeds, strict=True)
        deviations, seconds = np.transpose([attempt(system, *pair) for pair in pairs])
        exact = f"{np.isfinite(deviations).sum()} of {len(SEEDS)} exact"
        what = f"{name}, {noise:.0%} noise, {route}, {seconds.mean():.2f} s: {exact}"
        report(what, 100 * deviations.max(), at_most=TOLERANCES[noise], unit=" %")


def attempt(system, data, seed):
    """The deviation from the true law and the CPU seconds. No seed, no networks."""
    start = process_time()
    try:
        networks = None if seed is None else fit_networks(data, seed=seed)
        deviation = find_law(data, networks).deviation(system.law)
    except NoFormulaError:
        deviation = np.inf
    return deviation, process_time() - start


def chain_data(noise, seed):
    return DUFFING.observe(discovery.chain(10), 20, noise, seed)


def graph_data(system, noise, seed):
    return system.observe(discovery.random_graph(seed=seed), 10, noise, seed)


def relative_rms(found, true):
    return np.linalg.norm(found - true) / np.linalg.norm(true)


def roll_out_errors(seed):
    data = chain_data(0.01, seed)
    networks = fit_networks(data, seed=seed)
    start = np.random.default_rng(seed + 100).uniform(-3, 3, (5, 10, 2))
    true, *found = (
        dynamics.roll_out(discovery.chain(10), start, DUFFING.times)
        for dynamics in (DUFFING.law, find_law(data, networks), networks)
    )
    return [relative_rms(motion, true) for motion in found]


def ring(seed):
    data = DUFFING.observe(discovery.ring(10), 20, 0.01, seed)
    both = [fit_networks(data, antisymmetric=odd, seed=seed) for odd in (False, True)]
    true = DUFFING.law.g(*data.pairs)
    errors = [relative_rms(networks.g(*data.pairs), true) for networks in both]
    return *errors, find_law(data, both[1]).deviation(DUFFING.law)
