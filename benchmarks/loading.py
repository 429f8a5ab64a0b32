"""How long a large edge list takes to load, alone and against pandas and networkx."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import table

EDGES = 10_000_000
RIVAL_EDGES = 1_000_000

_WRITE = """
import numpy as np, pyarrow as pa, pyarrow.compute as pc, pyarrow.csv as csv
path, edges, prefix = sys.argv[1], int(sys.argv[2]), sys.argv[3]
random = np.random.default_rng(1)
ends = (random.random(edges) ** 2 * (edges // 10)).astype(int), random.integers(0, edges // 10, edges)
ids = [pc.binary_join_element_wise(prefix, pa.array(end).cast(pa.string()), "") for end in ends]
options = csv.WriteOptions(include_header=False, delimiter="\\t", quoting_style="none")
csv.write_csv(pa.table(ids, ["source", "target"]), path, options)
"""
# Each ends with the same thing: the ids as text, and the edges without direction, loops or repeats.
_READERS = {
    "tipoff": """
from tipoff.inputs import read_graph
graph = read_graph(sys.argv[1])
print(len(graph.users), len(graph.ends))
""",
    "pandas": """
import numpy as np, pandas as pd
frame = pd.read_csv(sys.argv[1], sep="\\t", header=None, dtype=str, engine="pyarrow", keep_default_na=False)
codes, users = pd.factorize(pd.concat([frame[0], frame[1]]))
one, other = codes.reshape(2, -1)
keys = np.sort((np.minimum(one, other) << 32 | np.maximum(one, other))[one != other])
print(len(users.tolist()), len(keys[np.diff(keys, prepend=-1) > 0]))
""",
    "networkx": """
import networkx as nx
graph = nx.read_edgelist(sys.argv[1])
print(len(graph), graph.number_of_edges() - nx.number_of_selfloops(graph))
""",
}


def _python(*arguments: object) -> tuple[float, float, str]:
    """Seconds, peak gigabytes and output of a new interpreter."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - start, peak_bytes / 1e9, output


def _script(code: str, *arguments: object) -> tuple[float, float, str]:
    return _python("-c", "import sys" + code, *arguments)


def measure() -> str:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "edges.txt")
        for edges, prefix in ((EDGES, ""), (EDGES, "user_"), (RIVAL_EDGES, "")):
            _script(_WRITE, path, edges, prefix)
            seconds, peak, _ = _python("-m", "tipoff", "inspect", "--graph", path)
            own, _, answer = _script(_READERS["tipoff"], path)
            ratios = {}
            for rival in ["pandas", "networkx"] if edges == RIVAL_EDGES else ["pandas"]:
                theirs, _, their_answer = _script(_READERS[rival], path)
                if their_answer != answer:
                    raise RuntimeError(f"{rival} read {their_answer}, and tipoff {answer}")
                ratios[rival] = f"{theirs / own:.1f}×"
            command = f"{seconds:.1f} s, {peak:.2f} GB"
            rivals = ratios["pandas"], ratios.get("networkx", "not run")
            rows.append([f"{edges:,}", f"`{prefix}123`", command, f"{own:.1f} s", *rivals])
    return table(["Edges", "Ids", "`tipoff inspect`", "`read_graph`", "pandas takes", "networkx takes"], rows)
