from math import pi


def polar_moment(diameter):
    # BEGIN SOLUTION
    return pi * diameter**4 / 32
    # END SOLUTION


def twist(torque, length, diameter):
    # BEGIN SOLUTION
    return torque * length / (80_000 * polar_moment(diameter))
    # END SOLUTION
