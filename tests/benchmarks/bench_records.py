"""Laws from records: the pendulum, single systems, five held aside, and PySINDy."""

import pickle
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.integrate import odeint
from scipy.optimize import least_squares

from nnmech.discovery import find_law, observe
from nnmech.measurements import pendulum
from tests.benchmarks import trials
from tests.benchmarks.held_aside import HELD_ASIDE
from tests.benchmarks.measure import install_peer, report
from tests.benchmarks.single_systems import OUTSIDE, SINGLE
from tests.benchmarks.trials import Tally

PEER = "pysindy==2.1.0"
EVERY = SINGLE | OUTSIDE | HELD_ASIDE


def main():
    real_pendulum()
    print(trials.HEADING)
    for what, systems in {
        "Single": SINGLE,
        "Outside the vocabulary": OUTSIDE,
        "Held aside": HELD_ASIDE,
    }.items():
        group(what, systems)
    race()


def real_pendulum():
    angle = pendulum()["angle_rad"].to_numpy()
    seen, unseen = angle[:2400], angle[2400:]
    law = find_law(observe(seen, 0.01, names=["theta"], order=2))
    print(law, law.constants, sep="\n")
    sine = law.constants.set_index("term").value["sin(theta)"]
    report(
        "Pendulum: sine against 64.22",
        100 * abs(sine / -64.22 - 1),
        at_most=1,
        unit=" %",
    )
    speed = np.polyfit(0.01 * np.arange(-4, 5), angle[2396:2405], 4)[-2]
    motion = law.motion([unseen[0], speed], 0.01 * np.arange(len(unseen)))[:, 0]
    miss = 100 * np.linalg.norm(motion - unseen) / np.linalg.norm(unseen)
    report("  RMS error over the unseen last 12.7 s", miss, unit=" %")
    fit_by_roll_outs(angle)


def fit_by_roll_outs(angle):
    """As the rig's builders fit: in four parts, each rolled out from its start."""
    parts = np.array_split(angle, 4)

    def misses(constants):
        stiffness, damping = constants
        for part in parts:
            times = 0.01 * np.arange(len(part))
            start = part[0], np.polyfit(times[:9], part[:9], 6)[-2]
            motion = odeint(
                lambda s, t: [s[1], -stiffness * np.sin(s[0]) - damping * s[1]],
                start,
                times,
            )
            yield from motion[:, 0] - part

    published = 64.22, 0.067
    fit = least_squares(lambda c: list(misses(c)), published, diff_step=1e-4)
    for name, constants in ("fitted", fit.x), ("published", published):
        error = np.sqrt(np.mean(np.square(list(misses(constants)))))
        print(
            f"Roll-outs with the {name} {np.round(constants, 4)}: {error:.3f} rad off"
        )


@cache
def clean(name, seed):
    return trials.record(EVERY[name], seed)


def attempt(tally, name, noise, seed, **changes):
    system, (links, runs) = EVERY[name] | changes, clean(name, seed)
    data = trials.measure(system, links, trials.with_noise(runs, noise, seed))
    refused = tally.outcomes["refused"]
    law = tally.attempt(data, trials.true_constants(system))
    if links is None and tally.outcomes["refused"] == refused:
        tally.misses.append(miss_beyond(law, system, np.vstack(runs)[:, 0]))


def miss_beyond(law, system, states):
    """The worst relative RMS error of a rate, where it answers out to three times."""
    middle, worst = (states.min(axis=0) + states.max(axis=0)) / 2, 0
    for factor in 1, 1.2, 1.5, 2, 3:
        wider = middle + factor * (states - middle)
        wider = wider[law.support(wider)]
        if len(wider) < len(states) / 2:
            break
        scope = trials.FUNCTIONS | dict(zip(system["rates"], wider.T, strict=True))
        for terms, found in zip(system["rates"].values(), law.f(wider).T, strict=True):
            true = sum(c * eval(term, scope) for term, c in terms.items())
            worst = max(worst, np.linalg.norm(found - true) / np.linalg.norm(true))
    return worst, bool(law.doubts)


def group(what, systems):
    every = Tally()
    for noise in 0, 0.01, 0.05, 0.2:
        total = Tally()
        for name in systems:
            tally = Tally()
            for seed in range(5):
                attempt(tally, name, noise, seed)
            print(f"{f'{name}, {noise:.0%} noise':<46}{tally}", flush=True)
            total += tally
        print(f"{f'ALL, {noise:.0%} noise, {len(total.scores)} constants':<46}{total}")
        every += total
    wrong = every.outcomes["WRONG"]
    report(f"{what}: wrong with no doubt, of {20 * len(systems)}", wrong, at_most=0)
    for doubted in False, True:
        misses = [100 * miss for miss, doubts in every.misses if doubts == doubted]
        label = (
            f"  {len(misses)} laws with{'' if doubted else 'out'} doubts: worst rate"
        )
        target = {} if doubted else {"at_most": 10}
        report(label, max(misses, default=0), unit=" %", **target)


def race():
    """Both measure every component. PySINDy's settings are chosen knowing the truth."""
    names = [n for n, s in (SINGLE | HELD_ASIDE).items() if "coupling" not in s]
    for noise in 0.01, 0.05:
        cases, ours = [(name, seed) for name in names for seed in range(2)], Tally()
        for name, seed in cases:
            attempt(ours, name, noise, seed, order=1)
        results, best = peer(cases, noise), 0
        for method in results[0]:
            errors = np.array(
                [
                    [deviation(law, EVERY[name]["rates"]) for law in result[method]]
                    for (name, _), result in zip(cases, results, strict=True)
                ]
            )
            each = errors.min(axis=1)[np.isfinite(errors).any(axis=1)]
            best = max(best, len(each))
            print(
                f"PySINDy, {method}, {noise:.0%} noise: {len(each)} exact with each "
                f"record's best settings (median {np.median(each):.2%}), "
                f"{np.isfinite(errors).sum(axis=0).max()} with the best for all"
            )
        what = f"find_law: exact of {len(cases)} (median {np.median(ours.errors):.2%})"
        report(what, len(ours.errors), at_least=best)


def peer(cases, noise):
    python = install_peer("pysindy", PEER) / "python"
    records = [
        (
            [run[:, 0] for run in trials.with_noise(clean(name, seed)[1], noise, seed)],
            EVERY[name]["step"],
            list(EVERY[name]["rates"]),
            {term for rate in EVERY[name]["rates"].values() for term in rate},
        )
        for name, seed in cases
    ]
    with TemporaryDirectory() as folder:
        path = Path(folder, "records.pickle")
        path.write_bytes(pickle.dumps(records))
        script = Path(__file__).with_name("pysindy_peer.py")
        subprocess.run([python, script, path], check=True)
        return pickle.loads(path.read_bytes())


def deviation(law, truth):
    """The worst relative error of a constant; infinite if the terms differ."""
    pairs = list(zip(law, truth.values(), strict=True))
    if any(found.keys() != true.keys() for found, true in pairs):
        return np.inf
    return max(abs(found[t] / true[t] - 1) for found, true in pairs for t in true)
