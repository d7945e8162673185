"""From records to a written law."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nnmech.discovery.dynamics import writing
from nnmech.discovery.dynamics.equations import WeakForm
from nnmech.discovery.dynamics.judging import Verdict
from nnmech.discovery.dynamics.law import Familiar, Law
from nnmech.discovery.dynamics.networks import CoupledNetworks
from nnmech.discovery.dynamics.observations import Observations
from nnmech.discovery.dynamics.proposals import shortlists
from nnmech.discovery.dynamics.reach import (
    IN_DOUBT,
    by_variable,
    familiar,
    is_thin,
    limits_of,
    rounded,
)
from nnmech.discovery.dynamics.selection import Entry
from nnmech.discovery.dynamics.terms import Term
from nnmech.discovery.errors import NoFormulaError
from nnmech.nn.arrays import Array

#: A law that leaves this share of a rate may have been given half of the state.
_MOST_OF_IT = 0.5


def find_law(
    data: Observations,
    networks: CoupledNetworks | None = None,
    *,
    antisymmetric: bool = False,
    tolerance: float = 0.01,
) -> Law:
    """Write f and g as short formulas, with standard errors and with their doubts.

    The law is fitted in its weak form, which takes no derivative of the records.
    Whatever the data leave open is in the law's `doubts`, and is printed with it.
    It answers only within its `ranges`. They are a little wider than the records' if it
    has doubts, and otherwise end where a term too small to be seen could matter. With
    doubts it also refuses a combination of values that is unlike any recorded.

    Args:
        data: From :func:`observe`.
        networks: From :func:`fit_networks`. Each is sampled at k-means centres and
            turned into formulas, and sums of their terms join those that are tried.
        antisymmetric: Allow g only odd functions of xⱼ − xᵢ. Antisymmetric networks
            imply this.
        tolerance: The share of a rate that may stay unexplained beyond its noise. A
            law that needs any of it says that it is an approximation, and has no term
            that explains less than a quarter of it.

    Raises:
        nnmech.discovery.NoFormulaError: If every law in the vocabulary leaves more, or
            if the closest only imitates a curve with several others.
        ValueError: If the layout of the links cannot tell f from g.

    Examples:
        >>> from nnmech.discovery import SYSTEMS, chain, find_law
        >>> data = SYSTEMS["Duffing"].observe(chain(3), runs=2)
        >>> find_law(data, antisymmetric=True)  # doctest: +NORMALIZE_WHITESPACE
        dx_i_dt = v_i
        dv_i_dt = -x_i - 0.2*v_i - 0.5*x_i**3
            + sum(A_ij*(0.8*(x_j - x_i) + 0.3*(x_j - x_i)**3))
    """
    if not 0 <= tolerance < 1:
        raise ValueError(f"tolerance must be a share from 0 up to 1, not {tolerance}")
    if networks and networks.names != data.names:
        raise ValueError(f"the networks are for {networks.names}, not {data.names}")
    antisymmetric = antisymmetric or bool(networks and networks.antisymmetric)
    size, measured = len(data.names), len(data.names) // data.order
    names = writing.variables(data.names, linked=len(data.link_tracks) > 0)
    own: list[list[Term]] = [[] for _ in data.names]
    coupling: list[list[Term]] = [[] for _ in data.names]
    noise, doubts = np.median(data.tracks.noise, axis=0), _doubts_of_jumps(data)
    refusals = [
        f"{name} moves less than its noise, so no law can be found for it"
        for name, motion, level in zip(data.names, data.own.T, noise, strict=False)
        if motion.std() < level
    ]
    regions: list[Familiar] = []
    for kind in data.kinds:
        whose = f" of {kind}" if kind else ""
        found = _best_verdicts(data, kind, networks, antisymmetric, tolerance)
        if thin := is_thin(found[0][0].form):
            doubts.append(
                f"Doubt in every rate{whose}: the states keep close to one curve or "
                "surface, as those of a single orbit do, and off it other laws that "
                "fit as well would differ. Record runs from other starts."
            )
        if thin or any(verdict.is_in_doubt for verdict, _ in found):
            regions += _regions(found)
        for k in range(size - measured):
            own[k].append(Term((k + measured,), kinds=(kind,) if kind else ()))
        for k, (verdict, origins) in enumerate(found, size - measured):
            placing = _Placing(kind, origins, names)
            if clauses := list(verdict.doubts(placing.describe)):
                doubts.append(f"Doubt in d{names[k]}_dt{whose}: {'; '.join(clauses)}.")
            reach = min(verdict.reach, IN_DOUBT if thin else np.inf)
            for entry in verdict.entries:
                term = placing.term(entry)
                limits = limits_of(entry, verdict.form, reach, term.origins)
                (own if entry.source is None else coupling)[k].append(
                    replace(term, limits=limits)
                )
            if verdict.is_too_far_off or verdict.is_an_imitation:
                refusals.append(
                    f"no law in the vocabulary explains d{data.names[k]}/dt{whose}. "
                    + _advice(data, verdict)
                )
    law = Law(
        data.names,
        tuple(map(tuple, own)),
        tuple(map(tuple, coupling)),
        tuple(doubts),
        regions=tuple(regions),
    )
    if refusals:
        raise NoFormulaError(refusals[0], law)
    return law


@dataclass(frozen=True)
class _Placing:
    """Turns the terms of one search into those of the whole law."""

    kind: str
    origins: Array  #: What each component of the state was measured from.
    names: Sequence[str]

    def term(self, entry: Entry) -> Term:
        origins = by_variable(self.origins)[list(entry.term.variables)]
        origins = (origins + (entry.term.origins or 0)).round(12)
        return replace(
            entry.term,
            kinds=tuple(label for label in (self.kind, entry.source) if label),
            origins=tuple(origins.tolist()) if origins.any() else (),
        )

    def describe(self, entry: Entry) -> str:
        if entry.source is None and not entry.term.variables:
            return "a constant"
        return writing.describe(self.term(entry), entry.source is not None, self.names)


def _best_verdicts(
    data: Observations,
    kind: str,
    networks: CoupledNetworks | None,
    antisymmetric: bool,
    tolerance: float,
) -> list[tuple[Verdict, Array]]:
    """For each measured component, the verdict and the origins of its terms.

    Far from zero all powers look alike, so there the search is made about the middle of
    the records too. That law is kept if it is better, or as good as one in doubt.
    """
    size, measured = len(data.names), len(data.names) // data.order

    def search(origins: Array) -> list[tuple[Verdict, Array]]:
        form = WeakForm(data.measured_from(origins[:measured]), kind)
        if not antisymmetric:
            _require_unequal_degrees(form)
        vocabulary = form.vocabulary(antisymmetric)
        lists: Sequence[Sequence[Entry]] = [[]] * size
        if networks and not origins.any():
            lists = shortlists(data, networks, vocabulary)
        return [
            (Verdict(form, component, vocabulary, shortlist, tolerance), origins)
            for component, shortlist in enumerate(lists[size - measured :])
        ]

    about_zero, middles = search(np.zeros(size)), np.zeros(size)
    for k, values in enumerate(data.own.T[:measured]):
        if 0 < (width := np.ptp(values)) < 2 * np.abs(values).min():
            middles[k] = rounded(values.mean(), width / 10)
    if not middles.any():
        return about_zero
    return [
        moved if _is_preferred(moved[0], plain[0]) else plain
        for plain, moved in zip(about_zero, search(middles), strict=True)
    ]


def _regions(found: Sequence[tuple[Verdict, Array]]) -> Iterator[Familiar]:
    """One for f and one for each g of a kind of node, unless it reads no variable."""
    (first, origins), entries = found[0], [e for v, _ in found for e in v.entries]
    for source in None, *first.form.sources:
        terms = [entry.term for entry in entries if entry.source == source]
        if any(term.variables for term in terms):
            yield familiar(first.form, source, terms, origins)


def _is_preferred(moved: Verdict, plain: Verdict) -> bool:
    return moved.beats(plain) or (plain.is_in_doubt and not plain.beats(moved))


def _doubts_of_jumps(data: Observations) -> list[str]:
    if not data.jumps:
        return []
    (run, row), more = data.jumps[0], len(data.jumps) - 1
    return [
        f"Doubt in the records: run {run} jumps near row {row}"
        + (f", and there {'are' if more > 1 else 'is'} {more} more" if more else "")
        + ". The law is of the motion between jumps."
    ]


def _require_unequal_degrees(form: WeakForm) -> None:
    for source in form.sources:
        degrees = form.degrees(source)
        if np.ptp(degrees) <= 1e-9 * np.abs(form.link_weights).max():
            whose = f" of kind {form.kind} has, from {source}," if source else " has"
            raise ValueError(
                f"every node{whose} the same total weight of links, so no data can "
                "tell f from g. Pass antisymmetric=True if g is odd in the difference "
                "of two states, as a spring's is, or record a layout in which the "
                "nodes differ"
            )


def _advice(data: Observations, verdict: Verdict) -> str:
    causes = "A term or a component may be missing, or the records filtered"
    if len(data.link_tracks):
        causes += ", or some links wrong, or the nodes of several kinds"
    if data.order == 1 and verdict.unexplained > _MOST_OF_IT:
        causes += (
            ". If these are positions without velocities, observe them with order=2"
        )
    if not verdict.is_too_far_off:
        return f"The closest only imitates one curve with several others. {causes}"
    return (
        f"The closest leaves {verdict.unexplained:.1%} of it beyond the noise. {causes}"
    )
