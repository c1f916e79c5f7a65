"""The site. `python -m sphinx -W -j auto docs build/site` builds it, and runs every example."""

import os
import sys
from pathlib import Path

import hitmiss

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
os.environ["MPLBACKEND"] = "agg"

project = html_title = "hitmiss"
release = hitmiss.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "scripts.site"]
myst_heading_anchors = 4
myst_enable_extensions = ["deflist"]
highlight_language = "text"
smartquotes = False  # which would turn --flag into a dash

default_role = "literal"  # in docstrings
autoclass_content = "both"
autodoc_typehints = "none"
add_module_names = False
maximum_signature_line_length = 40  # what a phone shows

html_theme = "furo"
html_static_path = ["_static"]
html_css_files = ["site.css"]
html_show_copyright = html_copy_source = False
