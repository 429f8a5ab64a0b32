"""A mechanism of one's own, with a flaw for the audit to find."""

from tipoff_planner import B, Mechanism, Message, Past, Rule


class Eager(Mechanism):
    """Sends the second agent to b whatever a turned out to be, as a dictator would."""

    def advise(self, agent: int, past: Past) -> Rule:
        if past.explored.empty:
            return Rule(otherwise=Message(B))
        return past.exploit()
