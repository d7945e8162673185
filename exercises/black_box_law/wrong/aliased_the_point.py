"""its own copy of the point"""


def local_exponents(predict, point):
    slopes = []
    for i in range(len(point)):
        up, down = point, point
        up[i] *= 1.001
        down[i] /= 1.001
        above, below = predict(np.array([up, down]))
        slopes.append(np.log(above / below) / np.log(1.001**2))
    return slopes
