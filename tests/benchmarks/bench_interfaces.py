"""The commands and public functions that no other benchmark times, small and large.

Times are processor seconds, with those of child processes. A row with a peer may take
twice the peer's time, or a millisecond. Any other must grow about linearly from a
quarter of its large size: an exponent of 1.3 leaves room for the processor's caches.
A command may take two seconds on its small input.
"""

import io
import os
import resource
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from functools import cache, partial
from math import isqrt, log
from multiprocessing import get_context
from tempfile import TemporaryDirectory, mkdtemp
from time import process_time
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd
import skfem
from joblib import Parallel, delayed
from matplotlib.figure import Figure
from scipy import integrate, optimize, special
from scipy.stats import qmc
from sklearn import cluster, metrics, preprocessing

from nnmech import discovery, grading, measurements, nn, plots, reference, surrogate
from nnmech.grading.exercise import find_exercises
from nnmech.mechanics import calculix, handbook, mesh, solver
from nnmech.mechanics.beam import bending_stress
from nnmech.mechanics.cantilever import Cantilever
from nnmech.mechanics.design import latin_hypercube
from nnmech.mechanics.edge_crack import EdgeCrack
from nnmech.mechanics.plate_hole import PlateWithHole
from nnmech.mechanics.sweep import sweep
from nnmech.plots import fields
from nnmech.tables import csv_text, write_csv
from tests.benchmarks.measure import report

#: Left alone, glibc reuses a freed array or has the system clear new memory for it,
#: according to its size and to what ran before. That can triple the cost of one size
#: and not of the other, so growth is timed in a process that always reuses.
REUSE_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**32)}
RANGES = dict.fromkeys("abcd", (1, 2))
DUFFING, LORENZ = (discovery.SYSTEMS[name] for name in ("Duffing", "Lorenz"))
RISES = [surrogate.rises_with("a"), surrogate.falls_with("c")]


class Row(NamedTuple):
    name: str
    small: int
    large: int | None
    #: Makes the input of a given size, for both of the next two.
    make: Callable
    ours: Callable
    peer: Callable | None = None


def values(rows, columns=4):
    return np.random.default_rng(rows).uniform(1, 2, (rows, columns))


def cheap(a, b, c, d):
    return {"y": a * b**2 / c + d}


def frame(rows):
    return pd.DataFrame(values(rows), columns=list(RANGES))


def solved(rows):
    table = frame(rows)
    return table, cheap(**table)["y"] * np.random.default_rng(1).normal(1, 0.01, rows)


def csv_file(rows):
    table, y = solved(rows)
    table.assign(y=y).round(5).to_csv(path := f"{rows}.csv", index=False)
    return path


def fresh(name):
    return f"{mkdtemp(dir='.')}/{name}"


def swept(cases, out=None, **options):
    out = out or fresh("t.csv")
    sweep(cheap, RANGES, cases, out=out, progress=False, **{"jobs": 1} | options)
    return cases, out


def joblib_sweep(cases, jobs=1):
    table = frame(cases)
    rows = Parallel(jobs, backend="multiprocessing")(
        delayed(cheap)(**row) for row in table.to_dict("records")
    )
    table.join(pd.DataFrame(rows)).to_csv(fresh("t.csv"))


def lines(elements):
    return np.linspace(0, 100, elements // 10 + 1), np.linspace(0, 10, 11)


def strip(elements):
    grid = mesh.grid_mesh(*lines(elements))
    fixed, forces = np.zeros(grid.nodes.shape, bool), np.zeros(grid.nodes.shape)
    fixed[grid.grid[0]], forces[grid.grid[-1], 1] = True, 1
    return solver.Model(grid, 2e5, 0.3, fixed, forces)


def solution(elements):
    return solver.solve(strip(elements))


def printed(elements):
    done = solution(elements)
    rows = (f"{n} {u} {v} 0\n" for n, (u, v) in enumerate(done.displacements, 1))
    return done.model, "displacements\n" + "".join(rows)


def drawn(draw):
    def into_a_file(data):
        draw((figure := Figure()).subplots(), data)
        figure.savefig(io.BytesIO())

    return into_a_file


def sliders(frames):
    (line,) = (figure := Figure()).subplots().plot([0, 1], [0, 1])

    def update(slope):
        line.set_ydata([0, slope / frames])
        return f"{slope}"

    plots.Sliders(figure, [line], update, {"a": range(frames)}, start=[0], alt="A line")


@cache
def fitted():
    model = surrogate.Surrogate().fit(*solved(300))
    model.save("model.nnm")
    return model


@cache
def formula():
    return discovery.find_formula(*solved(300))


def questions(rows):
    return fitted() and formula() and frame(rows)


def wrapped(rows):
    x, y = (part.to_numpy() for part in solved(rows))
    network = nn.ScaledNetwork(nn.Network([4, 8, 1]), *map(nn.Scaler.fit, (x, y)))
    return network, (x[::2], y[::2]), (x[1::2], y[1::2])


def decay(p, t):
    shape = np.exp(-p[1] * t)
    return p[0] * shape - 2 * np.exp(-t), np.column_stack([shape, -p[0] * t * shape])


def scipy_decay(t):
    residuals, jacobian = (lambda p, i=i: decay(p, t)[i] for i in (0, 1))
    optimize.least_squares(residuals, [1, 2], jacobian, method="lm")


def scipy_lorenz(times):
    def rates(t, state):
        x, y, z = state
        return 10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z

    span = times[[0, -1]]
    integrate.solve_ivp(rates, span, [1, 1, 1], "DOP853", times, rtol=1e-9, atol=1e-9)


def training(optimiser, **options):
    return lambda x: nn.train(
        nn.Network([4, 16, 1]), x, x[:, 0] ** 2, optimiser(), epochs=3, **options
    )


def nnmech(text):
    """Runs the command, with its input for `{0}` and a new folder for `{1}`."""

    def run(given):
        words = text.format(given, mkdtemp(dir=".")).split()
        command = [sys.executable, "-m", "nnmech", *words]
        subprocess.run(command, check=True, capture_output=True)

    return run


def chosen(count):
    return " ".join(f"--exercise={e.id}" for e in find_exercises(None, [])[:count])


# fmt: off
MANY = 400_000
SWEEP = "sweep plate-hole --cases={0} --jobs=1 --out="
ROWS = [
    Row("nnmech start --notebook", 1, 24, chosen, nnmech("start {1} {0} --notebook")),
    Row("nnmech handout", 1, 4, chosen, nnmech("handout --out={1}/h {0}")),
    Row("nnmech gradescope", 1, 4, chosen, nnmech("gradescope --out={1}/g.zip {0}")),
    Row("nnmech sweep", 2, 400, int, nnmech(SWEEP + "{1}/t.csv")),
    Row("nnmech fit", 30, 20_000, csv_file, nnmech(
        "fit {0} --target=y --input=a --input=b --input=c --input=d --out={1}/m.nnm")),
    Row("nnmech predict", 1, None, lambda n: fitted() and csv_file(n),
        nnmech("predict model.nnm {0}")),

    Row("sweep, against joblib", 10, 100_000, int, swept, joblib_sweep),
    Row("sweep on two workers, against joblib", 100_000, None, int,
        partial(swept, jobs=2), partial(joblib_sweep, jobs=2)),
    Row("sweep resumed", 10, 60_000, swept, lambda done: swept(*done)),
    Row("sweep of given cases", 10, 60_000, frame,
        lambda table: sweep(cheap, cases=table, jobs=1, progress=False)),
    Row("latin_hypercube, against SciPy", 10, MANY, int,
        lambda n: latin_hypercube(n, 6), lambda n: qmc.LatinHypercube(6).random(n)),
    Row("grid_mesh, against scikit-fem", 20, 10_000, lines,
        lambda xy: mesh.grid_mesh(*xy),
        lambda xy: skfem.MeshQuad2.from_mesh(skfem.MeshQuad.init_tensor(*xy))),
    Row("graded", 10, 10_000, int, lambda n: mesh.graded(n, 1, 1)),
    Row("solve, with stresses", 20, 10_000, int, lambda n: solution(n).nodal_stress),
    *(Row(f"{problem.__name__}.results, by 1/mesh_mm²", 1, 16, int,
          lambda n, p=problem: p(mesh_mm=p.mesh_mm / n**0.5).results())
      for problem in (PlateWithHole, EdgeCrack)),
    Row("Cantilever.results, by length", 100, 4000, float,
        lambda length: Cantilever(length_mm=length).results()),
    Row("calculix.deck", 20, 10_000, strip, calculix.deck),
    Row("calculix.read_solution", 20, 10_000, printed,
        lambda x: calculix.read_solution(*x)),
    Row("von_mises", 1, MANY, partial(values, columns=3), solver.von_mises),
    Row("bending_stress", 1, MANY, values, lambda x: bending_stress(*x.T)),
    Row("timoshenko_deflection", 1, MANY, values,
        lambda x: handbook.timoshenko_deflection(*x.T, 2e5, 0.3)),
    Row("howland_kt", 1, MANY, values, lambda x: handbook.howland_kt(x[:, 0], 9)),
    Row("tada_intensity", 1, MANY, values, lambda x: handbook.tada_intensity(1, x, 9)),
    Row("paris_life, against SciPy", 4, None, int,
        lambda n: handbook.paris_life(np.sqrt, 1, 9, points=n),
        lambda n: integrate.quad(lambda a: np.sqrt(a) ** -3, 1, 9)),
    *(Row(f"measurements.{name}, against pandas", 1, None, lambda _, n=name: n,
          lambda n: getattr(measurements, n)(),
          lambda n: pd.read_csv(measurements.csv_path(n)))
      for name in ("concrete", "pendulum", "treloar", "virkler")),

    Row("Scaler, against scikit-learn", 10, MANY, values,
        lambda x: nn.Scaler.fit(x).apply(x), preprocessing.scale),
    *(Row(f"{name}, against SciPy", 10, MANY, values,
          nn.ACTIVATIONS[name](), peer) for name, peer in [
        ("sigmoid", special.expit), ("softplus", special.softplus),
        ("softmax", partial(special.softmax, axis=1))]),
    *(Row(f"{name}.derivative", 10, MANY // 4, values,
          nn.ACTIVATIONS[name]().derivative) for name in
      ("tanh", "relu", "leaky_relu", "prelu", "elu", "swish", "maxout")),
    Row("SquaredError, against scikit-learn", 10, MANY, values,
        lambda x: nn.SquaredError()(x, x), lambda x: metrics.mean_squared_error(x, x)),
    Row("CrossEntropy", 10, MANY, values, lambda x: nn.CrossEntropy()(x / 6, x / 6)),
    Row("train by GradientDescent", 10, 40_000, values,
        training(partial(nn.GradientDescent, 1e-3), batch_size=32)),
    Row("train by LevenbergMarquardt", 10, 40_000, values,
        training(nn.LevenbergMarquardt)),
    Row("fit_residuals, against SciPy", 10, 100_000, lambda n: np.linspace(0, 3, n),
        lambda t: nn.fit_residuals(decay, [1, 2], t), scipy_decay),
    Row("reference.sample", 10, MANY, int, reference.sample),

    Row("write_csv, against pandas", 10, 100_000, frame,
        lambda t: write_csv(t, io.StringIO()), pd.DataFrame.to_csv),
    Row("csv_text, against pandas", 10, 50_000, lambda n: values(n).tolist(),
        csv_text, lambda rows: pd.DataFrame(rows).to_csv()),
    Row("expect, against NumPy", 10, MANY, values,
        lambda x: grading.expect(x, x), lambda x: np.testing.assert_allclose(x, x)),

    *(Row(f"Surrogate.{name}", 1, 40_000, questions,
          lambda x, name=name: getattr(fitted(), name)(x))
      for name in ("predict_interval", "in_domain")),
    Row("Surrogate.save and load", 1, None, questions,
        lambda _: fitted().save("again.nnm") or surrogate.Surrogate.load("again.nnm")),
    Row("Surrogate.check_physics", 1, None, questions,
        lambda _: fitted().check_physics(RISES)),
    Row("Surrogate.from_network", 200, 40_000, wrapped,
        lambda parts: surrogate.Surrogate.from_network(*parts)),
    Row("check_physics, by inputs", 3, 24, lambda n: [chr(97 + i) for i in range(n)],
        lambda names: surrogate.check_physics(
            lambda x: x[:, 0] / x[:, 2], dict.fromkeys(names, (1, 2)), RISES)),

    Row("find_formula", 40, 40_000, solved, lambda xy: discovery.find_formula(*xy)),
    Row("Formula.predict", 1, MANY, questions,
        lambda x: formula().predict(x, extrapolate=True)),
    Row("Formula.refit", 40, 40_000, solved, lambda xy: formula().refit(*xy)),
    Row("System.observe, by nodes", 4, 160, discovery.chain,
        lambda links: DUFFING.observe(links, runs=2, noise=0.01)),
    Row("find_law, by nodes", 4, 160,
        lambda n: DUFFING.observe(discovery.chain(n), 2, 0.01), discovery.find_law),
    Row("fit_networks, by nodes", 8, None,
        lambda n: DUFFING.observe(discovery.chain(n), 2), discovery.fit_networks),
    Row("Law.motion, against SciPy", 10, 1000, lambda n: np.arange(n) / 100,
        lambda times: LORENZ.law.motion([1, 1, 1], times), scipy_lorenz),
    Row("representative_states, against scikit-learn", 300, 20_000, values,
        discovery.representative_states, cluster.MiniBatchKMeans(200).fit),
    *(Row(f"{graph.__name__}, by entries", 100, 1_000_000, isqrt, graph) for graph in (
        discovery.ring, discovery.complete, discovery.random_graph,
        discovery.scale_free)),

    *(Row(f"plots.{plot.__name__}, against Matplotlib", 10, 20_000, values,
          drawn(lambda axes, x, plot=plot: plot(axes, x[:, 0], x[:, 1])),
          drawn(lambda axes, x: axes.scatter(x[:, 0], x[:, 1])))
      for plot in (plots.parity, plots.residuals)),
    Row("plots.network, by weights", 9, 1600, lambda n: [isqrt(n)] * 2,
        drawn(plots.network)),
    Row("Sliders, by frames", 3, 2000, int, sliders),
    Row("fields.model", 20, 4000, strip, drawn(fields.model)),
    Row("fields.deformed", 20, 4000, solution, drawn(fields.deformed)),
    Row("fields.stress", 20, 4000, solution, drawn(fields.stress)),
]
# fmt: on


def main():
    with (
        TemporaryDirectory() as folder,
        chdir(folder),
        ProcessPoolExecutor(1, get_context("spawn")) as process,
    ):
        with patch.dict(os.environ, REUSE_MEMORY):
            process.submit(int).result()
        for row in ROWS:
            against_peer(row) if row.peer else by_growth(row, process)


def against_peer(row):
    for size in filter(None, (row.small, row.large)):
        given = row.make(size)
        ours, theirs = seconds(row.ours, given), seconds(row.peer, given)
        what = f"{row.name}, {size:,}: {1000 * ours:,.2f} ms, times as long"
        report(what, ours / theirs, at_most=2 if ours > 0.001 else None)


def by_growth(row, process):
    small = seconds(row.ours, row.make(row.small))
    limit = 2000 if row.name.startswith("nnmech") else None
    report(f"{row.name}, {row.small:,}", 1000 * small, at_most=limit, unit=" ms")
    if row.large:
        part, large = process.submit(quarter_and_whole, row.name).result()
        what = f"{row.name}, {row.large:,}: {1000 * large:,.2f} ms, growth exponent"
        report(what, log(large / part, 4), at_most=1.3)


def quarter_and_whole(name):
    (row,) = (row for row in ROWS if row.name == name)
    return [seconds(row.ours, row.make(row.large // n)) for n in (4, 1)]


def seconds(function, given):
    """The least of as many calls as begin within 0.2 s."""
    marks = [clock()]
    while marks[-1] - marks[0] < 0.2:
        function(given)
        marks.append(clock())
    return np.diff(marks).min()


def clock():
    return process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
