import pytest

from scripts.site.examples import ExampleError, with_outputs


def built(text, tmp_path):
    return with_outputs(text, tmp_path / "made", "at")


def test_blocks_share_their_names_and_their_folder(tmp_path):
    page = "```python\nx = 6\nopen('n', 'w').write('seven');\n```\n```python\nx * 7\n```\n"
    shown = built(page + "```sh\ncat n\n```\n", tmp_path)
    assert "\n42\n" in shown
    assert "\nseven\n" in shown


def test_quiet_and_other_blocks_show_no_output(tmp_path):
    page = "```sh quiet\necho $((6 * 7))\n```\n```py\nundefined\n```\n"
    assert built(page, tmp_path) == page.replace(" quiet", "")


@pytest.mark.parametrize(
    "page",
    [
        "```sh\nfalse\ntrue\n```",
        "```sh quiet\nfalse | cat\n```",
        "```sh\ntrue  # exits 1\n```",
        "```python\nassert 1 > 2\n```",
        "![a chart](made/chart-0.svg)",
    ],
)
def test_a_failure_stops_the_build(page, tmp_path):
    with pytest.raises(ExampleError):
        built(page, tmp_path)


def test_a_chart_is_kept_beside_the_site(tmp_path):
    code = "import hitmiss as hm\nhm.from_counts(tp=5, fp=1, fn=2, tn=9).plot()"
    shown = built(f"```python\n{code}\n```\n\n![<cells>](made/chart-0.svg)", tmp_path)
    assert 'src="at/chart-0.svg" alt="&lt;cells&gt;"' in shown
    assert "<svg" in (tmp_path / "made" / "chart-0.svg").read_text()
