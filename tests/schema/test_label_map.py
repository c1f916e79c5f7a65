import pandas as pd
import pytest

import hitmiss as hm

TRUTH = ["café", "tea", "bun", "pie"]
SAID = ["tea", "tea", "pie", "tea"]
PAIRS = "café,drink\ntea,drink\nbun,food\npie,food\n"


def merged(label_map, **options):
    report = hm.evaluate(TRUTH, SAID, label_map=label_map, **options)
    return report.labels, report["accuracy"].value


@pytest.mark.parametrize(
    "given",
    [
        "café=drink, tea=drink, bun=food, pie=food",
        ["CAF?=drink", " t* = drink ", "*=food"],
        {"drink": ["café", "tea"], "food": {"bun", "pie", "cake"}},
        pd.Series({"café": "drink", "Tea": "drink", "bun": "food", "pie": "food"}),
    ],
)
def test_ways_to_give_a_map(given):
    assert merged(given) == (("drink", "food"), 0.75)


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("m.csv", PAIRS, "utf-8"),
        ("m.csv", "Class;Family\r\n" + PAIRS.replace(",", ";").replace("\n", "\r\n"), "utf-8-sig"),
        ("m.csv", "kind,bucket\n" + PAIRS + "\n,\n", "cp1252"),
        ("m.csv", ",old_label,new_label\n0,café,drink\n1,tea,drink\n2,*,food\n", "utf-8"),
        ("m.csv", "category,subcategory\ndrink,café\ndrink,tea\nfood,*\n", "utf-8"),
        ("m.tsv", PAIRS.replace(",", "\t"), "utf-16"),
        ("m.txt", "# drinks, hot\ncafé = drink\ntea = drink\n\n*=food\n", "utf-8"),
        ("m.csv", "# menu\n#v2\nclass,family\n" + PAIRS, "utf-8-sig"),
        ("m.csv", "# menu, v2\n\n# a, b, c\nlabel,name\n" + PAIRS + "# the end\n", "cp1252"),
        ("m.csv", "# menu,\n" + PAIRS + "# the end,\n", "utf-8"),
        ("m.csv", "# menu\n" + PAIRS, "utf-8"),
        ("m.csv", "# class,family\n" + PAIRS, "utf-8"),
        ("m.tsv", "# menu, v2\n# b, c\nclass\tfamily\n" + PAIRS.replace(",", "\t"), "utf-16"),
        ("m.txt", PAIRS.replace(",", "="), "utf-8"),
        ("m.json", '{"café": "drink", "tea": "drink", "*": "food"}', "utf-8-sig"),
        ("m.json", '{"drink": ["café", "tea"], "food": ["bun", "pie"]}', "utf-8"),
        (
            "m.json",
            '[{"a": "café", "b": "drink"}, {"a": "tea", "b": "drink"}, {"a": "*", "b": "food"}]',
            "utf-8",
        ),
        ("m.toml", 'drink = ["café", "tea"]\nfood = ["*"]', "utf-8"),
    ],
)
def test_files_as_people_save_them(tmp_path, name, text, encoding):
    (path := tmp_path / name).write_bytes(text.encode(encoding))
    assert merged(path) == merged([str(path)]) == (("drink", "food"), 0.75)


@pytest.mark.parametrize("top", ["", "# tags\n", "# tags, v2\nclass,family\n"])
def test_a_class_with_a_hash_is_no_comment(tmp_path, top):
    (path := tmp_path / "m.csv").write_text(top + "#vegan,diet\n# of seats,size\nketo,diet\n")
    truth = ["#vegan", "# of seats", "keto"]
    assert hm.evaluate(truth, truth, label_map=path).labels == ("diet", "size")


def test_families_spelled_two_ways_can_be_kept_apart():
    rules = ["café=Drink", "tea=drink", "*=food"]
    assert merged(rules, exact_labels=True) == (("Drink", "drink", "food"), 0.5)


def test_a_class_with_a_star_is_no_pattern():
    report = hm.evaluate(["A*", "A", "AB"], ["A", "A", "A"], label_map="A*=A")
    assert report.labels == ("A", "AB")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (["tea=drink", "tea=food"], "sends 'tea' to 'drink' and 'food'"),
        (["t*=drink", "*a=food"], "sends 'tea' to 'drink' and 'food'"),
        (["tea=drink", "TEA=food"], "matches no class"),
        ({"drink": ["tea"], "food": ["tea"]}, "sends 'tea'"),
        ("t.*=drink", "matches no class.\nIn a pattern, . is any text"),
        (["café=drink", "tae=drink"], "'tae=drink' of label_map.* matches no class"),
        (["café=Drink", "tea=drink"], "label_map.* has the families 'Drink' and 'drink'"),
        ("*=all", "merges every class"),
        ("tea", "no rule and no file"),
        ("tea=", "no rule"),
        ({"tea": None}, "without its other half"),
        ({"drink": {"hot": "tea"}}, "nested"),
        (3, "has a int"),
    ],
)
def test_bad_maps(given, message):
    with pytest.raises(hm.InputError, match=message):
        merged(given)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("m.csv", "tea,drink\nbun,\n", "line 2 of .*m.csv has 'bun' alone"),
        ("m.csv", "tea,drink,hot\nbun,food,cold\n", "3 columns"),
        ("m.csv", "class,family\n", "no rule"),
        ("m.txt", "tea=drink\nbun\n", "line 2 of .*m.txt has 'bun', which is no rule"),
        ("m.json", '{"tea": "drink", "tea": "food"}', "sends 'tea'"),
        ("m.json", '{"tea": ', "cannot read m.json"),
        ("m.json", '{"drink": {"tea": "hot"}}', "nested"),
    ],
)
def test_bad_files(tmp_path, name, text, message):
    (path := tmp_path / name).write_text(text)
    with pytest.raises(hm.InputError, match=message):
        merged(path)


def test_a_pattern_for_predictions_alone_cannot_tell_invented_ones():
    with pytest.raises(hm.InputError, match="matches only predictions"):
        hm.evaluate(["bill", "ship"], ["bill.late", "ship"], label_map="bill.*=bill")


@pytest.mark.parametrize(
    "text",
    [
        "class,family,\na,x,\nb,x,\n",
        "a,x,\nb,x,\n",
        "remarks,family,class\nchecked,x,a\n,x,b\n",
        "Our classes,\n,\nclass,family\na,x\nb,x\n",
    ],
)
def test_titles_and_further_columns_are_left_alone(tmp_path, text):
    (path := tmp_path / "map.csv").write_text(text)
    report = hm.evaluate([*"abc"], [*"bac"], label_map=path)
    assert (report.labels, report["accuracy"].value) == (("c", "x"), 1)
