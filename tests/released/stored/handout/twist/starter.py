from math import pi


def polar_moment(diameter):
    raise NotImplementedError("replace this line with your answer")


def twist(torque, length, diameter):
    raise NotImplementedError("replace this line with your answer")
