import numpy as np


def polar_moment(d):
    return np.pi * d**4 / 64


def twist(torque, length, d):
    return torque * length / (2 * polar_moment(d)) / 8e4
