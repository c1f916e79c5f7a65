import gzip
import threading

import pytest
from pyarrow import csv

from hitmiss.errors import InputError
from hitmiss.io.formats import limits

CLEAN = "y,guess,p\ncat,cat,0.5\ndog,cat,0.25\ndog,dog,1\ncat,dog,0.125\n"
TABLE = {
    "y": ["cat", "dog", "dog", "cat"],
    "guess": ["cat", "cat", "dog", "dog"],
    "p": [0.5, 0.25, 1, 0.125],
}
HEADER, BODY = CLEAN.split("\n", 1)

FORMS = {
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "Hive's separator": CLEAN.replace(",", "\x01"),
    "full-width numbers": CLEAN.replace("0.25", "\uff10\uff0e\uff12\uff15"),
    "spaces": CLEAN.replace(",", " "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("0.5", '"0,5"').replace("0.25", '"0,25"'),
    "padding": CLEAN.replace(",", " , "),
    "space before a quote": CLEAN.replace(",cat", ', "cat"'),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "doubled carriage returns": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN[:-1],
    "DOS end mark": CLEAN + "\x1a",
    "declared separator": "sep=:\n" + CLEAN.replace(",", ":"),
    "title": "Results of run 4\n" + CLEAN,
    "title with a comma": "Results, run 4\n" + CLEAN,
    "title as wide as the table": "Results, run 4, final\n\n" + CLEAN,
    "padded title": "Model:,v2,\n,,\n" + CLEAN,
    "comments": "# seed=1, folds=5, model=a\n" + CLEAN,
    "pasted Markdown": f"```csv\n{CLEAN}```\n",
    "empty rows": "\n" + CLEAN.replace("\ndog", '\n\n,,\n  \n"","",""\ndog') + ",,\n\n",
    "separator after each row": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "separators after the header": f"{HEADER},,\n{BODY}",
    "files joined end to end": CLEAN.replace("dog,dog", f"\ufeff{HEADER}\n{HEADER}\ndog,dog"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_as_the_clean_file(read, form):
    assert read(FORMS[form], ["p"]) == TABLE


def test_a_column_may_change_its_type_late(read):
    columns = read("y,p\n" + "1,0.250000000000\n" * 150_000 + "007,40%\n", ["p"])
    assert (len(columns["y"]), columns["y"][-1], columns["p"][-2:]) == (150_001, "007", [0.25, 0.4])


def test_repeated_and_blank_names_are_told_apart(opened):
    table = opened(",p,y,p,Unnamed: 4,\n0,0.1,a,0.2,1,\n")
    assert table.columns == (
        "column 1", "p (column 2)", "y", "p (column 4)", "Unnamed: 4", "column 6",
    )  # fmt: skip
    assert table.unnamed == {"column 1", "Unnamed: 4", "column 6"}
    assert table.named


def test_row_names_from_r_do_not_shift_the_columns(read):
    columns = read('"y" "p"\n"7" "a b" 0.5\n"9" "c" 0.25\n')
    assert columns == {"column 1": ["7", "9"], "y": ["a b", "c"], "p": ["0.5", "0.25"]}


def test_a_header_from_savetxt(read):
    assert read("# y p\n1 0.5\n0 0.25\n") == {"y": ["1", "0"], "p": ["0.5", "0.25"]}


@pytest.mark.parametrize(
    "text",
    [
        BODY,
        "a cat cat\nb dog cat\nc cat dog\n",
        "1\n0\n1\n",
        "0.5,0.5\n0.1,0.9\n",
        "a\tHi you\na\tBye\n",
    ],
)
def test_a_row_of_data_is_not_used_up_as_a_header(read, opened, text):
    with pytest.raises(InputError, match=r"(?s)Line 1 .*header=False"):
        read(text)
    assert len(read(text, header=False)["1"]) == text.count("\n")
    assert not opened(text, header=False).named


@pytest.mark.parametrize(
    "text",
    [
        "0,1\n0.2,0.8\n0,1\n",
        ",0\n0,1\n1,0\n",
        "y,0,1\na,0.2,0.8\nb,1,0\n",
        "true,y\ntrue,a\nno,b\n",
    ],
)
def test_headings_that_resemble_values(lines, text):
    assert lines(text) == [2, 3]


@pytest.mark.parametrize("values", [["0,5", "0,25"], ["a|b", "a|c", "a", "b"], ["x, y", "z", "z"]])
def test_one_column_may_hold_separators(read, values):
    assert read("\n".join(["v", *values])) == {"v": values}


def test_an_empty_line_in_one_column_is_an_empty_cell(read):
    assert read('y\na\n\nb\n""\n\n\n') == {"y": ["a", None, "b", None]}


def test_a_row_with_only_an_unread_cell_is_still_a_row(lines):
    assert lines("y,p,note\na,1,\n,,late\n,,\nb,0,\n") == [2, 3, 5]


def test_lines_count_titles_gaps_and_long_cells(lines):
    assert lines('Title\n\ny,p,text\na,1,"one\ntwo"\n\nb,0,x\n,,\nb,1,z\n') == [4, 7, 9]


@pytest.mark.parametrize(
    ("text", "width"),
    [
        ("a cat cat\nb dog cat\nc dog dog\n", 3),
        ("cat cat\ndog cat\n", 2),
        ("cat 0.5\ndog 0.25\n", 2),
        ("a cat\nb dog\nc dog\nd cat\n", 2),
        ("class 1\nclass 2\nclass 1\n", 1),
        ("very high risk\nvery low risk\nvery low risk\n", 1),
        ("New York\nLos Angeles\nSan Diego\nEl Paso\n", 1),
    ],
)
def test_spaces_with_no_header_separate_columns_but_not_the_words_of_a_label(read, text, width):
    assert len(read(text, header=False)) == width


def test_a_databases_null_is_no_value(read, opened):
    text = "y\tp\tn\na\t\\N\t1\n\\N\t0.5\t\\N\n\\No\t1\t2\n"
    columns = read(text, ["p", "n"])
    assert columns["y"] == opened(text).head().columns["y"].to_pylist() == ["a", None, "\\No"]
    assert str([columns["p"], columns["n"]]) == "[[nan, 0.5, 1.0], [1.0, nan, 2.0]]"


def test_a_header_alone_has_no_rows(opened):
    table = opened("y,p\n")
    assert (table.columns, table.head().rows, list(table.batches(["y"]))) == (("y", "p"), 0, [])


def test_malformed_lines_are_counted_through_the_file(read, small_blocks):
    small_blocks(64)
    with pytest.raises(InputError, match=r"2 lines .* 3 fields \(first: line 6, with 2"):
        read(CLEAN + "cat,dog\n" + BODY * 9 + "cat,dog,0,5\n")


def test_unquoted_decimal_commas_do_not_shift_the_columns(read):
    with pytest.raises(InputError, match=r"3 lines .*line 2, with 4"):
        read("y,guess,p\n1,1,0,5\n0,1,0,25\n0,0,0,75\n")


@pytest.mark.parametrize(
    "texts",
    [['"open', "plain", "end"], ['"open', "plain", 'a 3" nail'], ['"a" b', '6" by 2"', '"']],
)
@pytest.mark.parametrize("size", [16, 4096])
def test_stray_quotes_are_text(read, small_blocks, texts, size):
    small_blocks(size)
    assert read("p,text\n" + "".join(f"1,{text}\n" for text in texts))["text"] == texts


def test_proper_quotes_still_quote_beside_stray_ones(read):
    text = 'p,text\n1,"open\n0,"a, ""b""\nc"\n1,"say \\"x\\", then"\n'
    assert read(text)["text"] == ['"open', 'a, "b"\nc', 'say "x", then']


def test_a_span_of_whole_rows_is_ambiguous(read):
    text = 'p,text\n1,"open\n0,plain\n1,size 9"\n0,end\n'
    with pytest.raises(InputError, match=r"(?s)Lines 2 to 4 .*quotes=False"):
        read(text)
    assert read(text, quotes=False)["p"] == ["1", "0", "1", "0"]
    assert read(text, quotes=True)["p"] == ["1", "0"]


def test_prose_with_commas_is_not_taken_for_rows(read):
    assert read('p,text\n1,"Dear all\nwell, hello"\n0,x\n')["p"] == ["1", "0"]


def test_an_unclosed_quote_waits_no_longer_than_the_line_limit(read, small_blocks, monkeypatch):
    small_blocks(64)
    monkeypatch.setattr(limits, "LINE_BYTES", 200)
    assert len(read('p,text\n1,"open\n' + "0,x\n" * 500)["p"]) == 501


@pytest.mark.parametrize("before", ["", "y,p\n" + "a,1\n" * 40_000], ids=["first", "late"])
def test_the_line_limit(read, before):
    with pytest.raises(InputError, match="line of over 16 MiB"):
        read(gzip.compress(before.encode() + b"x" * (20 << 20), 1))


def test_the_column_limit(read):
    with pytest.raises(InputError, match="more than 50,000 columns"):
        read("a," * limits.COLUMNS + "a\n")


@pytest.mark.parametrize(
    "text",
    [
        "| y | p |\n|---|--:|\n| a | 1 |\n| b | 2 |\n",
        "y,p\n---,---\na,1\nb,2\n",
        "y | p\n---+---\na | 1\nb | 2\n",
        "# model, seed\n# tuned\ny,p\na,1\nb,2\n",
    ],
)
def test_rules_and_comments_around_the_header_are_not_rows(read, text):
    columns = read(text)
    assert (columns["y"], columns["p"]) == (["a", "b"], ["1", "2"])


@pytest.mark.parametrize("name", ["id", "caption"])
@pytest.mark.parametrize("filler", ["", ",", " , ", '"",""', "{},y", "\ufeff{},y"])
def test_filler_is_seen_in_a_column_whose_values_all_differ(opened, name, filler):
    ids = [f"r{number}" for number in range(1500)]
    lines = [f"{name},y", *(f"{one},cat" for one in ids)]
    lines.insert(1400, filler.format(name))
    (batch,) = opened("\n".join(lines)).batches([name])
    assert batch.columns[name].to_pylist() == ids
    assert batch.line(1499) == 1502


def test_a_small_file_is_parsed_once_and_on_no_thread(opened, monkeypatch):
    threads, read_csv = [], csv.read_csv

    def noted(*arguments):
        threads.append(threading.current_thread())
        return read_csv(*arguments)

    monkeypatch.setattr(csv, "read_csv", noted)
    table = opened("id,y\n" + "".join(f"{number},cat\n" for number in range(1000)))
    assert [batch.rows for batch in table.batches(["id", "y"])] == [1000]
    assert threads == [threading.current_thread()]
