import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trek.seats.hints import near_miss
from trek.seats.line_reader import MAX_LINE_BYTES, LineReader

ANSWER = b'{"id":1,"action":"mouse"}'


def read(*pieces, awaited=(1,)):
    answers, texts = [], []
    reader = LineReader(awaited, lambda *answer: answers.append(answer), texts.append)
    for piece in pieces:
        reader.feed(piece)
    reader.flush()
    return answers, "".join(texts)


@pytest.mark.parametrize(
    "line",
    [
        ANSWER + b"\r",
        b"\xef\xbb\xbf " + ANSWER,
        b'{ "action": "mouse", "id": 1.0, "why": "caf\xe9" }',
    ],
)
def test_answers(line):
    assert read(b"before\n" + line + b"\nafter\n") == ([(1, "mouse")], "before\nafter\n")


@pytest.mark.parametrize(
    "line",
    [
        b'{"id":2,"action":"mouse"}',
        b'{"id":true,"action":"mouse"}',
        b'{"id":[1],"action":"mouse"}',
        b'{"id":1,"type":"turn","action":"mouse"}',
        b'{"id":1}',
        b'["id"]',
        b"considering " + ANSWER,
        b'{"id":' + b"1" * 9000 + b"}",
        b'{"id":' + b"[" * 50_000,
        b" " * MAX_LINE_BYTES + ANSWER,
    ],
    ids=lambda line: repr(line[:30]),
)
def test_anything_else_is_text(line):
    assert read(line + b"\n") == ([], line.decode() + "\n")


@pytest.mark.parametrize("action", [3, None, ["mouse"], "m" * 5000, "\ud800", {"a": "b" * 500}])
def test_an_odd_action_is_handed_in_as_text(action):
    [(_, given)], _ = read(json.dumps({"id": 1, "action": action}).encode() + b"\n")
    assert given and given.encode() != b"mouse"


def test_the_end_of_an_overlong_line_is_no_answer():
    answers, text = read(b"x" * (MAX_LINE_BYTES + 1), b"x", ANSWER + b"\n", ANSWER + b"\n")
    assert answers == [(1, "mouse")] and text.endswith(f"x{ANSWER.decode()}\n")


fragments = st.binary() | st.sampled_from([b"\n", b'"id"', b"{", b"}", b":0", b"\xc3", b"\xa9"])


@given(st.lists(fragments), st.lists(fragments), st.lists(st.integers(0, 200)))
def test_an_answer_is_found_in_any_noise_however_it_is_cut(before, after, cuts):
    noise = b"".join(before) + b"\n", b"".join(after) + b"\n"
    data = noise[0] + ANSWER + b"\n" + noise[1]
    cuts = [0, *sorted(cuts), len(data) + 200]
    pieces = [data[start:end] for start, end in pairwise(cuts)]
    assert read(*pieces) == ([(1, "mouse")], b"".join(noise).decode(errors="replace"))


@pytest.mark.parametrize(
    ("printed", "hint"),
    [
        ("{'id': 1, 'action': 'pig'}", "double quotes"),
        ('{\n  "id": 1,\n  "action": "pig"\n}', "several lines"),
        ('hmm{"id":1,"action":"pig"}', "alone on its line"),
        ('{"action":"pig"}', 'no "id"'),
        ('{"id":"1","action":"pig"}', "is a string"),
        ('{"id":0,"action":"pig"}', 'wrong "id"'),
        ('{"id":1,"move":"pig"}', 'no "action"'),
        ('{"id":1,"action":"pig"}', "stderr"),
    ],
)
def test_near_misses_are_explained(printed, hint):
    assert hint in near_miss(f"{printed}\nmore chatter", 1)


def test_an_echoed_turn_is_no_near_miss():
    assert near_miss('{"type":"turn","id":1,"legal":[]}\ngot {"type":"turn","id":1}', 1) is None
