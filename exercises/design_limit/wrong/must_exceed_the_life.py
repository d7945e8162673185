"""equal to the required one"""


def allowable_stress(interval, stresses, required_life):
    low, _ = interval(stresses)
    return max(stresses[low > required_life], default=None)
