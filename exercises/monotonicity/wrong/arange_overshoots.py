"""goes beyond 20 mm"""


def sweep_height(model, load, length, width):
    heights = np.arange(10, 20.1, 0.1)
    return heights, model([(load, length, width, height) for height in heights])
