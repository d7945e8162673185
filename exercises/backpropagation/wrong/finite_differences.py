"""finite differences drown"""


def loss_gradient(inputs, targets, *parameters):
    parameters = [np.array(p, dtype=float) for p in parameters]
    gradients = [np.zeros_like(p) for p in parameters]
    for p, g in zip(parameters, gradients, strict=True):
        for i in np.ndindex(p.shape):
            for sign in 1, -1:
                p[i] += sign * 1e-6
                g[i] += sign * half_mse(inputs, targets, *parameters) / 2e-6
                p[i] -= sign * 1e-6
    return gradients
