"""The planner of a run, with no I/O: questions and reports in, advice out, for all rounds at once."""

from collections.abc import Iterator

from tipoff_broker.game import ASKS, LETTERS, NOTHING, Brief, Mail, Part, Turn, Word
from tipoff_planner.course import Course
from tipoff_planner.game import Game
from tipoff_planner.graph import Graph
from tipoff_planner.mechanisms import find
from tipoff_planner.priors import Prior
from tipoff_planner.round import Advice, Round, round_secret
from tipoff_planner.schedule import Design


def brief(design: Design, rounds: int, secret: int) -> Brief:
    options, graph = design.game.options, design.game.graph
    priors = zip(options.names, (options.a, options.b), strict=True)
    return Brief(
        priors={name: (prior.edges.tolist(), prior.weights.tolist()) for name, prior in priors},
        ids=list(graph.ids),
        starts=graph.indptr.tolist(),
        friends=graph.indices.tolist(),
        mechanism=design.name,
        hub_degree=design.hub_degree,
        lossy=design.lossy,
        concedes=design.concedes,
        rounds=rounds,
        secret=secret,
    )


class Adviser:
    """A `tipoff_broker.game.Role`. Reading a packet a second time changes nothing."""

    def __init__(self, part: Part) -> None:
        assert part.brief
        plan = part.brief
        priors = {name: Prior(*pieces) for name, pieces in plan.priors.items()}
        game = Game(priors, Graph(plan.ids, plan.starts, plan.friends))
        design = Design(game, find(plan.mechanism), plan.hub_degree, plan.lossy, plan.concedes)
        start, secret = Course(design), str(plan.secret).encode()
        self._names = list(priors)
        self._rounds = [Round(design, round_secret(secret, str(n)), start) for n in range(plan.rounds)]
        self._guaranteed = list(range(plan.rounds))
        self._reported: set[int] = set()

    def play(self, turn: Turn, read: Mail) -> Mail:
        return list(self._answer(read))

    def recall(self, read: Mail, sent: Mail) -> None:
        list(self._answer(read))
        # What she was told stands, even if the mechanism would now say something else.
        for agent, word in sent:
            told = [Advice(self._names[option], flag) for option, flag in word.messages]
            for current, index in zip(self._rounds, word.advice, strict=True):
                if index >= 0:
                    current.answers[agent] = told[index]

    def news(self) -> dict[str, list[int]]:
        void: dict[str | None, list[int]] = {}
        for number in self._guaranteed:
            void.setdefault(self._rounds[number].void, []).append(number)
        self._guaranteed = void.pop(None, [])
        return {why: numbers for why, numbers in void.items() if why}

    def _answer(self, read: Mail) -> Iterator[tuple[int, Word]]:
        for agent, word in read:
            if word.asks:
                yield agent, self._advise(agent, word)
            elif agent not in self._reported:
                self._reported.add(agent)
                names = dict(zip(LETTERS, self._names, strict=True))
                for current, letter, reward in zip(self._rounds, word.took, word.rewards, strict=True):
                    if letter != NOTHING and reward is not None:
                        current.report(agent, names[letter], reward)

    def _advise(self, agent: int, question: Word) -> Word:
        told: dict[Advice, int] = {}
        advice = [
            told.setdefault(current.ask(agent), len(told)) if mark == ASKS else -1
            for current, mark in zip(self._rounds, question.asks, strict=True)
        ]
        messages = [(self._names.index(option), flag) for option, flag in told]
        return Word(seq=question.seq, direct=True, agent=agent, messages=messages, advice=advice)
