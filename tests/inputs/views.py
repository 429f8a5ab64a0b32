"""What was read, as plain values to compare."""


def edges(graph):
    return sorted(tuple(sorted((graph.users[one], graph.users[other]))) for one, other in graph.ends)


def rows(pairs):
    left, right = pairs.left, pairs.right
    return [
        (left.labels[one], right.labels[other]) for one, other in zip(left.codes, right.codes, strict=True)
    ]
