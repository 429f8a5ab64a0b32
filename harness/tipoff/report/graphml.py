"""A run's network, with each user's results, as GraphML for Gephi, Cytoscape or networkx.

It is written as it goes, since a graph library would hold ten million edges in gigabytes.
"""

from pathlib import Path
from xml.sax.saxutils import quoteattr

import numpy as np

from tipoff.report.markup import UNWRITABLE
from tipoff.result import Result
from tipoff_broker.errors import InputError

MOST_EDGES = 50_000_000
_BATCH = 200_000


def write_graphml(result: Result, path: Path | str) -> None:
    network = result.network
    if network.edges > MOST_EDGES:
        raise InputError(
            f"the network has {network.edges:,} edges; GraphML is written for up to {MOST_EDGES:,}"
        )
    # Spelling out what XML cannot hold keeps such ids distinct.
    ids = [
        quoteattr(UNWRITABLE.sub(lambda c: f"\ufffd{ord(c[0]):04x}", name)) for name in result.user_ids.names
    ]
    node = (
        "<node id={}>" + "".join(f'<data key="{name}">{{}}</data>' for name in result.by_user) + "</node>\n"
    )
    with Path(path).open("w", encoding="utf-8") as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
        file.write('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
        for name in result.by_user:
            file.write(f'<key id="{name}" for="node" attr.name="{name}" attr.type="long"/>\n')
        file.write('<graph edgedefault="undirected">\n')
        work = (network.degrees + 1).cumsum() // _BATCH
        batches = np.split(np.arange(len(ids)), np.flatnonzero(np.diff(work)) + 1)
        for users in batches:
            columns = (column[users].tolist() for column in result.by_user.values())
            file.writelines(map(node.format, (ids[user] for user in users.tolist()), *columns))
        for users in batches:
            positions, others = network.audience(users)
            once = users[positions] < others
            ends = zip(users[positions][once].tolist(), others[once].tolist(), strict=True)
            file.writelines(f"<edge source={ids[one]} target={ids[other]}/>\n" for one, other in ends)
        file.write("</graph>\n</graphml>\n")
