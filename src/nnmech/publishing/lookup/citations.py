"""A Sphinx extension that formats the references only if they may have changed."""

from collections.abc import Iterable

from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata
from sphinxcontrib.bibtex.domain import BibtexDomain


class _Citations(BibtexDomain):
    def env_updated(self) -> Iterable[str]:
        # Reading a page drops the entries that it lists. It is read when a .bib file
        # changes, and until it is clean.
        listed = {citation.bibliography_key for citation in self.citations}
        refs = sorted(self.citation_refs, key=lambda ref: ref.docname)
        cited = [(ref.docname, ref.targets) for ref in refs]
        sources = cited, dict(self.env.toctree_includes)
        if listed == set(self.bibliographies) and self.data.get("sources") == sources:
            return []
        self.data["sources"] = sources
        return super().env_updated()


def setup(app: Sphinx) -> ExtensionMetadata:
    app.setup_extension("sphinxcontrib.bibtex")
    app.add_domain(_Citations, override=True)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
