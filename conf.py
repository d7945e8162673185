"""Sphinx settings. The pages are in `book`."""

from importlib.metadata import version as installed_version

import sphinx_multitoc_numbering

project = html_title = "Neural Networks for Mechanics"
author = "the nnmech contributors"
copyright = "2027. Text under CC BY 4.0, code under the MIT licence"
release = installed_version("nnmech")

extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx_copybutton",
    "sphinx_design",
    "sphinxcontrib.bibtex",
    "nnmech.publishing.downloads",
    "nnmech.publishing.execution",
    "nnmech.publishing.exercises",
    "nnmech.publishing.freshness",
    "nnmech.publishing.inpage.pages",
    "nnmech.publishing.installing.offers",
    "nnmech.publishing.kernels",
    "nnmech.publishing.listing",
    "nnmech.publishing.lookup.citations",
    "nnmech.publishing.lookup.glossary",
    "nnmech.publishing.lookup.library",
    "nnmech.publishing.lookup.numbers",
    "nnmech.publishing.lookup.search",
    "nnmech.publishing.maths",
    "nnmech.publishing.notebooks",
    "nnmech.publishing.printing",
    "nnmech.publishing.scheduling",
]

myst_enable_extensions = ["colon_fence", "deflist", "dollarmath"]
numfig = True
numfig_format = {"figure": "Figure %s", "section": "Chapter %s"}
bibtex_bibfiles = ["book/references.bib"]
bibtex_default_style = "plain"
bibtex_reference_style = "author_year"

# {eval} needs the page's kernel to be alive while the prose is read.
nb_execution_mode = "inline"
nb_eval_name_regex = ".+"
nb_execution_in_temp = True
nb_execution_timeout = 600
nb_execution_show_tb = True
nb_output_stderr = "error"
nb_merge_streams = True
nb_code_prompt_show = "Show the code"
nb_code_prompt_hide = "Hide the code"

# Docstrings give shapes and units, which say more than the annotations do.
autodoc_typehints = "none"
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
autodoc_inherit_docstrings = False
default_role = "code"
# Python's own exceptions have no page here, and linking out would need the network.
nitpick_ignore_regex = [("py:exc", "[A-Za-z]+Error")]

html_theme = "sphinx_book_theme"
html_static_path = ["book/_static"]
html_css_files = ["book.css"]
html_js_files = ["book.js"]
html_copy_source = False
copybutton_exclude = ".linenos, .gp, .go"  # A copied command has no prompt or output.
html_use_index = html_domain_indices = False  # The search box does their job.
html_context = {"default_mode": "auto"}
html_theme_options = {
    "use_download_button": False,
    "use_fullscreen_button": False,
    "navbar_persistent": [],
}

latex_engine = "xelatex"
latex_documents = [("index", "nnmech.tex", project, author.capitalize(), "manual")]
latex_use_xindy = False
latex_domain_indices = False
latex_show_urls = "no"
latex_elements = {
    "papersize": "a4paper",
    "extraclassoptions": "openany",
    "figure_align": "H",
    "fncychap": "",
    "printindex": "",
    "tableofcontents": r"\renewcommand{\contentsname}{Contents}\sphinxtableofcontents",
    "fontpkg": r"""
\setmainfont{DejaVu Serif}[Scale=0.92]
\setsansfont{DejaVu Sans}[Scale=0.92]
\setmonofont{DejaVu Sans Mono}[Scale=0.82]
""",
    "preamble": r"""
\usepackage{xeCJK}
\setCJKmainfont{Noto Serif CJK SC}
\xeCJKDeclareCharClass{Default}{"00B7, "2013, "2014, "2018, "2019, "201C, "201D, "2026}
\linespread{1.1}
\setcounter{secnumdepth}{0}
\setlength{\emergencystretch}{3em}
% A table's short column beside long ones must still hold a word.
\setlength{\tymin}{55pt}
% A listing's title stays with its first lines.
\newenvironment{sphinxclasslibrary-source}{\par\needspace{7\baselineskip}}{}
% Room for two-digit chapter numbers in the contents.
\usepackage{etoolbox}
\makeatletter\patchcmd{\l@chapter}{1.5em}{2em}{}{}\makeatother
% The list of references has a page of its own already.
\renewenvironment{sphinxthebibliography}[1]
  {\def\chapter*##1{}\begin{thebibliography}{#1}}{\end{thebibliography}}
""",
}


def setup(app):
    # Numbers the chapters straight through the parts. Listed among the extensions it
    # would forbid parallel reading, although it works only after all pages are read.
    sphinx_multitoc_numbering.setup(app)
