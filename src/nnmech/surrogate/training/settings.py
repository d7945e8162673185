"""The tuned numbers of training, in one place."""

from dataclasses import dataclass

#: The sizes of a network's hidden layers.
Hidden = tuple[int, ...]


@dataclass(frozen=True)
class Prior:
    """What is expected of a kind of parameter, before any row is seen."""

    mean: float
    each: float  #: The standard deviation of one of them about the others.
    common: float = 0.0  #: That of all of them together.
    step: float = 2.0  #: How far the search for them may stride at first.


@dataclass(frozen=True)
class Settings:
    """How a target's model is chosen and trained. Users set none of this.

    The values are empirical, so judge a change by the surrogate's benchmarks.
    """

    # Cross-validation.

    folds: int = 5
    #: No further fold is tested once so many rows, and so many cases, have been.
    enough_rows: int = 400
    enough_cases: int = 150
    enough_of_a_kind: int = 30  #: Rows of each category, likewise.
    #: A longer table is cross-validated on a sample. The finished model sees it all.
    most_rows: int = 12_500
    #: After n rows, a candidate is given up at 1 + `hopeless`/√n times the best error.
    hopeless: float = 8.0
    fewest_to_judge: int = 15

    # The committee.

    #: So few rows cannot rank candidates, and the Gaussian processes stand alone.
    few_rows: int = 50
    halves: int = 40  #: The random halves of the cases over which shares are averaged.
    least_share: float = 0.02
    #: A trend stands alone if its error is within this multiple of the committee's.
    trend_tolerance: float = 1.02
    #: In a long table, nothing deeper is tried if the trend does as well as a shallow
    #: network, and its error is below this share of the target's spread.
    close_fit: float = 0.1
    #: The finished model should beat the folds'. At this multiple of their error, its
    #: own errors are the ones that are stated.
    spoilt: float = 1.1

    # The intervals.

    #: The expected shares of the terms in `PredictionBand.terms`.
    usual_shape: tuple[float, ...] = (4, 4, 2, 2, 1, 4, 12)
    shape_spread: float = 0.6  #: The standard deviation of their logarithms.
    #: That of a slope in `PredictionBand.tilt`, for a number and for a category.
    tilt_spreads: tuple[float, float] = 0.1, 0.3

    # Gaussian processes. The priors are of the parameters of `kriging.Likelihood`.

    most_process_rows: int = 400  #: A prediction costs time in proportion to these.
    most_kernel_rows: int = 120  #: The rows that choose the kernel.
    kernel_steps: int = 120
    #: How many weighted sums of the features each process in logarithms learns.
    learned_directions: tuple[int, ...] = (0, 2)
    #: Where those sums end up depends on their random start. Beyond `few_rows`, the
    #: finished process takes the best of so many.
    finishing_starts: int = 3
    direction_cost: float = 1.5  #: Added to the cost for each of their weights.
    temperature: float = 1.5  #: Divides the costs, so that close rivals share.
    roughness: Prior = Prior(-1.5, 1.2, 3)
    #: The standard deviations that an input's roughness, share and slope have as one.
    importance: tuple[float, float, float] = (0, 3, 3)
    learned_roughness: Prior = Prior(-1, 1.5)
    share: Prior = Prior(1, 1, 3)
    learned_share: Prior = Prior(0, 1.5)
    slope: Prior = Prior(-4, 1.2, 5)
    direction: Prior = Prior(0, 0.3, step=0.1)
    noise: Prior = Prior(-20, 9)
    first_noise: float = -6  #: Where its search starts.

    # Networks. A step is one of Levenberg–Marquardt.

    #: The target's logarithm is tried if over this share of its values have one sign.
    same_sign_share: float = 0.9
    shallow_layers: Hidden = (8,)
    #: For each deeper network, the rows that it needs and its layers.
    deep_layers: tuple[tuple[int, Hidden], ...] = (60, (12, 12)), (1200, (64, 64, 32))
    steps: int = 60
    finishing_steps: int = 15  #: When a trained network is given more rows.
    warm_start_rows: int = 2500  #: A network starts on so many of a long table.
    #: These rows are enough to shape a step. All rows decide where it leads.
    most_curvature_rows: int = 25_000
    initial_output_scale: float = 0.2  #: Shrinks the last layer's initial weights.
    trend_rcond: float = 1e-4  #: The trend ignores singular values below this share.
    initial_decay: float = 0.3  #: The weight decay at the start, times the rows.
    decay_factor: float = 2.0  #: Multiplies the decay that the evidence rule asks for.
    evidence_warm_up: int = 9  #: Steps before it first does so.
    #: Above this many parameters, Adam gets further than the evidence rule in the time.
    most_evidence_parameters: int = 900
    batch_sizes: tuple[int, int] = (32, 256)  #: Adam's least and most.
    batches_per_step: int = 55
    learning_rates: tuple[float, float] = (0.01, 0.002)  #: To start, and to finish.
    wide_decay: float = 0.2  #: Its weight decay, times the rows.

    # Boosted trees.

    fewest_tree_rows: int = 100
    shrinkage: float = 0.12  #: The share of its fit that each tree adds.
    #: The depth of a tree, and that from `deep_tree_rows` on. Neither can exceed 8,
    #: because a leaf's number is one byte.
    tree_depth: int = 6
    deep_tree_depth: int = 8
    deep_tree_rows: int = 2500
    bins: int = 256  #: Into which a feature's thresholds divide the rows.
    coarse_levels: int = 4  #: Each of so many last levels halves the bins.
    trees_per_binning: int = 25
    #: A level chooses among half of the features, but among no fewer than these.
    fewest_split_features: int = 3
    #: Added to the number of rows in a leaf, so that a lone row counts for little.
    prior_rows: float = 2.0
    #: Of a tested design's prediction, if a rise or fall was stated.
    steered_tree_share: float = 0.35
    #: Multiplies the count of a tested design's trees. The rows that set that count
    #: were seen by the model under the trees, and so stop them too soon.
    design_tree_factor: int = 2
    most_trees: int = 1000
    #: Boosting ends when so many trees have not brought the error below this share.
    tree_patience: int = 40
    tree_progress: float = 0.999
    #: After n trees, they are given up at a + b/n times the best smooth model's error.
    hopeless_trees: tuple[float, float] = 2, 100
    fewest_trees_to_judge: int = 10


SETTINGS = Settings()
