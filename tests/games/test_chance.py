"""The chance stream is part of the log format: these values may never change."""

import struct
from collections import Counter
from hashlib import sha256
from itertools import permutations

from trek.games.chance import Chance, derive


def words(seed, blocks):
    stream = b"".join(sha256(seed + struct.pack(">Q", n)).digest() for n in range(blocks))
    return [word for (word,) in struct.iter_unpack(">I", stream)]


def test_the_stream_is_sha256_of_the_seed_and_a_counter():
    chance = Chance(b"seed")
    assert [chance.below(1 << 32) for _ in range(24)] == words(b"seed", 3)


def test_words_that_would_bias_a_draw_are_skipped():
    bound, chance = 3 << 30, Chance(b"seed")
    fair = [word for word in words(b"seed", 4) if word < bound]
    assert len(fair) < 32
    assert [chance.below(bound) for _ in fair] == fair


def test_a_roll_is_one_more_than_a_draw_below_six():
    chance = Chance(b"seed")
    assert [chance.roll() for _ in range(16)] == [word % 6 + 1 for word in words(b"seed", 2)]


def test_a_shuffle_swaps_from_the_last_item_down():
    expected = list("abcdefgh")
    for last, word in zip(range(7, 0, -1), words(b"seed", 1), strict=False):
        other = word % (last + 1)
        expected[last], expected[other] = expected[other], expected[last]
    assert Chance(b"seed").shuffled("abcdefgh") == expected


def test_every_order_is_about_as_likely():
    chance = Chance(b"seed")
    orders = Counter(tuple(chance.shuffled("abc")) for _ in range(6000))
    assert all(900 < orders[order] < 1100 for order in permutations("abc"))


def test_a_derived_seed():
    assert derive(b"seed", "dice") == sha256(b"trek-seed-v1\ndice\nseed").digest()
