"""How long large graphs take to load, alone and against pandas, networkx and igraph."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import table

_CASES = [
    ("Edge list", 10_000_000, "{}"),
    ("Edge list", 10_000_000, "user_{}"),
    ("Edge list", 1_000_000, "{}@example.org"),
    *(
        (form, 200_000, "user_{}")
        for form in ("JSON Lines", "Node-link JSON", "GraphML", "GEXF", "GML", "Pajek")
    ),
]
_MOST_FOR_OBJECTS = 1_000_000
"""networkx and igraph are not given more edges than this."""

_WRITE = """
import json, sys, networkx as nx, numpy as np, pyarrow as pa, pyarrow.compute as pc, pyarrow.csv as csv
path, form, edges, (prefix, suffix) = sys.argv[1], sys.argv[2], int(sys.argv[3]), sys.argv[4].split("{}")
random = np.random.default_rng(1)
ends = (random.random(edges) ** 2 * (edges // 10)).astype(int), random.integers(0, edges // 10, edges)
ids = [pc.binary_join_element_wise(prefix, pa.array(end).cast(pa.string()), suffix, "") for end in ends]
rows = pa.table(ids, ["source", "target"])
if form == "Edge list":
    csv.write_csv(rows, path, csv.WriteOptions(include_header=False, delimiter="\\t", quoting_style="none"))
elif form == "JSON Lines":
    rows.to_pandas().to_json(path, orient="records", lines=True)
elif form == "Node-link JSON":
    with open(path, "w") as file:
        json.dump(nx.node_link_data(nx.from_pandas_edgelist(rows.to_pandas()), edges="edges"), file)
else:
    getattr(nx, f"write_{form.lower()}")(nx.from_pandas_edgelist(rows.to_pandas()), path)
"""
# Each ends with the same thing: the ids as text, and the edges without direction, loops or repeats.
_OWN = """
from tipoff.inputs import read_graph
graph = read_graph(sys.argv[1])
print(len(graph.users), len(graph.ends))
"""
_RIVALS = {
    "pandas": """
import numpy as np, pandas as pd
frame = pd.READ
codes, users = pd.factorize(pd.concat([frame.iloc[:, 0], frame.iloc[:, 1]]))
one, other = codes.reshape(2, -1)
keys = np.sort((np.minimum(one, other) << 32 | np.maximum(one, other))[one != other])
print(len(users.tolist()), len(keys[np.diff(keys, prepend=-1) > 0]))
""",
    "networkx": """
import json, networkx as nx
graph = nx.READ
print(len(graph), graph.number_of_edges() - nx.number_of_selfloops(graph))
""",
    "igraph": """
import igraph
graph = igraph.Graph.READ.simplify()
print(graph.vcount(), graph.ecount())
""",
}
_READS = {
    "Edge list": {
        "pandas": "read_csv(PATH, sep='\\t', header=None, dtype=str, engine='pyarrow')",
        "networkx": "read_edgelist(PATH)",
        "igraph": "Read_Ncol(PATH, directed=False)",
    },
    "JSON Lines": {"pandas": "read_json(PATH, lines=True, engine='pyarrow')"},
    "Node-link JSON": {"networkx": "node_link_graph(json.load(open(PATH)), edges='edges')"},
    "GraphML": {"networkx": "read_graphml(PATH)", "igraph": "Read_GraphML(PATH)"},
    "GEXF": {"networkx": "read_gexf(PATH)"},
    "GML": {"networkx": "read_gml(PATH)", "igraph": "Read_GML(PATH)"},
    "Pajek": {"networkx": "read_pajek(PATH)", "igraph": "Read_Pajek(PATH)"},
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


def _read(code: str, path: Path) -> tuple[float, str]:
    """The seconds that a script takes after its first line, which imports, and what it prints."""
    imports, work = code.strip().split("\n", 1)
    timed = ["import sys, time", imports, "start = time.monotonic()", work, "print(time.monotonic() - start)"]
    answer, seconds = _python("-c", "\n".join(timed), path)[2].splitlines()
    return float(seconds), answer


def _row(path: Path, form: str, edges: int, ids: str) -> list[str]:
    _python("-c", _WRITE, path, form, edges, ids)
    seconds, peak, _ = _python("-m", "tipoff", "inspect", "--graph", path)
    own, answer = _read(_OWN, path)
    ratios = dict.fromkeys(_RIVALS, "")
    for rival, read in _READS[form].items():
        if rival == "pandas" or edges <= _MOST_FOR_OBJECTS:
            code = _RIVALS[rival].replace("READ", read.replace("PATH", "sys.argv[1]"))
            theirs, their_answer = _read(code, path)
            if their_answer != answer:
                raise RuntimeError(f"{rival} read {their_answer}, and tipoff {answer}")
            ratios[rival] = f"{theirs / own:.1f}×"
    command = f"{seconds:.1f} s, {peak:.2f} GB"
    return [form, f"{edges:,}", f"`{ids.format(123)}`", command, f"{own:.2f} s", *ratios.values()]


def measure() -> str:
    with tempfile.TemporaryDirectory() as folder:
        rows = [_row(Path(folder, "graph"), *case) for case in _CASES]
    header = ["Format", "Edges", "Ids", "`tipoff inspect`", "`read_graph`"]
    return table([*header, *(f"{rival} takes" for rival in _RIVALS)], rows)
