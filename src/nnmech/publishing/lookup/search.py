"""A Sphinx extension that writes the book's text, section by section, for `search.js`.

Sphinx's own index knows only which page holds a word, and it fetches that page for an
excerpt, which ``file://`` forbids. Its search page, stemmer and stop words are kept.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from html import unescape
from pathlib import Path
from typing import Any

from docutils import nodes
from docutils.utils.math import tex2unichar
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.builders.html import StandaloneHTMLBuilder
from sphinx.config import Config
from sphinx.search import IndexBuilder
from sphinx.util.typing import ExtensionMetadata

from nnmech.publishing.lookup.glossary import GLOSSARY

_GROUPS = {"chapters": "Chapters", GLOSSARY: "Glossary", "api": "Library"}
_MARKUP = re.compile(r"<(script|style|svg)\b.*?</\1>|<[^>]*>", re.DOTALL)
_SYMBOLS = {
    **{name: name for name in ("exp", "ln", "log", "max", "min", "sin", "cos", "tanh")},
    **tex2unichar.mathalpha,
    **tex2unichar.mathbin,
    **tex2unichar.mathord,
    **tex2unichar.mathrel,
    "sqrt": "√",
    "sum": "Σ",
}


@dataclass(frozen=True)
class Passage:
    """What one hit leads to: a section, a glossary entry or an object of the API."""

    address: str
    group: str
    page: str
    title: str
    text: str
    code: str
    bold: str  #: A chapter sets a term in bold where it explains it.


def _passages(app: Sphinx, doctree: nodes.document, page: str) -> Iterator[Passage]:
    number = app.env.toc_secnumbers.get(page, {}).get("", ())
    page_title = "".join(f"{n}. " for n in number) + app.env.titles[page].astext()
    for node in doctree.findall(nodes.Element):
        if anchor := _anchor(node):
            heading, *body = node.children
            parts: dict[str, list[str]] = {"text": [], "code": [], "bold": []}
            for child in body:
                _collect(child, parts)
            title = heading.astext()
            if isinstance(node, addnodes.desc):
                title = anchor.removeprefix("nnmech.")
                parts["code"].append(heading.astext())
            yield Passage(
                f"{app.builder.get_target_uri(page)}#{anchor}",
                _GROUPS.get(page.partition("/")[0], "Guides and other pages"),
                page_title,
                title,
                **{kind: " ".join("".join(p).split()) for kind, p in parts.items()},
            )


def _anchor(node: nodes.Element) -> str:
    """Empty unless a passage begins at this node."""
    match node:
        case nodes.section():
            ids = node["ids"]
        case addnodes.desc() | nodes.definition_list_item():
            ids = next(node.findall(nodes.Element, include_self=False))["ids"]
        case _:
            ids = []
    return str(ids[0]) if ids else ""


def _collect(node: nodes.Node, parts: dict[str, list[str]]) -> None:
    if not isinstance(node, nodes.Element):
        parts["text"].append(node.astext())
        return
    classes = node["classes"]
    if _anchor(node) or isinstance(node, nodes.Invisible):
        return
    match node:
        case nodes.raw():
            if node["format"] == "html":
                parts["text"].append(unescape(_MARKUP.sub(" ", node.astext())))
        case nodes.math_block():
            parts["text"].append(" […] ")
        case nodes.math():
            parts["text"].append(_readable(node.astext()))
        case nodes.literal_block():
            parts["text" if "output" in classes else "code"].append(
                f" {node.astext()} "
            )
        case _:
            if isinstance(node, nodes.strong):
                parts["bold"].append(f"{node.astext()}; ")
            for child in node.children:
                _collect(child, parts)
            if not isinstance(node, nodes.Inline):
                parts["text"].append(" ")


def _readable(tex: str) -> str:
    """Inline maths with its symbols, and without the commands that only style it."""
    text = re.sub(r"\\([A-Za-z]+|.)|[{}]", lambda m: _SYMBOLS.get(m[1], ""), tex)
    return text.strip()


def _kept(app: Sphinx, page: str) -> Path:
    # With the parsed pages, since this one may not be written in the next build.
    return Path(app.doctreedir, "passages", f"{page}.json")


def _keep_passages(app: Sphinx, doctree: nodes.document, page: str) -> None:
    if app.builder.format == "html":
        passages = [asdict(passage) for passage in _passages(app, doctree, page)]
        _kept(app, page).parent.mkdir(parents=True, exist_ok=True)
        _kept(app, page).write_text(json.dumps(passages, ensure_ascii=False), "utf-8")


def _search_page(app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
    pages = (_kept(app, page).read_text("utf-8") for page in sorted(app.env.found_docs))
    # A script, since a page that was opened from the disk may load nothing else.
    index = "const passages = [\n" + ",\n".join(pages) + "\n].flat();\n"
    Path(app.outdir, "searchindex.js").write_text(index, "utf-8")
    yield "search", {}, "search.html"


def _add_templates(app: Sphinx, config: Config) -> None:
    templates = str(Path(__file__).with_name("templates"))
    config.templates_path = [*config.templates_path, templates]


def _replace_search(app: Sphinx) -> None:
    if isinstance(app.builder, StandaloneHTMLBuilder):
        app.builder.search = False
        # Sphinx fills language_data.js from this.
        english = IndexBuilder(app.env, "en", {}, "").context_for_searchtool()
        app.config.html_context.update(english)


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("config-inited", _add_templates)
    app.connect("builder-inited", _replace_search)
    # Early, before other extensions add their buttons and offers to the page.
    app.connect("doctree-resolved", _keep_passages, priority=400)
    app.connect("html-collect-pages", _search_page)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
