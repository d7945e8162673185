"""True or False for each row"""

right = split_by_case


def split_by_case(cases, test_share, seed):
    return np.where(right(cases, test_share, seed), 1, 0)
