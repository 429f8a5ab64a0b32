"""`python -m tests.game.soak [FIRST LAST]`: more random fault schedules than the tests have time for."""

import sys

from tests.game.scenarios import assert_agrees_with_the_simulator, stormy

if __name__ == "__main__":
    for seed in range(*map(int, sys.argv[1:] or (0, 50))):
        clock = ("lockstep", "free")[seed % 2]
        print(f"seed {seed}, {clock}", flush=True)
        assert_agrees_with_the_simulator(stormy(seed, clock))
