"""other sign is larger in size"""


def worst_at_high_stress(predicted, stress, threshold):
    return np.max((predicted - stress)[stress > threshold])
