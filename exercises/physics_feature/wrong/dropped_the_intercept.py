"""lack its intercept"""


def line_against_network(predict, training, test):
    (slope, _), (X, stress) = fit_line(*training), test
    models = slope * physics_feature(X), predict(X)
    return [np.sqrt(np.mean((predicted - stress) ** 2)) for predicted in models]
