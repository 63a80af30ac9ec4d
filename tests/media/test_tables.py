import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doorward.access import names
from doorward.errors import InputError
from doorward.media import tables
from doorward.media.files import Upload

ROWS = [{"person": "Zoë O'Brien", "path": "a b/1,2.jpg"}, {"person": "007", "path": "c;d.wav"}]


def read(text, encoding="utf-8"):
    return tables.read_table(Upload("list.csv", io.BytesIO(text.encode(encoding))), ["person", "path"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        'person,path\nZoë O\'Brien,"a b/1,2.jpg"\n007,c;d.wav',
        'sep=;\r\nPerson;Path\r\nZoë O\'Brien;a b/1,2.jpg\r\n007;"c;d.wav"\r\n;\r\n',
        "Our door\t\r\r path \tPERSON\ra b/1,2.jpg\tZoë O'Brien \r\t\rc;d.wav\t007\r",
        'person,path,,\nZoë O\'Brien, "a b/1,2.jpg",,\n007,c;d.wav,,\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text, encoding):
    assert read(text, encoding) == ROWS


@given(st.text(st.characters(categories=["L"]), min_size=1, max_size=12))
def test_utf8_is_never_taken_for_another_encoding(name):
    assert read(f"person,path\n{name},a.jpg\n")[0]["person"] == name


def test_rows_know_their_lines():
    assert [row.line for row in read('title\nperson,path\n\na,"b\nc"\nd\n')] == [4, 6]


@pytest.mark.parametrize(
    "text, message",
    [
        ("person;file\na;b\n", "no column named path"),
        ("person,path\na,b\nc,d.wav#t=1,2\n", "line 3: 3 cells under 2 columns"),
        ("person,path,\nc,d.wav#t=1,2\n", "line 2: 3 cells under 2 columns"),
        ('person,path\na,"b\nc,d\n', "line 2: .*quotes"),
        ("person,path,Path\n", "named twice"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_place(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_formulas_are_written_as_text_and_numbers_as_numbers():
    file = io.StringIO(newline="")
    tables.write_table(file, ["a"], [["=1+1", " @x", "-2+3", -2.5, "李雷", "a;=1", None]])
    assert list(csv.reader(file.getvalue().splitlines()))[1] == [
        *("'=1+1", "' @x", "'-2+3", "-2.5", "李雷", "a;=1", "")
    ]
    assert '"a;=1"' in file.getvalue()


@pytest.mark.parametrize("name", ["Zoë O'Brien", "李雷", "=1+1", "<b>", "a/b#", "علی\u200cرضا"])
def test_names_stay_as_typed(name):
    assert names.clean(f" {name}\n") == name


@pytest.mark.parametrize("name", ["", " ", "\u200d", "a\x1b[2J", "a\0", "a\u202eb", "\udce9", "x" * 65])
def test_names_that_would_garble_a_terminal_are_refused(name):
    with pytest.raises(InputError, match="the name"):
        names.clean(name)


def test_one_resident_has_one_key():
    assert names.key("Zoe\u0308  o'brien") == names.key("ZOË O'Brien") != names.key("Zoe O'Brien")


@pytest.mark.parametrize(
    "text", ["a\n" + "1\n" * 250_000, "a" + ",b" * 4000 + "\n" + "1\n" * 600], ids=["long", "wide"]
)
def test_a_table_that_would_fill_the_memory_is_refused(text, tmp_path):
    (tmp_path / "big.csv").write_text(text)
    with pytest.raises(InputError, match="limit of 250,000 lines or 2,000,000 cells"):
        tables.read_table(tmp_path / "big.csv", ["a"])
