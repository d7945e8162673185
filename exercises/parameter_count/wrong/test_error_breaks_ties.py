"""swapping the test errors"""


def best_design(scores):
    return min(scores, key=scores.get)
