"""Run a page's examples, and put what they really print beneath them.

`python -m scripts.site.examples PAGE...` prints pages in that form. CONTRIBUTING.md has the rules.
"""

import ast
import html
import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
import traceback
from contextlib import chdir, redirect_stdout
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
BLOCK = re.compile(r"^```(?P<kind>\w*)(?P<quiet> quiet)?\n(?P<code>.*?)^```$", re.M | re.S)
MADE_LINK = re.compile(r"(?P<shown>!?)\[(?P<text>[^\]]*)\]\(made/(?P<file>[^)]+)\)")


class ExampleError(Exception):
    """An example failed, or did not make a file that its page shows."""


def _shell(code):
    """What the commands print. The last may end in `# exits 1`."""
    expected = re.search(r"# exits (\d+)\s*\Z", code)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", code],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        env=os.environ | {"PATH": path, "COLUMNS": "80", "NO_COLOR": "1", "PYTHONUTF8": "1"},
    )
    if done.returncode != (int(expected[1]) if expected else 0):
        raise ExampleError(f"this exited with {done.returncode}:\n{code}\n{done.stdout}")
    return done.stdout


def _python(code, names):
    """What the code prints, and the value of its last line, as in a notebook."""
    try:
        statements = ast.parse(code)
        last = statements.body.pop() if isinstance(statements.body[-1], ast.Expr) else None
        with redirect_stdout(io.StringIO()) as printed:
            exec(compile(statements, "example", "exec"), names)
            value = last and eval(compile(ast.Expression(last.value), "example", "eval"), names)
    except Exception:
        raise ExampleError(f"this failed:\n{code}\n{traceback.format_exc()}") from None
    return printed.getvalue(), value


def _output(block, names):
    if block["kind"] == "sh":
        return _shell(block["code"])
    printed, value = _python(block["code"], names)
    if hasattr(value, "figure"):
        number = sum(1 for _ in Path().glob("chart-*.svg"))
        value.figure.savefig(f"chart-{number}.svg", bbox_inches="tight", facecolor="white")
    return printed if value is None or hasattr(value, "figure") else f"{printed}{value}"


def _with_output(block, names):
    if block["kind"] not in ("sh", "python"):
        return block[0]
    printed = _output(block, names).strip("\n")
    code = f"```{block['kind']}\n{block['code']}```"
    if block["quiet"] or not printed:
        return code
    return f"{code}\n\n````{{code-block}} text\n:class: output\n\n{printed}\n````"


def _made(link, folder, address):
    """A link to a file that the examples wrote, or with `!` the picture or page itself."""
    if not Path(link["file"]).is_file():
        raise ExampleError(f"no example made {link['file']}")
    (folder / link["file"]).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(link["file"], folder / link["file"])
    url, text = html.escape(f"{address}/{link['file']}"), html.escape(link["text"])
    if not link["shown"]:
        return f'<a href="{url}">{text}</a>'
    if url.endswith(".html"):
        return f'<iframe class="made" src="{url}" title="{text}" loading="lazy"></iframe>'
    return f'<a href="{url}"><img class="made" src="{url}" alt="{text}"></a>'


def with_outputs(text, folder, address):
    """The page with its outputs. Files that it shows go to `folder`, which is at `address`."""
    folder, names = folder.resolve(), {"__name__": "__main__"}
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        shutil.copytree(EXAMPLES, "examples")
        text = BLOCK.sub(lambda block: _with_output(block, names), text)
        return MADE_LINK.sub(lambda link: _made(link, folder, address), text)


if __name__ == "__main__":
    for page in map(Path, sys.argv[1:]):
        made = Path("build", "made", page.stem)
        print(with_outputs(page.read_text("utf-8"), made, str(made)))
