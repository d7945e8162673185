from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import odeint
from scipy.signal import savgol_filter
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
NOISY = [
    "Duffing",
    "biochemical",
    "gene regulation",
    "Lotka–Volterra",
    "neural",
    "epidemic",
]


def relative_rms(found, true):
    return np.linalg.norm(found - true) / np.linalg.norm(true)


@pytest.fixture(scope="module")
def chain_data():
    return DUFFING.observe(discovery.chain(10), runs=20, noise=0.01)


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
def test_laws_are_recovered_through_networks_and_directly(name, noise, limit):
    system = SYSTEMS[name]
    data = system.observe(discovery.random_graph(), noise=noise)
    assert find_law(data, fit_networks(data)).deviation(system.law) < limit
    assert find_law(data).deviation(system.law) < limit


def test_a_sine_bent_straight_does_not_stand_in_for_a_cube():
    data = DUFFING.observe(discovery.chain(10), runs=40, noise=0.01, seed=3)
    assert find_law(data, fit_networks(data, seed=3)).deviation(DUFFING.law) < 0.025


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


def test_a_ring_needs_antisymmetry():
    data = DUFFING.observe(discovery.ring(10), runs=20, noise=0.01)
    free, odd = fit_networks(data), fit_networks(data, antisymmetric=True)
    true = DUFFING.law.g(*data.pairs)
    assert relative_rms(free.g(*data.pairs), true) > 0.5
    assert relative_rms(odd.g(*data.pairs), true) < 0.05
    assert odd.g(*data.pairs) == pytest.approx(-odd.g(*data.pairs[::-1]))
    with pytest.raises(ValueError, match="antisymmetric=True"):
        find_law(data, free)
    assert find_law(data, odd).deviation(DUFFING.law) < 0.025
    assert find_law(data, antisymmetric=True).deviation(DUFFING.law) < 0.025


@pytest.mark.parametrize("noise", [0, 0.01])
def test_a_coupling_outside_the_vocabulary_is_refused(noise):
    class Clearance(discovery.Dynamics):
        names, accuracy, f = ("x", "v"), 1e-6, DUFFING.law.f

        def g(self, own, other):
            stretch = (other - own)[..., :1]
            return (stretch - stretch.clip(-0.5, 0.5)) * [0, 3]

    data = replace(DUFFING, law=Clearance()).observe(discovery.chain(10), 20, noise)
    with pytest.raises(NoFormulaError, match="dv/dt"):
        find_law(data)


def test_the_filter_is_savitzky_golay_and_knows_its_noise():
    links = discovery.chain(4)
    states = DUFFING.record(links, runs=5, noise=0.01)
    data = observe(states, DUFFING.step, links, ["x", "v"])
    half = data.window // 2
    slopes = savgol_filter(states, data.window, 6, 1, DUFFING.step, axis=1)
    expected = np.sort(slopes[:, half:-half, :, 1], axis=None)
    assert np.sort(data.rates[:, 1]) == pytest.approx(expected, abs=1e-6)
    assert data.error(DUFFING.law) == pytest.approx(data.rate_noise, rel=0.12)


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
    assert find_law(chain_data, networks).deviation(DUFFING.law) < 0.025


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
    assert str(law) == "dx_i/dt = -x_i + sum_j A_ij*(sigmoid(5.1*(x_j - 1)))"
    assert r"0.3\,(x_j - x_i)^3" in DUFFING.law._repr_latex_()


def test_a_motion_that_blows_up_is_reported():
    system = SYSTEMS["Lotka–Volterra"]
    with pytest.raises(ArithmeticError, match="blows up"):
        system.law.roll_out(discovery.chain(2), np.full((1, 2, 1), -5), system.times)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"states": np.ones((50, 3))}, "runs, times, nodes"),
        ({"states": np.ones((9, 8, 3, 1))}, "15 times"),
        ({"states": np.ones((1, 20, 3, 1))}, "too few"),
        ({"states": np.full((2, 50, 3, 1), np.nan)}, "NaN"),
        ({"step": 0}, "step"),
        ({"adjacency": np.ones((2, 2))}, r"\(3, 3\)"),
        ({"adjacency": np.zeros((3, 3))}, "all zeros"),
        ({"names": ["x", "x"]}, "its own"),
    ],
)
def test_bad_input(change, message):
    good = {"states": np.ones((2, 50, 3, 1)), "step": 0.1, "names": ["x"]}
    with pytest.raises(ValueError, match=message):
        observe(**good | {"adjacency": discovery.chain(3)} | change)


def test_nodes_at_rest_are_refused():
    with pytest.raises(ValueError, match="never changes"):
        observe(np.ones((2, 50, 3, 1)), 0.1, discovery.chain(3), ["x"])
