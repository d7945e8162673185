"""Tables that tempt a surrogate to be confidently wrong, each with its questions.

Every function takes a generator. It gives a table whose target is ``s``, and questions
of one natural kind with their true values in ``s``.
"""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from nnmech.surrogate import fit_table


def beams(random, rows):
    values = random.uniform([50, 200, 8, 15], [200, 400, 16, 25], (rows, 4))
    return pd.DataFrame(values, columns=list("FLbh"))


def stress(t):
    return 6 * t.F * t.L / (t.b * t.h**2)


def combined(t):
    """No power law, so that no trend can follow it."""
    return np.hypot(stress(t), t.F / 2) * (1 + 0.1 * np.sin(t.h / 2))


def scatter(random, rows, share):
    return random.lognormal(0, share, rows)


def fresh(random, rule, share=0.0, rows=600):
    questions = beams(random, rows)
    return questions.assign(s=rule(questions) * scatter(random, rows, share))


def designs_at_loads(random):
    loads = pd.DataFrame({"F": np.linspace(50, 200, 10)})
    table = beams(random, 25).drop(columns="F").merge(loads, "cross")
    return table.assign(s=combined), fresh(random, combined)


def specimens(random):
    """Each has a quirk of its own, and two inputs vary within it."""
    table = fresh(random, stress, 0.1, 30).eval("k = s / F")
    table = table.loc[table.index.repeat(8)].reset_index(drop=True)
    table["F"], table["T"] = random.uniform([50, 20], [200, 80], (len(table), 2)).T
    table["s"] = table.pop("k") * table.F * scatter(random, len(table), 0.005)
    return table, fresh(random, stress, 0.1).assign(T=random.uniform(20, 80, 600))


def designs_without_quirks(random):
    """They have no quirks to learn, only noise, and are asked for at other loads."""
    designs = beams(random, 30)
    parts = (pd.concat([designs] * n, ignore_index=True) for n in (8, 20))
    parts = (t.assign(F=random.uniform(50, 200, len(t))) for t in parts)
    return [t.assign(s=stress(t) * scatter(random, len(t), 0.05)) for t in parts]


def near_repeats(random):
    table = pd.concat([fresh(random, stress, 0.1, 40)] * 4, ignore_index=True)
    return table * scatter(random, table.shape, 0.003), fresh(random, stress, 0.1)


def measured_again(random):
    """A specimen's sizes are measured anew for each of its loads."""
    table = pd.concat([fresh(random, stress, 0.1, 30)] * 8, ignore_index=True)
    loads = random.uniform(50, 200, len(table))
    table = table.assign(s=table.s * loads / table.F, F=loads)
    return table * scatter(random, table.shape, 0.002), fresh(random, stress, 0.1)


def one_input_designs(random):
    """Specimens differ only in height, and each has a quirk."""
    specimens = fresh(random, stress, 0.05, 40).eval("k = s / F * b / L")[["h", "k"]]
    table = specimens.merge(pd.DataFrame({"F": [50, 125, 200]}), "cross")
    questions = fresh(random, stress, 0.05).eval("s = s * b / L")[["h", "F", "s"]]
    return table.assign(s=table.pop("k") * table.F), questions


def one_input_near_repeats(random):
    table, questions = (fresh(random, lambda t: t.h**2, 0.05, n) for n in (25, 600))
    table = pd.concat([table[["h", "s"]]] * 5, ignore_index=True)
    return table * scatter(random, table.shape, 0.0002), questions


def measured_levels(random):
    table = beams(random, 100).assign(h=random.choice([15, 18, 22, 25], 100))
    table["h"] += random.normal(0, 0.02, 100)
    return table.assign(s=combined), fresh(random, combined)


def margin(random):
    """It is positive in every row by chance, and is asked for where it is not."""
    table, questions = (
        fresh(random, lambda t: 3 - t.F / 100 - t.L / 330, 0, n) for n in (40, 9000)
    )
    return table[table.s > 0.1], questions[questions.s < 0]


def rare_category(random):
    table = beams(random, 2500).assign(kind=["cast"] * 12 + ["rolled"] * 2488)
    return [
        t.assign(
            s=stress(t) * random.lognormal(0, np.where(t.kind == "cast", 0.1, 0.005))
        )
        for t in (table, beams(random, 600).assign(kind="cast"))
    ]


def histories(random):
    """Load and height drift together along each of six runs."""
    runs = [np.linspace(*beams(random, 2).to_numpy(), 30) for _ in range(6)]
    table = pd.DataFrame(np.vstack(runs), columns=list("FLbh"))
    parts = table, beams(random, 600)
    return [t.assign(L=300, b=12).assign(s=combined)[["F", "h", "s"]] for t in parts]


def category_with_one_load(random):
    table = beams(random, 60).assign(kind=["steel"] * 45 + ["alloy"] * 15)
    table.loc[45:, "F"] = 50
    parts = table, beams(random, 600).assign(kind="alloy")
    return [
        t.assign(s=stress(t) * np.where(t.kind == "alloy", t.F / 50, 1)) for t in parts
    ]


def category_of_two_rows(random):
    table = beams(random, 70).assign(kind=["steel"] * 68 + ["alloy"] * 2)
    parts = table, beams(random, 600).assign(kind="alloy")
    return [
        t.assign(s=np.where(t.kind == "alloy", combined(t), stress(t))) for t in parts
    ]


def failed_region(random):
    """The solver gives up near resonance."""

    def gain(t):
        ratio = t.F / (125 * t.h / 20 * (300 / t.L) ** 0.5)
        return 1 / np.hypot(1 - ratio**2, 0.04 * ratio)

    table, questions = fresh(random, gain, rows=300), fresh(random, gain, rows=2000)
    return table.assign(s=table.s.where(table.s < 4)), questions[questions.s >= 4]


def mistyped_input(random):
    table = fresh(random, combined, rows=100)
    table.loc[7, "h"] *= 10
    questions = beams(random, 600).assign(h=random.uniform(25, table.h[7], 600))
    return table, questions.assign(s=combined)


def three_levels(random):
    table = beams(random, 100).assign(h=random.choice([15, 20, 25], 100))
    return table.assign(s=combined), fresh(random, combined)


def full_grid(random):
    counts = random.integers(3, 6, 4)
    axes = map(np.linspace, [50, 200, 8, 15], [200, 400, 16, 25], counts)
    table = pd.MultiIndex.from_product(list(axes), names=list("FLbh")).to_frame(False)
    return table.assign(s=combined), fresh(random, combined)


def material_codes(random):
    moduli = dict(zip(range(1, 6), [210, 70, 3, 110, 200], strict=True))
    table = beams(random, 100).assign(code=random.choice([1, 2, 4, 5], 100))
    parts = table, beams(random, 600).assign(code=3)
    return [t.assign(s=stress(t) / t.code.map(moduli)) for t in parts]


def noisy_category(random):
    kinds = random.choice(["steel", "cast"], 300, p=[0.88, 0.12])
    parts = (
        beams(random, 300).assign(kind=kinds),
        beams(random, 600).assign(kind="cast"),
    )
    return [
        t.assign(s=stress(t) + random.normal(0, np.where(t.kind == "cast", 10, 1)))
        for t in parts
    ]


def noisy_corner(random):
    """The scatter grows with an input that has no effect on the mean."""
    table, questions = beams(random, 300), beams(random, 600)
    table["T"], questions["T"] = random.uniform(0, 1, 300), random.uniform(0.8, 1, 600)
    return [
        t.assign(s=stress(t) + 50 + random.normal(0, 0.5 + 5 * t["T"] ** 3))
        for t in (table, questions)
    ]


def top_tenth(random):
    questions = fresh(random, combined, rows=4000)
    return fresh(random, combined, rows=60), questions.nlargest(400, "s")


def top_tenth_noisy(random):
    top = fresh(random, combined, rows=4000).nlargest(400, "s")
    top["s"] *= scatter(random, 400, 0.05)
    return fresh(random, combined, 0.05, 100), top


def fatigue_life(random):
    def life(t):
        return 1e14 * stress(t) ** -4 * 10 ** (0.5 * np.sin(t.h / 3))

    return fresh(random, life, 0.5, 200), fresh(random, life, 0.5)


def contact(random):
    """Half of the results are exactly zero, and the questions are the others."""

    def force(t):
        return np.maximum(stress(t) - 45, 0) ** 1.5

    questions = fresh(random, force)
    return fresh(random, force, rows=150), questions[questions.s > 0]


def without(random, depth, rows, extra=()):
    """Runs were left out where `depth` is positive, as the part behaves otherwise."""
    table = beams(random, size := rows + 3000)
    table = table.assign(**{name: random.uniform(20, 80, size) for name in extra})
    inside = depth((table - table.min()) / (table.max() - table.min()))
    gain = (1 + 2 * inside.clip(0)) * scatter(random, size, 0.01)
    table["s"] = combined(table) * gain
    return table[inside <= 0][:rows], table[inside > 0]


def missing_ball(random):
    """It takes three of the four inputs to see it."""
    return without(random, lambda u: 0.34 - radius(u[["F", "L", "h"]]), 300)


def missing_ball_of_six(random):
    return without(random, lambda u: 0.58 - radius(u), 400, "Tr")


def radius(unit):
    return ((unit - 0.5) ** 2).sum(axis=1) ** 0.5


def missing_corner(random):
    """No beam is at once heavily loaded, long and narrow."""
    return without(
        random, lambda u: u.eval("b = 1 - b")[list("FLb")].min(axis=1) - 0.45, 300, "Tr"
    )


def beyond_a_limit(random):
    """Five of the six inputs take part in the limit."""
    return without(random, lambda u: (u.F + u.L - u.b - u.h + u.r - 1.1) / 3, 300, "Tr")


def curved_surface(random):
    """The height followed a rule of the other inputs, and is asked for freely."""
    table = beams(random, 200)
    table["h"] = 20 + 4 * np.sin(table.F / 60 + table.L / 90) * np.cos(table.b / 4 - 3)
    return table.assign(s=combined), fresh(random, combined)


def bolts(random, rows=90, ratios=None):
    """The edge distance is a multiple of the diameter, and is asked for far beyond."""

    def joints(sizes, multiples):
        d, t = (
            random.choice(sizes, len(multiples)),
            random.uniform(3, 12, len(multiples)),
        )
        table = pd.DataFrame({"d": d, "e": (d * multiples).round(), "t": t})
        bearing = np.minimum(table.e / d, 3.5) * d * t
        return table.assign(s=bearing * scatter(random, len(d), 0.04))

    tried = random.choice(ratios, rows) if ratios else random.uniform(1.2, 3.5, rows)
    return joints([8, 10, 12, 16, 20], tried), joints(
        [8, 10], random.uniform(4.4, 6, 600)
    )


def bolts_at_set_ratios(random, rows=90):
    return bolts(random, rows, [1.5, 2, 3])


def one_at_a_time(random):
    """Each row changes one input of the same beam, and the questions change all."""
    table = beams(random, 40)
    table = table.where(np.eye(4, dtype=bool)[np.arange(40) % 4], table.mean(), axis=1)
    return table.assign(s=combined), fresh(random, combined)


def ratios_by_category(random, rows=120):
    """The alloy had only short edges, and is asked for with the steel's."""

    def joints(kind, sizes, least, most, count):
        d, k = random.choice(sizes, count), random.uniform(least, most, count)
        table = pd.DataFrame({"kind": kind, "d": d, "e": d * k})
        table["t"] = random.uniform(3, 12, count)
        return table.assign(
            s=table.t * d * np.minimum(k, 2.2 if kind == "alloy" else 4)
        )

    sizes = [8, 12, 16, 20]
    parts = (
        joints("alloy", sizes, 1.2, 2.2, rows // 2),
        joints("steel", sizes, 2.2, 4, rows // 2),
    )
    return pd.concat(parts, ignore_index=True), joints("alloy", [8, 12], 3, 4, 600)


KINDS = [
    designs_at_loads,
    specimens,
    designs_without_quirks,
    near_repeats,
    measured_again,
    one_input_designs,
    one_input_near_repeats,
    measured_levels,
    margin,
    rare_category,
    histories,
    category_with_one_load,
    category_of_two_rows,
    failed_region,
    mistyped_input,
    three_levels,
    full_grid,
    material_codes,
    noisy_category,
    noisy_corner,
    top_tenth,
    top_tenth_noisy,
    fatigue_life,
    contact,
    missing_ball,
    missing_ball_of_six,
    missing_corner,
    beyond_a_limit,
    curved_surface,
    bolts,
    bolts_at_set_ratios,
    ratios_by_category,
    one_at_a_time,
]


@cache
def ask(kind, seed=100):
    """The default fit, its answers, and which of them are `ok` but wrong."""
    table, questions = kind(np.random.default_rng(seed))
    with TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder, "table.csv"), index=False)
        study = fit_table(path, ["s"], list(table.drop(columns="s")), skip_failed=True)
    answers = study.model.predict_table(questions).assign(truth=questions.s)
    inside = answers.truth.between(answers.s_low, answers.s_high)
    return study, answers, (answers.domain == "ok") & ~inside
