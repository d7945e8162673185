"""A Sphinx extension that gives glossary entries anchors, and links chapters to them.

A chapter links each term once: where it explains it, in bold, or else at its first use.
A single word, such as "width" or "node", often means something else. So outside the
chapter that explains it, it is linked only if the glossary's front matter lists it
under ``one_meaning``.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.logging import getLogger
from sphinx.util.typing import ExtensionMetadata

GLOSSARY = "glossary"


@dataclass(frozen=True)
class Entry:
    anchor: str
    names: list[str]
    meaning: str
    explained_in: list[str]  #: The labels of the chapters that its entry points to.


Use = tuple[Entry, nodes.Text, tuple[int, int]]


def _names(term: nodes.term) -> list[str]:
    return term.astext().partition(" · ")[0].split(", ")


def _add_anchors(app: Sphinx, doctree: nodes.document) -> None:
    if app.env.docname != GLOSSARY:
        return
    known = set()
    for term in doctree.findall(nodes.term):
        anchor = nodes.make_id(f"term-{_names(term)[0]}")
        term["ids"].append(anchor)
        for name in _names(term):
            app.env.domains.standard_domain.note_object("term", name, anchor, term)
            known.add(name)
    for name in sorted(_one_meaning(app.env) - known):
        message = f"one_meaning lists {name!r}, which has no entry"
        getLogger(__name__).warning(message, location=GLOSSARY)


def _one_meaning(env: BuildEnvironment) -> set[str]:
    return set(json.loads(env.metadata[GLOSSARY].get("one_meaning", "[]")))


def _entries(env: BuildEnvironment) -> Iterator[Entry]:
    for term in env.get_doctree(GLOSSARY).findall(nodes.term):
        definition = term.parent[-1].deepcopy()
        links = list(definition.findall(addnodes.pending_xref))
        for link in links:
            link.parent.remove(link)
        meaning = " ".join(definition.astext().split())
        labels = [link["reftarget"] for link in links]
        yield Entry(term["ids"][0], _names(term), meaning, labels)


def _join_lines(node: nodes.Element) -> None:
    """MyST ends a text at the end of each line, even in the middle of a term."""
    joined: list[nodes.Node] = []
    for child in node.children:
        if joined and all(isinstance(one, nodes.Text) for one in (joined[-1], child)):
            joined[-1] = nodes.Text(f"{joined[-1]}{child}")
        else:
            joined.append(child)
    node[:] = joined


def _prose(node: nodes.Element) -> Iterator[nodes.Text]:
    """The running text that is on show: no heading, code, maths, link or fold."""
    running = isinstance(node, nodes.paragraph | nodes.strong | nodes.emphasis)
    if running:
        _join_lines(node)
    for child in node.children:
        if isinstance(child, nodes.Text):
            if running:
                yield child
        elif isinstance(child, nodes.Element) and not (
            isinstance(child, nodes.reference | nodes.title | nodes.caption)
            or "sd-dropdown" in child["classes"]
        ):
            yield from _prose(child)


def _spelling(name: str) -> str:
    return " ".join(re.split(r"[\s-]+", name.lower()))


class Linker:
    """Links the chapters that one build writes."""

    def __init__(self) -> None:
        self.glossary_was_read = False
        self.entries: dict[str, Entry] = {}

    def note_reading(
        self, app: Sphinx, env: BuildEnvironment, pages: list[str]
    ) -> None:
        self.glossary_was_read = GLOSSARY in pages

    def find_relinked(self, app: Sphinx, env: BuildEnvironment) -> set[str]:
        return env.found_docs if self.glossary_was_read else set()

    def link(self, app: Sphinx, doctree: nodes.document, page: str) -> None:
        wanted = app.builder.format == "html" and page.startswith("chapters/")
        if not wanted or GLOSSARY not in app.env.found_docs:
            return
        self.entries = self.entries or {
            _spelling(name): entry
            for entry in _entries(app.env)
            for name in entry.names
        }
        address = app.builder.get_relative_uri(page, GLOSSARY)
        rests: dict[int, nodes.Text] = {}
        # From the last to the first, so that what is left of a text keeps its offsets.
        for entry, text, (start, end) in reversed(self.choose(app.env, doctree, page)):
            whole = rests.get(id(text), text)
            link = nodes.reference(
                "",
                whole[start:end],
                internal=True,
                refuri=f"{address}#{entry.anchor}",
                reftitle=entry.meaning,
                classes=["term-link"],
            )
            before = rests[id(text)] = nodes.Text(whole[:start])
            # Texts are equal if they read the same, so `replace` might take another.
            place = [child is whole for child in whole.parent.children].index(True)
            whole.parent[place : place + 1] = [before, link, nodes.Text(whole[end:])]

    def choose(
        self, env: BuildEnvironment, doctree: nodes.document, page: str
    ) -> list[Use]:
        """The one use of each term that is to be linked, in the order of the page."""
        # The longest first, so that "leaky ReLU" is not taken for "ReLU".
        names = sorted(self.entries, key=len, reverse=True)
        choices = "|".join(re.escape(n).replace(r"\ ", r"[\s-]+") for n in names)
        pattern = re.compile(rf"(?<![\w-])({choices})(?:e?s)?(?![\w-])", re.IGNORECASE)
        labels = env.domains.standard_domain.anonlabels
        clear = set(map(_spelling, _one_meaning(env)))
        chosen: dict[str, Use] = {}
        explained = set()
        for text in _prose(doctree):
            for found in pattern.finditer(text):
                name = _spelling(found[1])
                entry = self.entries[name]
                if entry.anchor in explained:
                    continue
                homes = (labels.get(label, [""])[0] for label in entry.explained_in)
                bold = isinstance(text.parent, nodes.strong)
                if bold and found[0] == text and page in homes:
                    explained.add(entry.anchor)
                    chosen.pop(entry.anchor, None)
                if entry.anchor in explained or name in clear or " " in name:
                    chosen.setdefault(entry.anchor, (entry, text, found.span()))
        return list(chosen.values())


def setup(app: Sphinx) -> ExtensionMetadata:
    linker = Linker()
    app.connect("doctree-read", _add_anchors, priority=900)
    app.connect("env-before-read-docs", linker.note_reading)
    app.connect("env-get-updated", linker.find_relinked)
    app.connect("doctree-resolved", linker.link)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
