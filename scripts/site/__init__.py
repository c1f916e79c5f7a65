"""What the site adds to the Markdown under docs/ while Sphinx builds it."""

import json
import re
import shutil
from pathlib import Path

from scripts.site import api, schema
from scripts.site.examples import ExampleError, with_outputs
from scripts.site.generated import with_generated

MADE = "_made"  # the site's folder for what the examples write


def _expand(app, name, source):
    from sphinx.util.logging import getLogger

    made = Path(app.outdir, MADE, name)
    shutil.rmtree(made, ignore_errors=True)
    address = "../" * name.count("/") + f"{MADE}/{name}"
    try:
        source[0] = with_generated(with_outputs(source[0], made, address))
    except ExampleError as error:
        # The build goes on, to name every page that fails, and the next build tries this one again.
        getLogger(__name__).error("%s", error, location=name)
        app.env.note_reread()


def _from_root(app, path, parent, source):
    """A file beside the README links to `docs/x.md` and `CHANGELOG.md`, which are pages here."""
    text = source[0].replace("](docs/", "](")
    source[0] = re.sub(r"\]\(([A-Z]+)\.md", lambda link: f"]({link[1].lower()}.md", text)


def _from_docs(app, name, source):
    source[0] = re.sub(r"\]\((?:\.\./)+([A-Z]+)\.md", lambda m: f"](/{m[1].lower()}.md", source[0])


def _publish_schema(app):
    Path(app.outdir, schema.FILE).write_text(json.dumps(schema.schema(), indent=1), "utf-8")


def setup(app):
    app.connect("builder-inited", _publish_schema)
    app.connect("autodoc-process-signature", api.short_signature)
    app.connect("autodoc-process-docstring", api.plain_stars, priority=400)  # before Napoleon
    app.connect("autodoc-process-docstring", api.with_defaults, priority=600)
    app.connect("source-read", _from_docs)
    app.connect("source-read", _expand)
    app.connect("include-read", _from_root)
    return {"parallel_read_safe": True}
