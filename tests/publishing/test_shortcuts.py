"""Numbers and citations, against those of a build that takes no shortcuts."""

import io

from sphinx.application import Sphinx
from sphinx.util.docutils import docutils_namespace

SHORTCUTS = ["nnmech.publishing.lookup.citations", "nnmech.publishing.lookup.numbers"]
BIB = "@misc{{{0}, author={{A. {0}}}, title={{On {0}}}, year=2000}}\n"
PAGES = {
    "index.md": "# Book\n\n```{toctree}\n:numbered:\n\none\ntwo\n```\n",
    "one.md": """\
# One

See {numref}`two`, {numref}`deep`, {numref}`code`, {eq}`sum` and {cite}`b`.

```{table}
| No caption |
|-|
```

````{note}
```{table} *Inside* a note
:name: deep
| a |
|-|
```
````

```{code-block} python
:name: code
:caption: Code
pass
```
""",
    "two.md": """\
(two)=
# Two

```{math}
:label: sum
a + b
```

{numref}`deep`

```{bibliography}
:style: unsrt
```
""",
    "all.bib": BIB.format("a") + BIB.format("b"),
}
EDITS = [
    ("one.md", "See", "Look at"),
    ("one.md", "```{table}\n", "```{table} Now numbered\n"),
    ("one.md", "Look at", "{cite}`a`"),
    ("all.bib", "On b", "About b"),
]


def build(book, out, extensions):
    settings = {
        "extensions": ["myst_parser", "sphinxcontrib.bibtex", *extensions],
        "bibtex_bibfiles": ["all.bib"],
        "numfig": True,
    }
    warned = io.StringIO()
    with docutils_namespace():
        app = Sphinx(book, None, out, out / "cache", "xml", settings, None, warned)
        app.build(force_all=True)
    assert warned.getvalue() == ""
    return [(out / f"{page}.xml").read_text() for page in ("one", "two")]


def test_each_edit_gives_the_pages_that_sphinx_alone_gives(tmp_path):
    book = tmp_path / "book"
    book.mkdir()
    for name, text in PAGES.items():
        (book / name).write_text(text)
    build(book, tmp_path / "quick", SHORTCUTS)
    for number, (name, old, new) in enumerate(EDITS):
        text = (book / name).read_text()
        assert old in text
        (book / name).write_text(text.replace(old, new))
        quick = build(book, tmp_path / "quick", SHORTCUTS)
        assert quick == build(book, tmp_path / f"plain{number}", [])
    assert all(text in quick[1] for text in ("Table 1.2", "About b", "On a"))
