# The twist of a shaft
#
# Write `polar_moment(diameter)` in mm⁴, and `twist(torque, length, diameter)` in radians,
# for a solid shaft with G = 80,000 MPa.
#
# Check your answer with: nnmech check --exercise twist --from FOLDER

from math import pi


def polar_moment(diameter):
    raise NotImplementedError("replace this line with your answer")


def twist(torque, length, diameter):
    raise NotImplementedError("replace this line with your answer")
