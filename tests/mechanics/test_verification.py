"""The three models against handbooks, over the whole of their default ranges."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from nnmech.mechanics import handbook
from nnmech.mechanics.beam import bending_stress
from nnmech.mechanics.cantilever import Cantilever
from nnmech.mechanics.edge_crack import EdgeCrack
from nnmech.mechanics.plate_hole import PlateWithHole
from nnmech.mechanics.solver import solve
from tests.mechanics.cases import spanning


def test_cantilevers_agree_with_timoshenko_and_with_the_bending_formula():
    shape = "length_mm", "height_mm", "poisson", "support", "mesh_mm"
    for beam in spanning(Cantilever, *shape):
        load, length, guided = beam.load_N, beam.length_mm, beam.support == "guided"
        section = beam.width_mm, beam.height_mm
        deflection = handbook.timoshenko_deflection(
            load, length, *section, beam.modulus_MPa, beam.poisson, guided
        )
        lever = (length / 2 if guided else length) - beam.height_mm
        results = beam.results()
        assert results.U_max_mm == pytest.approx(deflection, rel=0.01), beam
        stress = bending_stress(load, lever, *section)
        assert results.section_stress_MPa == pytest.approx(stress, rel=0.005), beam


def test_the_section_stress_converges_and_the_clamp_peak_does_not():
    study = [Cantilever(mesh_mm=20 / rows).results() for rows in (2, 4, 8, 16, 32)]
    _, section, peak = np.transpose(study)
    assert section[-1] == pytest.approx(section[-2], rel=1e-4)
    assert np.all(np.diff(peak, n=2) > 0)
    assert peak[-1] > 1.15 * peak[-2]


def test_plates_agree_with_howland():
    shape = "width_mm", "diameter_mm", "poisson", "mesh_mm"
    for plate in spanning(PlateWithHole, *shape):
        kt = handbook.howland_kt(plate.diameter_mm, plate.width_mm)
        peak = plate.results().mises_max_MPa
        assert peak == pytest.approx(kt * plate.stress_MPa, rel=0.01), plate


def test_a_pinhole_gives_kirschs_three_and_leaves_the_plate_as_stiff():
    results = PlateWithHole(diameter_mm=0.5, mesh_mm=0.01).results()
    assert results.mises_max_MPa == pytest.approx(300, rel=1e-3)
    corner = 100 / 210_000 * np.hypot(150, 0.3 * 50)
    assert results.U_max_mm == pytest.approx(corner, rel=1e-3)


def test_a_fine_mesh_gives_the_converged_kt_of_a_wide_hole():
    peak = PlateWithHole(diameter_mm=50, mesh_mm=0.3).results().mises_max_MPa
    assert peak == pytest.approx(434.8, abs=0.1)


def test_cracks_agree_with_tada_and_j_is_the_same_on_three_domains():
    shape = "width_mm", "crack_mm", "poisson", "mesh_mm"
    for strip in spanning(EdgeCrack, *shape):
        tada = partial(handbook.tada_intensity, strip.stress_MPa, width=strip.width_mm)
        life = handbook.paris_life(
            tada, strip.crack_mm, 0.6 * strip.width_mm, points=20
        )
        results, solution = strip.results(), solve(strip.model())
        assert results.K_I_MPa_sqrt_m == pytest.approx(tada(strip.crack_mm), rel=0.01)
        assert results.N_f_cycles == pytest.approx(life, rel=0.03), strip
        j = [strip.j_integral(solution, reach) for reach in (0.25, 0.5, 1)]
        assert np.ptp(j) < 0.002 * results.J_N_per_mm, strip


def test_j_is_the_energy_released_as_the_crack_grows():
    def work(crack_mm):  # On half of the strip, so the strain energy of the whole.
        model = EdgeCrack(crack_mm=crack_mm).model()
        return np.sum(model.forces * solve(model).displacements)

    released = (work(15.01) - work(14.99)) / 0.02
    assert EdgeCrack(crack_mm=15).results().J_N_per_mm == pytest.approx(released, 2e-3)


@pytest.mark.parametrize(("crack", "shape"), [(5, 1.1889), (15, 1.6595), (30, 4.0325)])
def test_a_fine_mesh_gives_the_converged_shape_factor(crack, shape):
    strip = EdgeCrack(crack_mm=crack, mesh_mm=0.004)
    intensity = np.sqrt(strip.modulus_MPa * strip.j_integral(solve(strip.model())))
    assert intensity / (100 * np.sqrt(np.pi * crack)) == pytest.approx(shape, rel=3e-4)


def test_the_worked_fatigue_life():
    tada = partial(handbook.tada_intensity, 100, width=50)
    assert handbook.paris_life(tada, 5, 30, points=20) == pytest.approx(104_741, abs=1)
    assert handbook.paris_life(tada, 5, 30) == pytest.approx(104_741, rel=1e-3)
    strip = EdgeCrack(width_mm=50, crack_mm=5, stress_MPa=100)
    assert strip.results().N_f_cycles == pytest.approx(104_741, rel=0.03)
    assert replace(strip, crack_mm=31).results().N_f_cycles == 0


def test_paris_life_has_the_closed_form_of_a_wide_plate():
    life = handbook.paris_life(
        lambda a: 80 * np.sqrt(np.pi * a / 1000), 2, 20, 3e-12, 4
    )
    assert life == pytest.approx((500 - 50) / (3e-12 * 80**4 * np.pi**2), rel=1e-6)


def test_handbook_formulas_refuse_what_they_do_not_cover():
    assert handbook.howland_kt([10, 30, 50], 100) == pytest.approx([3.03, 3.36, 4.32])
    with pytest.raises(ValueError, match=r"from 0 to 0\.5"):
        handbook.howland_kt(60, 100)
    with pytest.raises(ValueError, match="shorter than the width"):
        handbook.tada_intensity(100, 50, 50)


@pytest.mark.parametrize(
    ("problem", "inputs", "message"),
    [
        (Cantilever, {"height_mm": -1}, "height_mm must be a positive number, not -1"),
        (Cantilever, {"load_N": float("nan")}, "load_N must be a positive number"),
        (Cantilever, {"length_mm": "long"}, 'must be a number, not "long"'),
        (Cantilever, {"length_mm": 30}, "2 to 200 times"),
        (Cantilever, {"support": "pinned"}, 'free or guided, not "pinned"'),
        (Cantilever, {"poisson": 0.7}, "poisson must be from 0 to 0.5"),
        (Cantilever, {"mesh_mm": 1e-12}, "more than 10,000 elements"),
        (PlateWithHole, {"diameter_mm": 100}, "the hole does not fit"),
        (PlateWithHole, {"diameter_mm": 99}, "0.001 to 0.95 times"),
        (PlateWithHole, {"mesh_mm": 10}, "cannot follow the hole"),
        (PlateWithHole, {"mesh_mm": 0.01}, "more than 10,000 elements"),
        (PlateWithHole, {"mesh_mm": 1e-20}, "more than 10,000 elements"),
        (EdgeCrack, {"crack_mm": 50}, "cuts the strip in two"),
        (EdgeCrack, {"crack_mm": 49.9}, "0.001 to 0.95 times"),
        (EdgeCrack, {"crack_mm": 0.5}, "at most a tenth"),
        (EdgeCrack, {"mesh_mm": 1e-20}, "more than 10,000 elements"),
    ],
)
def test_an_impossible_case_gets_a_clear_error(problem, inputs, message):
    with pytest.raises(ValueError, match=message):
        problem(**inputs).results()
