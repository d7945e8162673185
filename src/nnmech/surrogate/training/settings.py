"""The tuned numbers of training, in one place."""

from dataclasses import dataclass

#: The sizes of a network's hidden layers.
Hidden = tuple[int, ...]


@dataclass(frozen=True)
class Settings:
    """How a target's model is chosen and trained. Users set none of this.

    The values are empirical, so judge a change by the surrogate's benchmarks. A step
    is one of Levenberg–Marquardt, and an error is an RMS error on held-back rows.
    """

    # Holding rows back, and calibrating the intervals.

    #: A table with this many rows holds back less, and is not cross-validated.
    long_table_rows: int = 2000
    held_back_share: float = 0.2
    long_held_back_share: float = 0.15
    #: More rows than these two would make the choices slower, but no better.
    most_held_back_rows: int = 3000
    most_selection_rows: int = 10_000
    #: A model is overfitted if its training error is below this share of its error.
    overfitted_ratio: float = 0.7
    #: The folds that calibrate the intervals of a trend, and of an overfitted model.
    trend_folds: int = 10
    overfitted_folds: int = 2

    # How long to train.

    steps: int = 60  #: For a candidate.
    exact_steps: int = 120  #: A short, exact table is quick, and repays more.
    pilot_steps: int = 30  #: For the small networks that rank the transforms.
    trend_steps: int = 12  #: For a trend alone.
    refit_steps: int = 15  #: For a chosen member that is given more rows.
    #: Enough rows for a pilot, and for a larger network to start on.
    subsample_rows: int = 2500
    #: With more rows than these, a candidate starts on the subsample.
    warm_start_rows: int = 3750
    #: The shares of its steps that it then takes on the subsample and on all rows.
    warm_start_shares: tuple[float, float] = (2 / 3, 1 / 2)

    # Comparing candidates.

    #: A table is exact if a pilot gets `exact_share` of its rows this nearly right.
    exact_tolerance: float = 0.03
    exact_share: float = 0.9
    #: In a noisy table, targets below so many errors all weigh about the same.
    noisy_floor: float = 100.0
    #: The lead by which a model must beat a simpler one, in standard errors.
    standard_errors: float = 1.4
    #: The limits on that lead, as shares of the simpler one's mean square. A few large
    #: errors inflate the standard error, but chance never halves a mean square.
    least_lead: float = 0.02
    most_lead: float = 0.5
    #: A trend may stand alone if its error is within this share of the target's spread.
    trend_tolerance: float = 0.2
    #: The target's logarithm is tried if over this share of its values have one sign.
    same_sign_share: float = 0.9

    # Leaving inputs out.

    #: Shuffling a relevant input moves the prediction by this share of the squared
    #: error, and `least_harm` of that move adds to the squared error.
    least_effect: float = 0.12
    least_harm: float = 0.3
    fewest_dropped_inputs: int = 2  #: Fewer are not worth another candidate.

    # The networks' sizes.

    pilot_layers: Hidden = (6,)
    shallow_layers: Hidden = (12,)
    small_layers: Hidden = (8, 8)  #: For a short table.
    medium_layers: Hidden = (12, 12)  #: For any other.
    large_layers: Hidden = (18, 16)  #: If the medium network paid.
    wide_layers: Hidden = (64, 64, 32)
    short_table_rows: int = 400  #: A short table has fewer training rows.
    wide_rows: int = 1500  #: From here on the wide network is always tried.
    fewest_wide_rows: int = 1000  #: From here on it is tried if the medium one paid.
    #: Errors within this multiple of the least count as about as good.
    equal_error_ratio: float = 1.15
    #: A second layer pays if it brings the error below this share.
    paying_error_ratio: float = 0.95

    # The committee.

    #: The other form of the target is tried if its pilot's error is within this
    #: multiple of the best pilot's.
    rival_error_ratio: float = 3.0
    #: Further members are trained with these multiples of the best one's weight decay.
    decay_variations: tuple[float, ...] = (3.0, 0.5)
    #: With fewer training rows, the best is trained again from other initial weights.
    restart_rows: int = 4000
    greedy_picks: int = 20  #: The rounds of greedy selection, with replacement.
    #: With so many held-back rows, greedy selection decides half of the shares.
    greedy_rows: int = 400
    #: The rest goes by a power of each member's inverse error. The power rises with
    #: the held-back rows, by up to `error_power_rise`.
    error_power: float = 2.0
    error_power_rise: float = 10.0
    least_member_share: float = 0.03

    # One member.

    initial_output_scale: float = 0.2  #: Shrinks the last layer's initial weights.
    trend_rcond: float = 1e-4  #: The trend ignores singular values below this share.
    initial_decay: float = 0.3  #: The weight decay at the start, times the rows.
    decay_factor: float = 2.0  #: Multiplies the decay that the rules below ask for.
    #: Above this many parameters, Adam gets further than the evidence rule in the time.
    most_evidence_parameters: int = 900

    # The evidence rule.

    evidence_warm_up: int = 9  #: Steps that a new network takes before any update.
    evidence_interval: int = 3  #: Steps between updates of the decay.
    #: Training ends when the loss changes by less than this share between updates.
    evidence_tolerance: float = 3e-4
    #: The share of the rows that always count as degrees of freedom of the noise.
    least_noise_share: float = 0.05
    #: Added to a family's γ and to its Σw², so that neither is ever zero.
    prior_weights: float = 0.1
    prior_square_sum: float = 1e-4
    #: The most by which one update divides and multiplies the decay.
    most_decay_fall: float = 10.0
    most_decay_rise: float = 3.0
    #: Multiplies a decay that is too small for the curvature to be factorised.
    singular_decay_rise: float = 10.0
    least_decay: float = 1e-13

    # Adam.

    batches_per_epoch: int = 40  #: As far as `batch_sizes` allows.
    batch_sizes: tuple[int, int] = (32, 256)  #: The least and the most.
    batches_per_step: int = 55  #: So many stand in for one step.
    fewest_epochs: int = 3
    learning_rate: float = 0.01
    refit_learning_rate: float = 0.002
    beta2: float = 0.99
    #: The weight decay grows with the loss at the start, up to this loss.
    most_decay_loss: float = 0.05

    # Growing boosted trees.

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

    # Stopping the boosting, and keeping its trees.

    most_trees: int = 1000
    #: A tree is progress if it brings the error below this share of the least so far.
    tree_progress_ratio: float = 0.999
    #: Boosting stops at this multiple of the best count so far, plus `tree_patience`.
    tree_patience_ratio: float = 1.2
    tree_patience: int = 40
    #: It also stops once n trees, more than `tree_warm_up`, have over 1 + `tree_lag`/n
    #: times the networks' error.
    tree_warm_up: int = 30
    tree_lag: float = 90.0
    #: Where no network could improve on a trend, a gain by trees is more likely to be
    #: chance. So these replace `tree_lag` and `standard_errors`.
    trend_tree_lag: float = 20.0
    trend_standard_errors: float = 2.5
    least_tree_share: float = 0.05


SETTINGS = Settings()
