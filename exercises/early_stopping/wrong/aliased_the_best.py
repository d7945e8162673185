"""not an alias"""

right = train_with_patience


def train_with_patience(parameters, *others):
    _, best_epoch, epochs = right(parameters, *others)
    return parameters, best_epoch, epochs
