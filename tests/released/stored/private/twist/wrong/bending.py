"""for bending"""


def polar_moment(diameter):
    return pi * diameter**4 / 64
