"""From networks, or straight from the data, to a written law."""

from collections.abc import Callable

import numpy as np

from nnmech.discovery.dynamics.law import Law
from nnmech.discovery.dynamics.networks import CoupledNetworks
from nnmech.discovery.dynamics.observations import Observations
from nnmech.discovery.dynamics.selection import MOST_TERMS, Entry, Regression, Sum
from nnmech.discovery.dynamics.terms import coupling_terms, own_terms, pair_variables
from nnmech.discovery.errors import NoFormulaError
from nnmech.nn import Scaler
from nnmech.nn.arrays import Array, rms

#: The terms are chosen on this many rows. Their constants are fitted on all.
_SEARCH_ROWS = 3000
#: Each further constant must lower the error by this share. Errors of derivatives
#: are not independent from row to row, so a test of significance would be too lax.
_LEAST_GAIN = 0.015


def representative_states(states: Array, count: int = 200) -> Array:
    """About `count` k-means centres of states of shape (rows, components).

    They spread over the region that the data cover, and nowhere else.
    """
    from scipy.cluster.vq import kmeans  # Slow to import.

    scaler = Scaler.fit(states)
    sample = scaler.apply(states[: 15 * count])
    starts = np.random.default_rng(0).permutation(sample)[:count]
    return scaler.undo(kmeans(sample, starts, thresh=1e-3)[0])


def find_law(
    data: Observations,
    networks: CoupledNetworks | None = None,
    *,
    antisymmetric: bool = False,
) -> Law:
    """Write f and g as short formulas.

    With `networks`, each network is sampled at k-means centres and turned into
    formulas of several sizes. The data then choose among those formulas' terms and
    set the constants. Without, the data choose from the whole vocabulary.

    Args:
        data: From :func:`observe`.
        networks: From :func:`fit_networks`.
        antisymmetric: Allow g only odd functions of xⱼ − xᵢ. Antisymmetric networks
            imply this.

    Raises:
        nnmech.discovery.NoFormulaError: If no law in the vocabulary explains the rates
            down to their noise.
        ValueError: If the layout of the links cannot tell f from g.

    Examples:
        >>> from nnmech.discovery import SYSTEMS, chain, find_law
        >>> data = SYSTEMS["Duffing"].observe(chain(3), runs=2)
        >>> find_law(data, antisymmetric=True)  # doctest: +NORMALIZE_WHITESPACE
        dx_i/dt = v_i
        dv_i/dt = -x_i - 0.2*v_i - 0.5*x_i**3
            + sum_j A_ij*(0.8*(x_j - x_i) + 0.3*(x_j - x_i)**3)
    """
    antisymmetric = antisymmetric or bool(networks and networks.antisymmetric)
    degrees = data.weights.sum(axis=1)
    if not antisymmetric and np.ptp(degrees) <= 1e-9 * np.abs(data.weights).max():
        raise ValueError(
            "every node has the same total weight of links, so no data can tell f "
            "from g. Pass antisymmetric=True if Newton's third law holds, or record "
            "a layout in which the nodes differ"
        )
    if networks and networks.names != data.names:
        raise ValueError(f"the networks are for {networks.names}, not {data.names}")
    own = [Entry(False, term) for term in own_terms(data.own.T)]
    variables = pair_variables(*data.pairs)
    coupling = [Entry(True, t) for t in coupling_terms(variables, antisymmetric)]
    vocabularies = [own + coupling] * len(data.names)
    if networks:
        vocabularies = _shortlists(data, networks, own, coupling)

    few, every = _columns(data, _SEARCH_ROWS), _columns(data, len(data))
    floors = data.rate_noise + 1e-6 * np.apply_along_axis(rms, 0, data.rates) + 1e-300
    sums = []
    for rates, vocabulary, floor in zip(
        data.rates.T, vocabularies, floors, strict=True
    ):
        regression = Regression(rates[:_SEARCH_ROWS], few)
        best = _choose(
            regression.best_sums(vocabulary, MOST_TERMS, floor / 2), floor / 2
        )
        sums.append(Regression(rates, every).fit(sorted(best.entries, key=_order)))

    f, g = (
        tuple(tuple(t for coupled, t in s.entries if coupled == part) for s in sums)
        for part in (False, True)
    )
    law = Law(data.names, f, g)
    # The noise is only estimated, and the rates in one window share theirs.
    margin = 1.12 + np.sqrt(data.window / len(data))
    for name, found, floor in zip(data.names, sums, floors, strict=True):
        if found.error > margin * floor:
            raise NoFormulaError(
                f"no law in the vocabulary explains d{name}/dt down to the noise. The "
                f"closest has an RMS error of {found.error:.3g}, where the noise "
                f"accounts for {floor:.3g}",
                law,
            )
    return law


def _shortlists(
    data: Observations,
    networks: CoupledNetworks,
    own: list[Entry],
    coupling: list[Entry],
) -> list[list[Entry]]:
    """For each component, the terms of the formulas that best imitate its networks."""
    states = representative_states(data.own)
    pairs = np.hsplit(representative_states(np.hstack(data.pairs)), 2)
    samples = [
        (own, states.T, networks.f(states)),
        (coupling, pair_variables(*pairs), networks.g(*pairs)),
    ]
    shortlists: list[list[Entry]] = [[] for _ in data.names]
    for vocabulary, variables, outputs in samples:

        def column(entry: Entry, variables: Array = variables) -> Array:
            return entry.term.values(variables)

        for shortlist, target in zip(shortlists, outputs.T, strict=True):
            regression = Regression(target, column)
            # A curve can pass for a few powers, so list the powers' own best too.
            products = [entry for entry in vocabulary if not entry.term.curve]
            found = regression.best_sums(vocabulary, 6, floor=0.0)
            found += regression.best_sums(products, 6, floor=0.0)
            forms = {entry.term.form for s in found for entry in s.entries}
            shortlist += [entry for entry in vocabulary if entry.term.form in forms]
    return shortlists


def _columns(data: Observations, rows: int) -> Callable[[Entry], Array]:
    """The first rows' values of a term of f, or of one of g summed over neighbours."""
    own = np.ascontiguousarray(data.own[:rows].T)
    row, slot = np.nonzero(data.weights[:rows])
    weights = data.weights[row, slot]
    variables = pair_variables(data.own[row], data.others[row, slot])

    def column(entry: Entry) -> Array:
        if not entry.coupled:
            return entry.term.values(own)
        effects = weights * entry.term.values(variables)
        return np.asarray(np.bincount(row, effects, own.shape[1]), dtype=float)

    return column


def _choose(sums: list[Sum], floor: float) -> Sum:
    return min(sums, key=lambda s: np.log(max(s.error, floor)) + _LEAST_GAIN * s.size)


def _order(entry: Entry) -> tuple[int, tuple[int, ...]]:
    return len(entry.term.variables), entry.term.variables
