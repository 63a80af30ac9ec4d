import unicodedata

import pytest

from doorward_training import manifest

COMPOSED, DECOMPOSED = (unicodedata.normalize(form, "Zoë") for form in ("NFC", "NFD"))


@pytest.mark.parametrize("on_disk", [COMPOSED, DECOMPOSED], ids=["composed", "decomposed"])
def test_unicode_composition_makes_no_second_person_and_loses_no_file(on_disk, tmp_path):
    (tmp_path / on_disk).mkdir()
    (tmp_path / on_disk / "1.jpg").write_bytes(b"x")
    assert [sample.person for sample in manifest.read([tmp_path])] == [COMPOSED]
    rows = [f"{name}/1.jpg,{name},{name}" for name in (COMPOSED, DECOMPOSED)]
    (tmp_path / "index.csv").write_text("\n".join(["path,person,session", *rows]), "utf-8")
    (sample,) = set(manifest.read([tmp_path]))
    assert (sample.person, sample.session, sample.path.read_bytes()) == (COMPOSED, COMPOSED, b"x")


def test_a_no_break_space_makes_no_second_person(tmp_path):
    (tmp_path / "index.csv").write_text("path,person\n1.jpg,Bo Li\n2.jpg,Bo\u00a0Li\n", "utf-8")
    assert {sample.person for sample in manifest.read([tmp_path])} == {"Bo Li"}
