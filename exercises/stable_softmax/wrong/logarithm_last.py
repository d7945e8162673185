"""became zero before their logarithm"""


def log_shares(scores):
    return np.log(stable_softmax(scores))
