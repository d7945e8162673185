import numpy as np


def polar_moment(d):
    return np.pi * d**4 / 32


def twist(torque, length, d):
    return torque * length / polar_moment(d) / 8e4
