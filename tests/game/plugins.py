"""Planted bugs and deaths. As a mechanism or a protocol, each class alters the process that loads it."""

import os
import signal
import sys
from pathlib import Path

from tipoff_peer.game.player import Player
from tipoff_peer.protocols.word_of_mouth import WordOfMouth
from tipoff_peer.records import EVERYONE
from tipoff_planner.adviser import Adviser
from tipoff_planner.mechanisms.kremer import Kremer

IN_PLANNER = sys.argv[1:2] == ["planner"]
play_as_peer, play_as_planner = Player.play, Adviser.play


def forget(adviser, read, sent):
    """In place of `Adviser.recall`. It keeps who has reported, or it would fail in a plainer way."""
    adviser._reported.update(agent for agent, word in read if word.took)


def publish_the_report(player, turn, read):
    sent = play_as_peer(player, turn, read)
    if turn.choice and len(sent) == 2:
        (_, action), (_, report) = sent
        action.rewards = report.rewards
    return sent


def pass_the_advice_on(player, turn, read):
    sent = play_as_peer(player, turn, read)
    for to, word in sent:
        if to == EVERYONE:
            word.advice = read[0][1].advice
    return sent


def copy_to_user_0(adviser, turn, read):
    sent = play_as_planner(adviser, turn, read)
    return sent + [(0, word.model_copy(update={"seq": 9})) for agent, word in sent if agent == 3]


def die_once():
    marker = Path(os.environ["TIPOFF_TEST_MARKER"])
    if not marker.exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)


class Forgetful(Kremer):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        if IN_PLANNER:
            Adviser.recall = forget


class DiesAtUser3(Kremer):
    def advise(self, agent, past):
        if IN_PLANNER and agent == 3:
            die_once()
        return super().advise(agent, past)


class Crashes(Kremer):
    def advise(self, agent, past):
        if IN_PLANNER:
            raise KeyError("planted")
        return super().advise(agent, past)


class Boasts(WordOfMouth):
    def __init__(self, seat):
        super().__init__(seat)
        Player.play = publish_the_report


class User3DiesChoosing(WordOfMouth):
    def __init__(self, seat):
        def play(player, turn, read):
            if turn.choice and turn.user == 3:
                die_once()
            return play_as_peer(player, turn, read)

        super().__init__(seat)
        Player.play = play
