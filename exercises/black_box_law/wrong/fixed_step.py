"""suit the size of its input"""


def local_exponents(predict, point):
    steps = 1e-6 * np.eye(len(point))
    ratios = predict(point + steps) / predict(point - steps)
    return np.log(ratios) / np.log((point + 1e-6) / (point - 1e-6))
