"""equal to the best is not lower"""


def train_with_patience(parameters, run_epoch, validation_error, max_epochs, patience):
    best_error = np.inf
    for epoch in range(1, max_epochs + 1):
        run_epoch(parameters)
        error = validation_error(parameters)
        if error <= best_error:
            best_error, best_epoch, best_parameters = error, epoch, parameters.copy()
        if epoch - best_epoch == patience:
            break
    return best_parameters, best_epoch, epoch
