from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import odeint
from scipy.special import expit

from nnmech import discovery, nn
from nnmech.discovery import SYSTEMS, NoFormulaError, find_law, fit_networks, observe

DUFFING = SYSTEMS["Duffing"]
#: f of the components, and g of two nodes' first components, written out afresh.
EQUATIONS = {
    "Duffing": (
        lambda x, v: [v, -x - 0.2 * v - 0.5 * x**3],
        lambda a, b: [0, 0.8 * (b - a) + 0.3 * (b - a) ** 3],
    ),
    "biochemical": (lambda x: [1 - 0.5 * x], lambda a, b: [-0.5 * a * b]),
    "gene regulation": (lambda x: [-x], lambda a, b: [b**2 / (1 + b**2)]),
    "mutualistic": (
        lambda x: [0.1 + x * (1 - x / 5) * (x - 1)],
        lambda a, b: [a * b / (5 + 0.9 * a + 0.1 * b)],
    ),
    "Lotka–Volterra": (lambda x: [x * (0.5 - x)], lambda a, b: [-a * b]),
    "neural": (lambda x: [-x], lambda a, b: [expit(5.1 * (b - 1))]),
    "epidemic": (lambda x: [-x], lambda a, b: [(1 - a) * b]),
    "FitzHugh–Nagumo": (
        lambda x, y: [x - x**3 - y, 0.28 + 0.5 * x - 0.04 * y],
        lambda a, b: [0.2 * (b - a), 0],
    ),
    "Rössler": (
        lambda x, y, z: [-y - z, x + 0.165 * y, 2 + z * (x - 5.5)],
        lambda a, b: [0.5 * np.sin(b - a), 0, 0],
    ),
    "Lorenz": (
        lambda x, y, z: [10 * (y - x), x * (28 - z) - y, x * y - 8 * z / 3],
        lambda a, b: [0.2 * (b - a), 0, 0],
    ),
}
NOISY = ["biochemical", "gene regulation", "Lotka–Volterra", "neural", "epidemic"]


def relative_rms(found, true):
    return np.linalg.norm(found - true) / np.linalg.norm(true)


@pytest.fixture(scope="module")
def chain_data():
    return DUFFING.observe(discovery.chain(10), runs=10, noise=0.01)


@pytest.mark.parametrize("name", SYSTEMS)
def test_roll_out_agrees_with_the_equations_on_a_directed_weighted_graph(name):
    system, (f, g) = SYSTEMS[name], EQUATIONS[name]
    links = np.array([[0, 1.5, 0], [0, 0, 0.5], [1, 2, 0]])
    states = system.record(links, runs=1)[0]

    def rates(flat, time):
        x = flat.reshape(3, -1)
        pulls = [[g(a[0], b[0]) for b in x] for a in x]
        return np.ravel([f(*a) for a in x] + np.einsum("ij,ijc->ic", links, pulls))

    expected = odeint(rates, states[0].ravel(), system.times, rtol=1e-11, atol=1e-11)
    assert states.reshape(expected.shape) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "noise", "limit"),
    [(name, 0, 1e-4) for name in SYSTEMS] + [(name, 0.01, 0.025) for name in NOISY],
)
def test_laws_are_recovered(name, noise, limit):
    system = SYSTEMS[name]
    links = discovery.scale_free(30) if noise else discovery.random_graph(12)
    law = find_law(system.observe(links, 10 if noise else 3, noise))
    assert law.deviation(system.law) < limit
    assert noise or not law.doubts


@pytest.mark.parametrize(
    ("name", "noise"),
    [("FitzHugh–Nagumo", 0.2), ("gene regulation", 0.2), ("mutualistic", 0.05)],
)
def test_a_law_lost_in_the_noise_says_so(name, noise):
    law = find_law(SYSTEMS[name].observe(discovery.random_graph(20), 5, noise))
    assert "# Doubt in dx_i_dt" in str(law)
    assert law._repr_latex_() is None
    assert "do not settle" in law.latex()


def test_a_coupling_in_doubt_answers_only_for_pairs_like_those_recorded():
    system, links = SYSTEMS["epidemic"], discovery.random_graph(12)
    random = np.random.default_rng(0)
    # All the nodes of a run start alike, so neighbours never differ much.
    starts = np.linspace(0.1, 0.9, 6)[:, None, None] + random.normal(
        0, 0.01, (6, 12, 1)
    )
    states = system.law.roll_out(links, starts, system.times[:20])
    states += random.normal(0, 0.01, states.shape)
    data = observe(states, system.step, links, ["x"])
    law = find_law(data)
    assert law.doubts
    assert law.support(*data.pairs).all()
    with pytest.raises(ValueError, match=r"x_i = 0\.15, x_j = 0\.8.*combination"):
        law.g([0.15], [0.8])


def test_wrong_links_are_refused():
    system, links = SYSTEMS["epidemic"], discovery.random_graph(20)
    states = system.record(links, 5, 0.01)
    i, j = np.argwhere(links)[0]
    links[i, j] = links[j, i] = 0
    with pytest.raises(NoFormulaError, match="some links wrong") as refusal:
        find_law(observe(states, system.step, links, ["x"]))
    assert "approximation" in str(refusal.value.closest)


def test_each_pair_of_kinds_gets_its_own_coupling():
    system, links = discovery.predator_and_prey(6), discovery.complete(7)
    data = system.observe(links, runs=8, noise=0.002)
    law = find_law(data, antisymmetric=True)
    assert law.deviation(system.law) < 0.01
    assert data.error(law) == pytest.approx(data.rate_noise, rel=0.3)
    flight = law.between("prey", "predator").g([0, 0], [3, 4])
    assert flight == pytest.approx([-0.5 * 3 / 25, -0.5 * 4 / 25], rel=0.01)
    with pytest.raises(ValueError, match="between"):
        law.f([0, 0])
    with pytest.raises(ValueError, match="pass kinds"):
        law.roll_out(links, np.arange(14.0).reshape(1, 7, 2), [0, 1])
    with pytest.raises(ValueError, match="one kind"):
        fit_networks(data)


@pytest.mark.parametrize(
    "system",
    [*SYSTEMS.values(), discovery.predator_and_prey(3)],
    ids=[*SYSTEMS, "prey"],
)
def test_the_printed_law_is_python_that_gives_its_rates(system):
    law, random = system.law, np.random.default_rng(0)
    states, weights = random.random((4, len(law.names))), random.random(3)
    kinds = np.array(system.kinds or [""] * 4)
    for i in 0, 1:
        j = np.delete(np.arange(4), i)
        scope = {"sin": np.sin, "exp": np.exp, "A_ij": weights}
        scope |= {"kind_i": kinds[i], "kind_j": kinds[j]}
        for name, values in zip(law.names, states.T, strict=True):
            scope |= {f"{name}_i": values[i], f"{name}_j": values[j]}
        exec(str(law), scope)
        expected = law.rates(states, (np.full(3, i), j, weights), kinds)[i]
        assert [scope[f"d{n}_i_dt"] for n in law.names] == pytest.approx(expected)


@pytest.mark.parametrize("name", SYSTEMS)
def test_a_node_moves_alone_as_it_does_in_a_batch_without_links(name):
    system = SYSTEMS[name]
    start, times = np.mean(system.ranges, axis=1) + 0.1, system.times[:20]
    batch = system.law.roll_out([[0]], np.tile(start, (2, 1, 1)), times)
    assert system.law.motion(start, times) == pytest.approx(batch[0, :, 0], rel=1e-7)


def test_a_scale_free_network_has_hubs():
    links = discovery.scale_free(300, links=2)
    degrees = links.sum(axis=1)
    assert np.array_equal(links, links.T)
    assert (degrees.min(), degrees.sum()) == (2, 2 * (3 + 2 * 297))
    assert degrees.max() > 2 * discovery.random_graph(300, 4).sum(axis=1).max()


@pytest.mark.parametrize(
    ("length", "time", "weight"), [(1e-6, 1e-3, 1e4), (1e5, 60, 1e-3)]
)
def test_units_and_directed_weights(length, time, weight):
    system = SYSTEMS["neural"]
    links = discovery.random_graph() * np.random.default_rng(0).random((40, 40))
    states = system.record(links, noise=0.002)
    data = observe(states * length, system.step * time, links * weight, ["x"])
    law = find_law(data, fit_networks(data))
    x = np.linspace(0, 6, 20)[:, None]
    assert relative_rms(law.f(x * length) * time / length, system.law.f(x)) < 0.01
    found = law.g(x * length, x * length) * time / length * weight
    assert relative_rms(found, system.law.g(x, x)) < 0.01


def test_the_law_holds_at_twice_the_amplitude_and_the_networks_do_not(chain_data):
    networks = fit_networks(chain_data)
    start = np.random.default_rng(1).uniform(-3, 3, (5, 10, 2))
    true, law, learned = (
        dynamics.roll_out(discovery.chain(10), start, DUFFING.times)
        for dynamics in (DUFFING.law, find_law(chain_data, networks), networks)
    )
    assert relative_rms(law, true) < 0.03
    assert relative_rms(learned, true) > 0.3


def test_the_search_takes_no_term_twice():
    data = DUFFING.observe(discovery.ring(10), runs=20, noise=0.01, seed=1)
    assert find_law(data, antisymmetric=True).deviation(DUFFING.law) < 0.01


def test_a_ring_needs_antisymmetry():
    data = DUFFING.observe(discovery.ring(10), runs=10, noise=0.01)
    free, odd = fit_networks(data), fit_networks(data, antisymmetric=True)
    true = DUFFING.law.g(*data.pairs)
    assert relative_rms(free.g(*data.pairs), true) > 0.5
    assert relative_rms(odd.g(*data.pairs), true) < 0.05
    assert odd.g(*data.pairs) == pytest.approx(-odd.g(*data.pairs[::-1]))
    with pytest.raises(ValueError, match="antisymmetric=True"):
        find_law(data, free)
    assert find_law(data, odd).deviation(DUFFING.law) < 0.025


@pytest.mark.parametrize("noise", [0, 0.01])
def test_a_coupling_outside_the_vocabulary_is_refused(noise):
    class Clearance(discovery.Dynamics):
        names, accuracy, f = ("x", "v"), 1e-6, DUFFING.law.f

        def g(self, own, other):
            stretch = (other - own)[..., :1]
            return (stretch - stretch.clip(-0.5, 0.5)) * [0, 3]

    data = replace(DUFFING, law=Clearance()).observe(discovery.chain(5), 4, noise)
    with pytest.raises(NoFormulaError, match="dv/dt"):
        find_law(data, antisymmetric=True)


def test_the_rows_know_their_noise(chain_data):
    assert chain_data.error(DUFFING.law) == pytest.approx(
        chain_data.rate_noise, rel=0.12
    )
    pulls = DUFFING.law.g(chain_data.own[:, None], chain_data.others)
    pull = np.einsum("rn,rnc->rc", chain_data.weights, pulls)
    left = DUFFING.law.f(chain_data.own) + pull - chain_data.rates
    assert np.sqrt(np.mean(left**2, axis=0)) == pytest.approx(
        chain_data.error(DUFFING.law)
    )


def test_a_wide_window_does_not_shift_states_that_are_far_from_zero():
    states = 1e6 + np.random.default_rng(0).normal(size=(4, 600, 2, 1))
    data = observe(states, 0.01, discovery.chain(2), ["x"])
    assert data.window >= 151
    assert data.own.mean() == pytest.approx(1e6, abs=0.1)


@pytest.mark.parametrize("antisymmetric", [False, True])
@pytest.mark.parametrize(
    "loss", [nn.SquaredError(), discovery.AbsoluteErrorWithVariance(2)]
)
def test_gradient_and_jacobian_against_finite_differences(antisymmetric, loss):
    random = np.random.default_rng(0)
    model = discovery.NodeModel(2, 3, antisymmetric, seed=0)
    inputs, targets = random.normal(size=(9, 11)), random.normal(size=(9, 1))
    inputs[:4, 5] = inputs[0, 2::3] = 0  # Fewer neighbours, and none.
    objective = nn.Objective(model, loss)
    gradient = objective.gradient(inputs, targets)
    jacobian = model.jacobian(model.forward(inputs)[1])
    for k, value in enumerate(model.parameters.copy()):
        sides = []
        for step in 1e-6, -1e-6, 0:
            model.parameters[k] = value + step
            sides.append(model.forward(inputs)[0])
        slope = (loss(sides[0], targets) - loss(sides[1], targets)) / 2e-6
        assert gradient[k] == pytest.approx(slope, abs=1e-6)
        assert jacobian[..., k] == pytest.approx((sides[0] - sides[1]) / 2e-6, abs=1e-6)


def test_the_papers_loss(chain_data):
    loss = discovery.AbsoluteErrorWithVariance(0.5)
    assert loss(np.array([[1.0], [-3.0]]), np.zeros((2, 1))) == 2 + 0.5 * 1
    networks = fit_networks(chain_data, loss=loss)
    assert np.all(
        chain_data.error(networks) != chain_data.error(fit_networks(chain_data))
    )
    assert np.all(chain_data.error(networks) < 1.5 * chain_data.rate_noise)


def test_centres_lie_where_the_data_are():
    random = np.random.default_rng(0)
    states = random.normal(size=(900, 2)) + 50 * random.integers(2, size=(900, 1))
    centres = discovery.representative_states(states, 20)
    assert len(centres) == 20
    assert np.abs(np.abs(centres - 25) - 25).max() < 4


def test_deviation_and_text():
    law = SYSTEMS["neural"].law
    ((sigmoid,),) = law.coupling
    steeper = replace(law, coupling=((replace(sigmoid, shape=(5.61, 1)),),))
    assert steeper.deviation(law) == pytest.approx(0.1)
    assert SYSTEMS["epidemic"].law.deviation(law) == np.inf
    assert str(law) == "dx_i_dt = -x_i + sum(A_ij*(1/(1 + exp(5.1*(1 - x_j)))))"
    assert r"0.3\,(x_j - x_i)^3" in DUFFING.law._repr_latex_()


def test_a_motion_that_blows_up_is_reported():
    system = SYSTEMS["Lotka–Volterra"]
    with pytest.raises(ArithmeticError, match="blows up"):
        system.law.roll_out(discovery.chain(2), np.full((1, 2, 1), -5), system.times)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"states": np.ones(50)}, "times, nodes"),
        ({"states": np.ones((9, 8, 3, 1))}, "15 times"),
        ({"states": np.arange(60).reshape(20, 3)}, "60 usable samples are too few"),
        ({"states": np.full((2, 50, 3, 1), np.nan)}, "NaN"),
        ({"step": 0}, "step"),
        ({"adjacency": np.ones((2, 2))}, r"\(3, 3\)"),
        ({"adjacency": np.zeros((3, 3))}, "all zeros"),
        ({"names": ["x", "x"]}, "its own"),
        ({"kinds": ["a", "b"]}, "3 labels"),
        ({"order": 3}, "order"),
        ({"adjacency": None}, "need an adjacency"),
        ({"states": [np.ones((50, 3, 1)), np.ones((50, 2, 1))]}, "same nodes"),
    ],
)
def test_bad_input(change, message):
    good = {"states": np.ones((2, 50, 3, 1)), "step": 0.1, "names": ["x"]}
    with pytest.raises(ValueError, match=message):
        observe(**good | {"adjacency": discovery.chain(3)} | change)


def test_nodes_at_rest_are_refused():
    with pytest.raises(ValueError, match="never changes"):
        observe(np.ones((2, 50, 3, 1)), 0.1, discovery.chain(3), ["x"])
