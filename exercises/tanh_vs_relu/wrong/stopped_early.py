"""Run all the epochs"""


def train_activation(activation, training, validation, epochs):
    scale_x, scale_y = map(nn.Scaler.fit, training)
    rows, held = [
        (scale_x.apply(x), scale_y.apply(y)) for x, y in (training, validation)
    ]
    network, adam = nn.Network([4, 32, 32, 1], activation), nn.Adam(0.003)
    history = nn.train(
        network,
        *rows,
        adam,
        epochs=epochs,
        batch_size=64,
        validation=held,
        patience=120,
    )
    curve = np.sqrt(2 * history.validation_loss) * scale_y.spread
    return nn.ScaledNetwork(network, scale_x, scale_y).predict, curve
