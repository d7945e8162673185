"""cut down to whole numbers"""


def sweep_height(model, load, length, width):
    heights = np.linspace(10, 20, 101)
    beams = np.tile([load, length, width, 0], (101, 1))
    beams[:, 3] = heights
    return heights, model(beams)
