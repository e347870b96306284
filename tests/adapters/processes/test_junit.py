from random import Random

import pytest

from turnkeep.adapters.shell.junit import (
    MAX_ERROR_CHARACTERS,
    MAX_ID_CHARACTERS,
    MAX_TESTS,
    Tally,
    Unusable,
)

SAMPLE = b"""<?xml version="1.0" encoding="UTF-8"?>
<testsuites><testsuite name="outer" time="0.1"><testsuite name="inner">
  <testcase name="/tree/a and /treetop" time="0.2"><system-out>noise</system-out></testcase>
  <testcase classname="pkg" name="b"><failure message="No"><![CDATA[1 < 2]]></failure></testcase>
  <testcase classname="pkg" name="b"/>
  <testcase classname="pkg" name="b #2"/>
  <testcase classname="pkg" name="c"><error>late</error><skipped/></testcase>
  <testcase classname="pkg" name="d" status="notrun"/>
  <testcase classname="pkg" name="e"><skipped message="&quot;soon&quot;"/></testcase>
</testsuite></testsuite></testsuites>"""
PIECES = [
    *(b"<testcase>", b"</testcase>", b"<testcase/>", b"<failure>x</failure>", b"<skipped/>"),
    *(b"<!DOCTYPE a>", b"&a;", b"&#0;", b"\xff", b"\0", b"<!--", b"]]>", b"x" * 5000, b"-16"),
]


def read(content):
    tally = Tally("/tree", {}, 2**25)
    tally.add("r.xml", content)
    return tally.report()


def test_each_test_has_one_result_and_an_id_of_its_own():
    assert read(SAMPLE) == (
        ("outer > inner > a and /treetop", "pkg::b", "pkg::b #2"),
        (("pkg::b #3", "No\n1 < 2"), ("pkg::c", "late")),
        ("pkg::d", "pkg::e"),
        None,
    )


def test_long_ids_stay_apart_and_errors_are_cut():
    name, error = "n" * 5000, "e" * 100_000
    cases = (f'<testcase name="{name}{n}{name}"><error>{error}</error></testcase>' for n in "ab")
    failed = dict(read(f"<testsuite>{''.join(cases)}</testsuite>".encode()).failed)
    assert [len(name) <= MAX_ID_CHARACTERS and "#" not in name for name in failed] == [True] * 2
    assert set(map(len, failed.values())) == {MAX_ERROR_CHARACTERS}


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        (b'<!DOCTYPE a [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><testsuite>&b;</testsuite>', "a DTD"),
        (b'<!DOCTYPE a SYSTEM "other.dtd"><testsuite/>', "a DTD"),
        ("<!DOCTYPE a><testsuite/>".encode("utf-16")[2:], "a DTD"),
        (b"<testsuite>&a;</testsuite>", "undefined entity"),
        (b"<html><testcase/></html>", "not JUnit"),
        (b'<?xml version="1.0" encoding="none"?><testsuite/>', "unknown encoding"),
        (b"<testsuite>" * 1000, "nested too deeply"),
        (b"<testsuite>" + b"<testcase/>" * (MAX_TESTS + 1), "too large"),
    ],
    ids=range(8),
)
def test_an_unusable_report_is_named_with_its_fault(content, fault):
    with pytest.raises(Unusable, match=f"^r.xml .*{fault}"):
        read(content)


def test_a_damaged_report_gives_distinct_tests_or_a_fault():
    usable = 0
    for random in map(Random, range(3000)):
        content = bytearray(SAMPLE)
        for _ in range(random.randint(1, 3)):
            start, other = random.randrange(len(content)), random.randrange(len(SAMPLE))
            piece = random.choice([random.choice(PIECES), SAMPLE[other : other + 80], b""])
            content[start : start + random.choice([0, 1, 20])] = piece
        try:
            report = read(bytes(content))
        except Unusable:
            continue
        usable += 1
        ids = [*report.passed, *(name for name, _ in report.failed), *report.skipped]
        assert len(set(ids)) == len(ids) <= content.replace(b"\0", b"").count(b"<testcase")
    assert 100 < usable < 2900
