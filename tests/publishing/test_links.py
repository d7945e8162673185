"""Which words and names of a chapter are linked, and which are left alone."""

import re

from tests.publishing.small_book import HEAD

GLOSSARY = """\
---
one_meaning: [ReLU]
---

# Glossary

leaky ReLU · 甲
: A ramp with a slope. {ref}`target`

learning rate · 乙
: The size of a step. {ref}`target`

ReLU · 丙
: A ramp. {ref}`target`

width · 丁
: The neurons of a layer. {ref}`target`
"""
API = """\
# API

```{eval-rst}
.. autofunction:: nnmech.nn.count_parameters
.. autofunction:: nnmech.nn.train
.. autoexception:: nnmech.nn.DivergenceError
```
"""
HOME = """\
(target)=
# Learning rate

The width of a beam, at a learning rate. Its **width**, and its **learning
rate**.
"""
OTHER = f"""{HEAD}# Count

:::{{dropdown}} Why a ReLU?
A ReLU in a fold.
:::

A `ReLU`, [a ReLU](https://example.invalid), a leaky
ReLU, a PReLU, then two ReLUs and a ReLU. The **width** of a strip. Learning rates vary.
`nn.count_parameters`, `train`, `count_parameters` and `nn.missing`.

```{{code-cell}}
from nnmech import nn
from nnmech.nn import train

train = dict(nn=nn.count_parameters([4, 1]), again=nn.count_parameters([4, 1]))
```
"""


def test_only_a_use_that_means_the_entry_is_linked(project):
    pages = {"glossary": GLOSSARY, "api": API}
    pages |= {"chapters/beam": HOME, "chapters/count": OTHER}
    for name, text in pages.items():
        (project.root / f"book/{name}.md").write_text(text, "utf-8")
    project.edit("book/index.md", "chapters/*", "chapters/*\nglossary\napi")
    assert project.build() == 0, project.console

    def linked(chapter, page):
        """Each link with the word before it."""
        html = project.read(f"chapters/{chapter}.html")
        link = rf'(\S*)\s?<a [^>]*href="../{page}.html#([^"]+)"[^>]*>(.*?)</a>'
        return [
            (before, anchor, " ".join(re.sub("<.*?>", "", text).split()))
            for before, anchor, text in re.findall(link, html, re.DOTALL)
        ]

    assert linked("beam", "glossary") == [
        ("<strong>", "term-width", "width"),
        ("<strong>", "term-learning-rate", "learning rate"),
    ]
    assert linked("count", "glossary") == [
        ("a", "term-leaky-relu", "leaky ReLU"),
        ("two", "term-relu", "ReLUs"),
        ("strip.", "term-learning-rate", "Learning rates"),
    ]
    in_prose_and_cell = [("nnmech.nn.count_parameters", "nn.count_parameters")] * 2
    assert [link[1:] for link in linked("count", "api")] == in_prose_and_cell
    assert 'id="term-leaky-relu"' in project.read("glossary.html")

    project.edit("book/glossary.md", "A ramp.", "A hinge.")
    project.edit("book/chapters/beam.md", "of a beam", "of a girder")
    assert (project.build(), project.executed) == (0, set())
    assert 'title="A hinge."' in project.read("chapters/count.html")
    index = project.read("searchindex.js")
    assert "of a girder" in index
    assert "of a beam" not in index
    assert "of a strip" in index

    project.edit("book/glossary.md", "[ReLU]", "[ReLU, ELU]")
    assert project.build() == 1
    assert "'ELU', which has no entry" in project.console
