import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cmem import lines

VALUES = [{"text": "ação 连接池 🙂 \u0a0a\u0100\u0a00"}, {"n": 2}, [3]]
TEXT = "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in VALUES)


@pytest.fixture
def read(tmp_path):
    def read(data, offset=0):
        path = tmp_path / "file.jsonl"
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        reports = []
        return list(lines.json_lines(path, offset, reports.append)), [line.split(": ", 1)[1] for line in reports]

    return read


def values(found):
    return [value for _, _, value in found]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("bom", ["", "\ufeff"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\n\n  \n"])
def test_any_saved_form_gives_the_same_values_from_any_line(read, encoding, bom, newline):
    text = TEXT.replace("\n", newline)
    data = (bom + text).encode(encoding)
    found, reports = read(data)
    assert (values(found), reports) == (VALUES, [])
    assert read(data, found[1][0])[0] == read(data, found[0][1])[0] == found[1:]
    assert lines.decode(data) == text


@pytest.mark.parametrize("text", [TEXT.rstrip(), TEXT.replace("\n", "\r"), TEXT.replace("\n", "\n\ufeff\0\0")])
def test_missing_newlines_and_padding_lose_nothing(read, text):
    found, reports = read(text)
    assert (values(found), reports) == (VALUES, [])


def test_an_indented_document_is_one_value(read):
    found, reports = read("".join(json.dumps(value, indent=2) + "\n" for value in VALUES))
    assert (values(found), reports) == (VALUES, [])


def test_a_half_written_line_is_read_once_it_is_whole(read):
    data = TEXT.encode()
    for cut in range(len(data)):
        found, _ = read(data[:cut])
        later, reports = read(data, found[-1][1] if found else 0)
        assert (values(found + later), reports) == (VALUES, [])


def test_a_bad_line_costs_only_itself_and_is_never_quoted(read):
    found, reports = read('{\n{"a": 1}\n{"secret": tru\n' + "[" * 100_000 + '\nx\ny\n{"b": 2}\n')
    assert values(found) == [{"a": 1}, {"b": 2}]
    assert reports == [
        "skipped line 1, which is not valid JSON",
        "skipped line 3, which is not valid JSON",
        "skipped line 4, which is nested too deeply",
        "skipped 2 more unreadable lines",
    ]
    assert read('{"a": 1}\n{"b')[1] == ["skipped line 2, which is incomplete"]


def test_a_line_over_the_limit_is_skipped(read, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE", 2 << 20)
    found, reports = read(json.dumps(["x" * (3 << 20)]) + "\n[1]\n")
    assert (values(found), reports) == ([[1]], ["skipped line 1, which is over 2 MB"])


def test_a_long_line_keeps_every_character(read):
    value = {"text": ("x" * 999 + 'é连🙂"\\') * 9_000}
    assert values(read("\ufeff" + json.dumps(value, ensure_ascii=False))[0]) == [value]


@pytest.mark.parametrize("nuls", [4, 5, 4096])
def test_nuls_at_the_start_are_not_taken_for_utf32(read, nuls):
    assert values(read("\0" * nuls + TEXT)[0]) == VALUES


def test_each_line_may_be_utf8_or_windows_1252(read):
    line = '["decisão"]\n'
    assert values(read(line.encode() + line.encode("cp1252") + line.encode())[0]) == [["decisão"]] * 3


def test_bytes_that_are_not_utf8():
    assert lines.decode("decisão é".encode("cp1252") + b"\n") == "decisão é\n"
    assert lines.decode("é".encode() + b"\xff!") == "é\ufffd!"
    assert lines.decode("café".encode("cp1252")) == "café"
    assert lines.decode("A decisão é usar centavos.\n".encode() + b"it\x92s") == "A decisão é usar centavos.\nit\ufffds"


@given(st.binary())
def test_any_bytes_are_read_without_failing(read, data):
    assert all(0 <= start < end <= len(data) for start, end, _ in read(data)[0])
    lines.decode(data).encode()
