"""Writing a law, as Python and as LaTeX."""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby, zip_longest
from textwrap import wrap
from typing import NamedTuple

from nnmech.discovery import notation
from nnmech.discovery.dynamics.terms import Term


class Parts(NamedTuple):
    """What there is to write of a law."""

    names: Sequence[str]
    own: Sequence[Sequence[Term]]
    coupling: Sequence[Sequence[Term]]
    kinds: Sequence[str]
    doubts: Sequence[str]


def variables(names: Sequence[str], linked: bool, latex: bool = False) -> list[str]:
    """What to call each of the variables that terms number."""
    taken = ["sin", "tanh", "exp", "sign", "abs", "sum", "kind"]
    plain = notation.python_names(names, taken)
    if latex:
        plain = [_latex_name(name) for name in names]
    forms = ("{0}_i", "{0}_j", "({0}_j - {0}_i)") if linked else ("{0}",)
    return [form.format(name) for form in forms for name in plain]


def describe(term: Term, coupled: bool, names: Sequence[str]) -> str:
    """A term without its constants, for a table or a sentence."""
    text = term.write(names, latex=False, letters=True)
    source = f" from {term.kinds[1]}" if len(term.kinds) > 1 else ""
    return f"sum(A_ij*{text}){source}" if coupled else text


def python(law: Parts) -> str:
    """Assignments in which `A_ij` and each neighbour's name are arrays over j."""
    names, lines = variables(law.names, any(law.coupling)), []
    for kind in law.kinds or [""]:
        if kind:
            lines.append(f"if kind_i == {kind!r}:")
        for name, f, g in _equations(law, kind, names, latex=False):
            sums = [
                f"sum(A_ij*{f'(kind_j == {source!r})*' if source else ''}({text}))"
                for source, text in g
            ]
            line = f"d{name}_dt = {notation.write_sum(f + sums)}"
            lines.append(f"    {line}" if kind else line)
    notes = list(law.doubts)
    if notes and (limits := ranges(law)):
        spans = (f"{name} from {a:.12g} to {b:.12g}" for name, (a, b) in limits.items())
        notes.append(
            f"It answers for {', '.join(spans)}"
            + (", combined as in the records." if len(limits) > 1 else ".")
        )
    for note in notes:
        lines += wrap(note, 88, initial_indent="# ", subsequent_indent="#   ")
    return "\n".join(lines)


def latex(law: Parts) -> str:
    """One aligned line for each component and kind, and one that tells of doubts."""
    names, lines = variables(law.names, any(law.coupling), latex=True), []
    for kind in law.kinds or [""]:
        for name, f, g in _equations(law, kind, names, latex=True):
            sums = [
                rf"\sum_{{j{_among(source)}}} A_{{ij}} \left({text}\right)"
                for source, text in g
            ]
            whom = rf", \quad i{_among(kind)}" if kind else ""
            lines.append(
                rf"\frac{{d{name}}}{{dt}} &= {notation.write_sum(f + sums)}{whom}"
            )
    if law.doubts:
        lines.append(r"&\text{The data do not settle this law. Print it to see why.}")
    return r"\begin{aligned}" + r" \\ ".join(lines) + r"\end{aligned}"


def constants(law: Parts) -> Iterator[tuple[str, str, str, float, float]]:
    """Each constant's equation, term, name, value and standard error."""
    names = variables(law.names, any(law.coupling))
    for name, f, g in zip(names, law.own, law.coupling, strict=False):
        for term, coupled in [(t, False) for t in f] + [(t, True) for t in g]:
            rate = " of ".join([f"d{name}_dt", *term.kinds[:1]])
            values = term.constant, *term.shape
            pairs = zip_longest(values, term.errors, fillvalue=0.0)
            for label, pair in zip(("factor", "a", "b"), pairs, strict=False):
                yield rate, describe(term, coupled, names), label, *pair


def ranges(law: Parts) -> dict[str, tuple[float, float]]:
    """For each variable that has limits, the narrowest that any term sets."""
    names = variables(law.names, any(law.coupling))
    found: dict[str, tuple[float, float]] = {}
    for term in chain(*law.own, *law.coupling):
        for n, (low, high) in zip(term.variables, term.limits, strict=False):
            name = names[n] + (f" of {' from '.join(term.kinds)}" if term.kinds else "")
            least, most = found.get(name, (low, high))
            found[name] = max(low, least), min(high, most)
    return dict(sorted(found.items()))


def _equations(
    law: Parts, kind: str, names: Sequence[str], latex: bool
) -> Iterator[tuple[str, list[str], list[tuple[str, str]]]]:
    """Each component's name, the terms of f, and g for each kind of neighbour."""

    def mine(terms: Sequence[Term]) -> list[Term]:
        chosen = (term for term in terms if term.kinds[:1] in ((), (kind,)))
        return sorted(chosen, key=lambda term: term.kinds)

    for name, f, g in zip(names, law.own, law.coupling, strict=False):
        sums = [
            (source, notation.write_sum(term.write(names, latex) for term in terms))
            for source, terms in groupby(mine(g), lambda term: "".join(term.kinds[1:]))
        ]
        yield name, [term.write(names, latex) for term in mine(f)], sums


def _among(kind: str) -> str:
    return rf" \in {notation.latex_name(kind)}" if kind else ""


def _latex_name(name: str) -> str:
    if name.endswith("_dot"):
        return rf"\dot{{{notation.latex_name(name.removesuffix('_dot'))}}}"
    return notation.latex_name(name)
