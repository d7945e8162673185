"""over the rows twice"""


def loss_gradient(inputs, targets, w1, c1, w2, c2):
    a = np.tanh(inputs @ w1.T + c1)
    delta2 = (a @ w2 + c2 - targets) / len(targets)
    delta1 = np.outer(delta2, w2) * (1 - a**2)
    return delta1.T @ inputs, delta1.mean(axis=0), a.T @ delta2, delta2.sum()
