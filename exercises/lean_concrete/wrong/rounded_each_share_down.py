"""running total"""


def deal_mixes(mixes, shares, seed):
    names, mix_of_row = np.unique(mixes, return_inverse=True)
    places = np.random.default_rng(seed).permutation(len(names))
    ends = np.cumsum([int(share * len(names)) for share in shares[:-1]])
    return np.digitize(places, ends)[mix_of_row]
