import numpy as np

from nnmech import reference


def sweep_height(model, load, length, width):
    """The pair (heights in mm, stresses in MPa) for one beam, with h from 10 to 20."""
    # BEGIN SOLUTION
    heights = np.linspace(10, 20, 201)
    beams = np.array([(load, length, width, height) for height in heights])
    return heights, model(beams)
    # END SOLUTION


def falls_with_height(model, load, length, width):
    """Whether the model's stress falls at every step of the sweep."""
    # BEGIN SOLUTION
    _, stresses = sweep_height(model, load, length, width)
    return np.all(np.diff(stresses) < 0)
    # END SOLUTION


if __name__ == "__main__":
    relu, beam = reference.run(activation="relu").predict, (10, 450, 30)
    print("Does the stress fall all the way?", falls_with_height(relu, *beam))
    heights, stresses = sweep_height(relu, *beam)

    import matplotlib.pyplot as plt

    # Plot the stresses against the heights here, and label the axes.
    plt.show()
