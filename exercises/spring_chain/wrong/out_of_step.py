"""one step earlier"""


def identify_springs(displacements, step, adjacency):
    x = displacements[:-2]
    terms = -x, neighbour_sum(x, adjacency, 1), neighbour_sum(x, adjacency, 3)
    columns = np.column_stack([term.ravel() for term in terms])
    return np.linalg.lstsq(columns, accelerations(displacements, step).ravel())[0]
