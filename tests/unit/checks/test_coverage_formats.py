import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forge_tui.checks.coverage_formats import BadReport, Unit, parse_report


def lcov(hits):
    return "TN:\nSF:a.py\nFN:1,2,f\n" + "".join(f"DA:{n},{h}\n" for n, h in hits.items()) + "end_of_record\n"


def cobertura(hits):
    lines = "".join(f'<line number="{n}" hits="{h}"/>' for n, h in hits.items())
    body = f"<methods><method><lines>{lines}</lines></method></methods><lines>{lines}</lines>"
    return f'<?xml version="1.0" ?>\n<coverage><class filename="a.py">{body}</class></coverage>\n'


def coverprofile(hits):
    return "mode: count\n" + "".join(f"a.py:{n}.2,{n}.9 1 {h}\n" for n, h in hits.items())


WRITERS = st.sampled_from([lcov, cobertura, coverprofile])
HITS = st.dictionaries(st.integers(1, 9999), st.integers(0, 10**9), min_size=1, max_size=8)


@given(
    WRITERS, HITS, st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])
)
def test_every_format_reads_back_what_was_written(writer, hits, line_end, encoding):
    report = parse_report(writer(hits).replace("\n", line_end).encode(encoding))
    assert {unit.first: unit.hits for unit in report.files["a.py"]} == hits


@settings(max_examples=400)
@given(
    WRITERS,
    st.lists(
        st.tuples(st.integers(0, 200), st.integers(0, 6), st.binary(max_size=4)), min_size=1, max_size=3
    ),
)
def test_a_damaged_report_is_refused_or_sane(writer, edits):
    raw = writer({1: 1, 20: 0, 300: 7}).encode()
    for start, size, junk in edits:
        start %= len(raw)
        raw = raw[:start] + junk + raw[start + size :]
    with contextlib.suppress(BadReport):
        for units in parse_report(raw).files.values():
            assert all(unit.first <= unit.last and unit.hits >= 0 and unit.weight > 0 for unit in units)


def test_repeated_go_blocks_merge_and_keep_their_weight():
    report = parse_report(b"mode: set\nm/a.go:3.9,6.2 4 0\nm/a.go:3.9,6.2 4 1\nm/a.go:8.1,8.3 0 0\n")
    assert report.files == {"m/a.go": [Unit(3, 6, 4, 1)]}


def test_repeated_lcov_records_add_up():
    report = parse_report((lcov({1: 0, 2: 1}) + lcov({1: "2,checksum"})).encode())
    assert [unit.hits for unit in report.files["a.py"]] == [2, 1]


@pytest.mark.parametrize(
    ("raw", "reason"),
    [
        (b" \n", "is empty"),
        (b'{"files": {}}', "LCOV, Cobertura XML or Go"),
        (b"SF:a.py\nDA:1,1\n", "cut short"),
        (b"SF:a.py\nDA:one,1\nend_of_record", "at line 2"),
        (b"mode: set\na.go:1.1,2.2 1", "at line 2"),
        (b"<coverage><packages>", "not valid XML"),
        (b"<testsuite/>", "not Cobertura"),
    ],
)
def test_a_bad_report_says_why(raw, reason):
    with pytest.raises(BadReport, match=reason):
        parse_report(raw)
