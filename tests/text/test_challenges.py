import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crewline.core import challenges
from crewline.core.challenges import is_right, new_challenge
from tests.support.puzzles import solve


def seeded_puzzles(seed, count):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(challenges, "_random", random.Random(seed))
        return [new_challenge() for _ in range(count)]


@given(st.integers())
def test_the_question_alone_gives_the_answer(seed):
    for puzzle in seeded_puzzles(seed, 10):
        assert is_right(puzzle.answer, solve(puzzle.question))
        assert not is_right(puzzle.answer, puzzle.question)


def test_puzzles_do_not_repeat():
    puzzles = seeded_puzzles(1, 1000)
    assert len({puzzle.question for puzzle in puzzles}) == 1000
    assert len({puzzle.answer for puzzle in puzzles}) > 990


@pytest.mark.parametrize(
    "typed",
    [
        *("otter panda zebra", "  Otter  PANDA\nzebra\r\n", '"otter panda zebra".'),
        *("“otter, panda, and zebra”", "**otter panda zebra**", "The answer is: otter panda zebra"),
        *('["otter","panda","zebra"]', "1. otter\n2. panda\n3. zebra"),
    ],
)
def test_an_answer_counts_however_it_is_typed(typed):
    assert is_right("otter panda zebra", typed)


@pytest.mark.parametrize("typed", ["", ".", "otter", "panda otter", "otter panda zebra"])
def test_other_words_or_another_order_are_wrong(typed):
    assert not is_right("otter panda", typed)
