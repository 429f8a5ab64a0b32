"""`python -m tests.cluster.soak [RUNS [FIRST_SEED]]`: random fault schedules, live, on both clocks."""

import sys

from tests.cluster.schedules import schedule, trouble_with


def main(runs=100, first_seed=1000):
    failed = 0
    for seed in range(first_seed, first_seed + runs):
        clock = ("lockstep", "free")[seed % 2]
        trouble = trouble_with(schedule(seed, clock), broker="amqtt" if seed % 5 == 0 else None)
        failed += trouble is not None
        print(f"seed {seed}, {clock}: {trouble or 'valid'}", flush=True)
    print(f"{runs - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
