"""list shrinks"""


def needed_inputs(score, names, target):
    for name in names:
        others = [other for other in names if other != name]
        if others and score(others) <= target:
            names.remove(name)
    return names
