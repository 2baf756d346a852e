"""Bytes become the text that was saved, or are refused for what they are."""

import bz2
import gzip
import io
import lzma
import pickle
import zipfile

import numpy as np
import pytest

from fastsep.text.reading import InvalidText, decode, read_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text", ["a,b\n", "Größe;Alter\r\n", "é,à\n", "«a»,naïve\nœuf,«a»\n", "[Ü|x_1]" * 40, "€,µ\n"]
)
def test_what_windows_and_excel_save(text, encoding):
    assert decode(text.encode(encoding)) == text
    assert read_text(io.BytesIO(gzip.compress(text.encode(encoding)))) == text


def test_a_named_encoding_is_the_only_one_tried():
    assert decode("Доход".encode("cp1251"), "cp1251") == "Доход"
    with pytest.raises(InvalidText, match="line 2 is not utf-8 text"):
        decode(b"a\n\xe9,b", "utf-8")


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        ("Доход,Жизнь", "cp1251"),
        ("ηλικία,x", "cp1253"),
        ("年齢,喫煙", "shift_jis"),
        ("タバコ,がん", "shift_jis"),
        ("年龄,吸烟", "gbk"),
        ("âge,santé", "mac_roman"),
    ],
)
def test_another_encoding_is_not_taken_for_windows_1252(names, encoding):
    with pytest.raises(InvalidText, match=r"line 2 is not UTF-8 text.*--encoding"):
        decode(f"from,to\n{names}\n".encode(encoding))


def test_western_names_are_not_taken_for_garbled():
    text = "äöüß,educação,Þýðing,päätös,µg/m³,13C (‰),“a”,Œuvre,Škoda,……\n"
    assert decode(text.encode("cp1252")) == text


def test_two_encodings_in_one_file_do_not_make_two_names_of_one():
    with pytest.raises(InvalidText, match="line 2 is not UTF-8 text"):
        decode("Größe,a\n".encode() + "Größe,b\n".encode("cp1252"))


def zipped(*names):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, "a,b")
    return file.getvalue()


def saved(save):
    save(file := io.BytesIO())
    return file.getvalue()


def test_a_binary_file_is_called_what_it_is():
    frame = pytest.importorskip("pandas").DataFrame({"a": [1.5]})
    pytest.importorskip("pyarrow")
    for data, name in [
        (saved(frame.to_parquet), "Parquet"),
        (saved(frame.to_feather), "Feather"),
        (saved(frame.to_stata), "Stata"),
        (saved(lambda file: np.save(file, np.eye(2))), "NumPy"),
        (zipped("[Content_Types].xml", "xl/workbook.xml"), "Excel"),
        (zipped("edges.csv"), "zip archive"),
        (bz2.compress(b"a,b"), "bzip2"),
        (lzma.compress(b"a,b"), "xz"),
        (pickle.dumps([]), "pickle"),
    ]:
        for encoding in (None, "latin-1"):
            with pytest.raises(InvalidText, match=name):
                decode(data, encoding)


@pytest.mark.parametrize("text", ["PAR1,PAR2\n", "PK,PD\n", "X\n", "ARROW1,b\n", "BZh,a\n"])
def test_text_that_starts_like_a_binary_file(text):
    assert decode(text.encode()) == text
