"""An agent: she asks, hears her advice, sees her earlier friends, chooses, and reports to the planner."""

from functools import cache
from itertools import repeat

from tipoff_broker.game import (
    ACTION_SEQ,
    LETTERS,
    NOTHING,
    REPORT_SEQ,
    Behaviour,
    Choice,
    Mail,
    Outlook,
    Part,
    Turn,
    Word,
)
from tipoff_broker.topics import PLANNER
from tipoff_peer.records import EVERYONE


def choose(
    behaviour: Behaviour,
    outlook: Outlook,
    message: tuple[int, str] | None,
    saw_b: tuple[int, ...],
    tolerance: float,
) -> int:
    """Her option in one round. With no advice, one who would have obeyed has to think for herself too."""
    if behaviour == "stubborn":
        return 0
    default = message[0] if message else 0
    if message and behaviour == "obedient":
        return default
    for belief in outlook.beliefs:
        if belief.message == message and belief.saw_b in (saw_b, None):
            gain = -belief.advantage if default else belief.advantage
            return 1 - default if gain * belief.probability > tolerance else default
    return default


class Player:
    """A `Role`. She has one turn, so there is nothing to remember but what she sent."""

    def __init__(self, part: Part) -> None:
        self._part = part

    def play(self, turn: Turn, read: Mail) -> Mail:
        if turn.ask:
            seq, rounds = turn.ask
            return [(PLANNER, Word(seq=seq, direct=True, asks=rounds))]
        if turn.choice is None:
            return []
        heard = dict(read)
        advice = heard.pop(PLANNER, None)
        took = self._choose(turn.choice, advice, heard)
        action = EVERYONE, Word(seq=ACTION_SEQ, took=took)
        return [action, (PLANNER, self._report(took, turn.choice.lost))] if advice else [action]

    def recall(self, read: Mail, sent: Mail) -> None:
        pass

    def news(self) -> dict[str, list[int]]:
        return {}

    def _choose(self, choice: Choice, advice: Word | None, actions: dict[int, Word]) -> str:
        friends = sorted({friend for outlook in choice.outlooks for friend in outlook.watched})

        @cache  # Most rounds look alike to her.
        def letter(number: int, told: int, *seen: str) -> str:
            if number < 0:
                return NOTHING
            outlook = choice.outlooks[number]
            took_b = {friend for friend, took in zip(friends, seen, strict=True) if took == LETTERS[1]}
            saw_b = tuple(friend for friend in outlook.watched if friend in took_b)
            message = advice.messages[told] if advice and told >= 0 else None
            return LETTERS[choose(choice.behaviour, outlook, message, saw_b, self._part.tolerance)]

        told = advice.advice if advice else repeat(-1)
        return "".join(map(letter, choice.outlook, told, *(actions[friend].took for friend in friends)))

    def _report(self, took: str, lost: list[int]) -> Word:
        """Only now does she learn a reward, and only that of the option she took."""
        letters = list(took)
        for number in lost:
            letters[number] = NOTHING
        rewards = [
            a if letter == LETTERS[0] else b if letter == LETTERS[1] else None
            for letter, a, b in zip(letters, *self._part.rewards, strict=True)
        ]
        return Word(seq=REPORT_SEQ, direct=True, took="".join(letters), rewards=rewards)
