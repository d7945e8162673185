"""standard deviations"""


def score_design(hidden, train, validation, test):
    predict = train([4, *hidden, 1])
    return [np.std(predict(x) - y) for x, y in (validation, test)]
