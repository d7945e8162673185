import re

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import odeint

from nnmech.discovery import NoFormulaError, find_law, fit_networks, observe
from nnmech.measurements import pendulum

STEP = 0.02
ANGLE = pendulum()["angle_rad"]


def swing(force, samples=900, start=(2, 0)):
    """Position and velocity, of shape (samples, 2)."""
    times = STEP * np.arange(samples)
    return odeint(lambda s, t: [s[1], force(*s)], start, times, rtol=1e-11, atol=1e-11)


def duffing(x, v):
    return -x - 0.2 * v - 0.5 * x**3


def noisy(values, noise, seed=0):
    return values + noise * np.random.default_rng(seed).normal(size=values.shape)


def test_the_real_pendulum_has_the_published_sine_and_predicts_its_unseen_end():
    law = find_law(observe(ANGLE[:2400], 0.01, names=["theta"], order=2))
    constants = law.constants.set_index("term").query("rate == 'dtheta_dot_dt'").value
    assert set(constants.index) == {"sin(theta)", "theta_dot"}
    assert constants["sin(theta)"] == pytest.approx(-64.22, rel=0.01)
    # The energy of the last swing is that of the first, less what damping took.
    first, last = 1 - np.cos([ANGLE[:80].abs().max(), ANGLE[2320:2400].abs().max()])
    assert constants["theta_dot"] == pytest.approx(np.log(last / first) / 23.2, rel=0.1)
    assert "approximation" in str(law)
    start = ANGLE[2400], (ANGLE[2401] - ANGLE[2399]) / 0.02
    motion = law.motion(start, 0.01 * np.arange(len(ANGLE) - 2400))
    assert np.abs(motion[:, 0] - ANGLE[2400:]).max() < 0.05


def test_no_tolerance_refuses_the_real_pendulum():
    with pytest.raises(NoFormulaError, match=r"leaves 0\.\d%"):
        find_law(observe(ANGLE, 0.01, names=["theta"], order=2), tolerance=0)


def test_positions_taken_for_the_whole_state_are_refused():
    with pytest.raises(NoFormulaError, match="order=2"):
        find_law(observe(ANGLE, 0.01, names=["theta"]))


def test_runs_of_any_lengths_with_or_without_velocities():
    runs = [swing(duffing, n, (x, 1)) for n, x in ((15, 1), (333, 2), (700, -1.5))]
    both = find_law(observe(runs, STEP, names=["x", "v"]))
    assert str(both) == "dx_dt = v\ndv_dt = -x - 0.2*v - 0.5*x**3"
    alone = find_law(observe([run[:, 0] for run in runs], STEP, names=["x"], order=2))
    assert alone.deviation(both) < 1e-6


def test_a_run_may_come_in_any_container():
    run = swing(duffing)
    table = pd.DataFrame({"time": 0, "v": run[:, 1], "x": run[:, 0]})
    expected = observe([run], STEP, names=["x", "v"]).rates
    for given in run, run[None], run.tolist(), table, [table], (run,):
        assert observe(given, STEP, names=["x", "v"]).rates == pytest.approx(expected)
    for given in run[:, 0], run[:, :1], run[None, :, 0], table.x, table, [table]:
        rates = observe(given, STEP, names=["x"], order=2).rates
        assert np.array_equal(rates, observe(run[:, 0], STEP, None, "x", order=2).rates)


@pytest.mark.parametrize(("length", "time"), [(1e-9, 1e-6), (1e6, 3600)])
def test_units_do_not_matter(length, time):
    x = noisy(swing(duffing)[:, 0], 0.001) * length
    law = find_law(observe(x, STEP * time, names=["x"], order=2))
    expected = np.array([1, -1 / time**2, -0.2 / time, -0.5 / (time * length) ** 2])
    assert list(law.constants.value / expected) == pytest.approx([1] * 4, rel=0.01)


def test_standard_errors_match_the_scatter_of_repeated_experiments():
    x, scores = swing(lambda x, v: -4 * x - 0.1 * v)[:, 0], []
    for seed in range(40):
        law = find_law(observe(noisy(x, 0.01, seed), STEP, names=["x"], order=2))
        table = law.constants.set_index("term").query("rate == 'dx_dot_dt'")
        table = table.loc[["x", "x_dot"]]
        scores.append((table.value - [-4, -0.1]) / table.standard_error)
    assert np.sqrt(np.mean(np.square(scores), axis=0)) == pytest.approx(1, abs=0.3)


def test_small_swings_cannot_tell_a_sine_from_a_line():
    x = swing(lambda x, v: -9 * np.sin(x) - 0.1 * v, start=(0.25, 0))[:, 0]
    law = find_law(observe(noisy(x, 0.02), STEP, names=["x"], order=2))
    assert "would do in place of" in str(law)


@pytest.mark.parametrize("noise", [0, 0.003])
def test_a_law_outside_the_vocabulary_is_never_given_without_a_doubt(noise):
    x = swing(lambda x, v: -4 * x * np.sqrt(abs(x)) - 0.1 * v)[:, 0]
    try:
        law = find_law(observe(noisy(x, noise), STEP, names=["x"], order=2))
    except NoFormulaError as refusal:
        law = refusal.closest
    assert law.doubts


def test_awkward_names_print_as_python_that_gives_the_fitted_rates():
    runs = noisy(swing(duffing), 0.01) + np.array([3, 0])
    law = find_law(observe(runs, STEP, names=["h [mm]", "lambda"]))
    scope = {"h_mm": 3.3, "lambda_": -0.7, "sin": np.sin, "exp": np.exp}
    exec(str(law), scope)
    printed = scope["dh_mm_dt"], scope["dlambda__dt"]
    assert printed == pytest.approx(law.f([3.3, -0.7]), rel=1e-12)


def test_noise_that_grows_with_the_motion_is_not_taken_for_a_missing_term():
    x = swing(duffing, 1500)[:, 0] * noisy(np.ones(1500), 0.01)
    law = find_law(observe(x, STEP, names=["x"], order=2))
    assert list(law.constants.value) == pytest.approx([1, -1, -0.2, -0.5], rel=0.03)


def test_a_series_brings_its_name():
    assert observe(ANGLE[:200], 0.01, order=2).names == ("angle_rad", "angle_rad_dot")


def test_noise_alone_has_no_law():
    with pytest.raises(NoFormulaError, match="less than its noise"):
        find_law(observe(noisy(np.zeros(1500), 1), STEP, names=["x"], order=2))


def law_of(positions, step=STEP):
    return find_law(observe(positions, step, names=["x"], order=2))


def terms_of(law):
    table = law.constants.query("rate == 'dx_dot_dt' and constant == 'factor'")
    return dict(zip(table.term, table.value, strict=True))


def linear(x, v):
    return -9 * x - 0.2 * v


def test_dry_friction_is_found():
    x = swing(lambda x, v: -9 * x - 0.1 * np.tanh(1000 * v), start=(1, 0))[:, 0]
    expected = {"x": -9, "sign(x_dot)": -0.1}
    assert terms_of(law_of(noisy(x, 0.003))) == pytest.approx(expected, rel=0.05)


def test_one_kind_of_damping_does_not_pass_for_two_without_a_doubt():
    x = swing(lambda x, v: -9 * x - 0.05 * (v + np.tanh(1000 * v)), start=(1, 0))[:, 0]
    for seed in range(5):
        law = law_of(noisy(x, 0.01, seed))
        assert law.doubts or set(terms_of(law)) == {"x", "x_dot", "sign(x_dot)"}
        assert "sin(x_dot)" not in str(law)


@pytest.mark.parametrize("zero", [0.02, 1])
def test_a_sensor_that_was_not_zeroed(zero):
    law = law_of(ANGLE[:2400] + zero, 0.01)
    sine = law.constants.query("term == 'sin(x - a)'").value
    assert sine.iloc[0] == pytest.approx(-64.22, rel=0.01)
    assert sine.iloc[1] == pytest.approx(zero, abs=0.002)


@pytest.mark.parametrize("origin", [-20.3, 1e3, 1e5])
def test_a_component_far_from_zero(origin):
    states = swing(duffing)
    law = law_of(noisy(states[:, 0], 0.002) + origin)
    assert not any(term.curve for term in law.own[1])
    rates = law.f(states + np.array([origin, 0]))[:, 1]
    assert rates == pytest.approx(duffing(*states.T), abs=0.05)
    scope = {"x": origin + 2, "x_dot": 0}
    exec(str(law), scope)
    assert scope["dx_dot_dt"] == pytest.approx(rates[0])


def test_powers_about_zero_are_kept_where_they_are_shorter():
    kelvin = odeint(lambda T, t: -1e-10 * (T**4 - 300**4), 600, np.arange(300.0))
    law = find_law(observe(kelvin, 1, names=["T"]))
    assert list(law.constants.term) == ["1", "T**4"]


def test_a_curve_outside_the_vocabulary_does_not_pass_for_its_look_alike():
    def string(x, v):
        return -4 * x - 0.1 * v + 3 * x / np.sqrt(1 + x**2)

    x = swing(string, 2000)[:, 0]
    laws = [law_of(noisy(x, 0.005, seed)) for seed in range(4)]
    assert all(law.doubts for law in laws)
    assert any("tanh(a*x) may stand in" in str(law) for law in laws)


def test_a_law_in_doubt_answers_only_near_its_records():
    x = swing(lambda x, v: -4 * np.tan(x) - 0.1 * v, start=(0.7, 0))[:, 0]
    law, times = law_of(noisy(x, 0.005)), [0, 1.5]
    assert law.ranges["x"] == pytest.approx((-0.8, 0.8), abs=0.05)
    assert "It answers for x from" in str(law)
    assert law.motion([0.7, 0], times).shape == (2, 2)
    with pytest.raises(ValueError, match=r"x = 1\.4, only from"):
        law.f([1.4, 0])
    # This motion starts and ends within the ranges, but leaves them on the way.
    with pytest.raises(ValueError, match="extrapolated"):
        law.motion([0.7, 1.4], times)
    assert abs(law.extrapolated().motion([0.7, 1.4], times)[1, 0]) < 0.8


def test_a_law_without_doubts_answers_until_an_unseen_power_could_matter():
    def stiffening(x, v):
        return linear(x, v) - 0.002 * x**3

    law = law_of(noisy(swing(stiffening, start=(1, 0))[:, 0], 0.003))
    assert set(terms_of(law)) == {"x", "x_dot"}
    assert not law.doubts
    edge = law.ranges["x"][1]
    assert edge > 3
    assert law.f([edge, 0])[1] == pytest.approx(stiffening(edge, 0), rel=0.1)
    assert not law_of(swing(linear)[:, 0]).ranges


@pytest.mark.parametrize("seed", range(3))
def test_a_single_orbit_is_doubted(seed):
    x = swing(lambda x, v: -9 * x - 2 * x**3, start=(1, 0))[:, 0]
    assert "single orbit" in law_of(noisy(x, 0.007, seed)).doubts[0]


@pytest.mark.parametrize("noise", [0, 0.005])
def test_a_law_from_one_orbit_answers_along_it_and_not_inside(noise):
    states = swing(lambda x, v: -9 * x - 2 * x**3, start=(1, 0))
    law = law_of(noisy(states[:, 0], noise))
    assert law.support(states).all()
    assert not law.support(0.7 * states).any()
    motion = law.motion([1, 0], STEP * np.arange(200))
    assert motion == pytest.approx(states[:200], abs=0.1)
    with pytest.raises(
        ValueError, match=r"x = 0\.3, x_dot = 0, .* no such combination"
    ):
        law.motion([0.3, 0], [0, 1])
    assert law.extrapolated().support([0.3, 0])


@pytest.mark.parametrize(("start", "stiffness"), [(0.9, 9), (0.95, 90)])
def test_a_stop_at_the_edge_of_the_records_is_noticed(start, stiffness):
    def stopped(x, v):
        return linear(x, v) - stiffness * max(x - start, 0)

    law = law_of(noisy(swing(stopped, start=(1, 0))[:, 0], 0.001))
    assert re.search(r"max\(x - 0\.9\d*, 0\) may act", law.doubts[0])
    assert not law.support([1.05, 0])


def test_runs_are_cut_at_jumps():
    x = swing(linear, start=(1, 0))[:, 0]
    joined = law_of(noisy(np.r_[x[:400], x[:300], x[:500]], 0.003))
    assert terms_of(joined) == pytest.approx({"x": -9, "x_dot": -0.2}, rel=0.02)
    assert "run 0 jumps near row 400, and there is 1 more" in joined.doubts[0]
    turns = swing(lambda x, v: -9 * np.sin(x) - 0.05 * v, start=(0, 7))[:, 0]
    wrapped = law_of((noisy(turns, 0.002) + np.pi) % (2 * np.pi) - np.pi)
    assert terms_of(wrapped) == pytest.approx({"sin(x)": -9, "x_dot": -0.05}, rel=0.02)


def test_noise_is_not_taken_for_jumps():
    runs = noisy(np.sin(np.linspace(0, 3, 50)) * np.ones((600, 1)), 0.05)
    assert not observe(runs, STEP, names=["x"]).jumps


def test_an_encoder_that_repeats_its_readings():
    times = np.arange(0, 10, 0.001)
    x = odeint(lambda s, t: [s[1], linear(*s)], [1, 0], times)[:, 0]
    law = law_of(x.round(2), 0.001)
    assert terms_of(law) == pytest.approx({"x": -9, "x_dot": -0.2}, rel=0.02)


def test_a_data_frame_names_its_components():
    table = pd.DataFrame(swing(duffing), columns=["x", "v"])
    data = observe([table, table[["v", "x"]]], STEP)
    assert str(find_law(data)) == "dx_dt = v\ndv_dt = -x - 0.2*v - 0.5*x**3"


def test_misuse_is_explained():
    data = observe(swing(duffing), STEP, names=["x", "v"])
    with pytest.raises(ValueError, match="linked nodes"):
        fit_networks(data)
    with pytest.raises(ValueError, match="tolerance"):
        find_law(data, tolerance=5)
    with pytest.raises(ValueError, match="run 1, row 3"):
        observe([ANGLE, ANGLE.where(ANGLE.index != 3)], STEP, names=["x"])
    with pytest.raises(ValueError, match="names must"):
        observe(ANGLE.to_numpy(), STEP)
