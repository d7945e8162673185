"""The same models in CalculiX, and its ways of failing without saying so."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from nnmech.cli import main
from nnmech.mechanics import calculix
from nnmech.mechanics.cantilever import Cantilever
from nnmech.mechanics.edge_crack import EdgeCrack
from nnmech.mechanics.plate_hole import PlateWithHole
from nnmech.mechanics.solver import solve
from tests import programs
from tests.mechanics.cases import spanning

needs_ccx = pytest.mark.usefixtures("ccx")
BEAM = Cantilever(mesh_mm=10).model()


@pytest.fixture
def ccx():
    return programs.find("ccx")


@needs_ccx
@pytest.mark.parametrize(
    ("problem", "shape"),
    [
        (Cantilever, ("length_mm", "support")),
        (PlateWithHole, ("diameter_mm", "mesh_mm")),
        (EdgeCrack, ("crack_mm", "mesh_mm")),
    ],
)
def test_every_displacement_agrees_within_a_thousandth(problem, shape):
    for case in spanning(problem, *shape, inside=4):
        model = case.model()
        ours, theirs = solve(model), calculix.solve(model)
        gap = np.abs(ours.displacements - theirs.displacements).max()
        assert 0 < gap < 0.001 * ours.largest_displacement, case


@needs_ccx
def test_a_sweep_by_calculix_gives_the_same_outputs(tmp_path):
    options = "--cases 2 --jobs 1 --range mesh_mm=0.5 --out"
    arguments = f"sweep edge-crack {options}".split()
    assert main([*arguments, f"{tmp_path}/a.csv"]) == 0
    assert main([*arguments, f"{tmp_path}/b.csv", "--solver", "calculix"]) == 0
    ours, theirs = pd.read_csv(tmp_path / "a.csv"), pd.read_csv(tmp_path / "b.csv")
    pd.testing.assert_frame_equal(ours, theirs, rtol=1e-3)
    assert not ours.equals(theirs)
    assert main([*arguments, f"{tmp_path}/b.csv"]) == 2


@needs_ccx
@pytest.mark.parametrize(
    ("good", "bad", "message"),
    [
        (r"\*CLOAD", "*CLAOD", "WARNING"),
        (r"\*CLOAD[^*]*", "", "do not fit the model"),
        (r"\*BOUNDARY[^*]*", "", "do not fit the model|stopped early|ERROR"),
        ("210000, ", "2.100000000000000e+05, ", "do not fit the model|ERROR"),
        ("210000, ", "210, ", "do not fit the model"),
        ("MATERIAL=METAL", "MATERIAL=WOOD", "ERROR.*material"),
        (r"\*NODE PRINT[^*]*", "", "displacements of 0 nodes"),
    ],
)
def test_a_spoilt_deck_never_gives_a_result(good, bad, message):
    spoilt, count = re.subn(good, bad, calculix.deck(BEAM))
    assert count == 1
    with pytest.raises(calculix.CalculixError, match=message):
        calculix.read_solution(BEAM, calculix.run(spoilt))


@needs_ccx
def test_a_run_that_takes_too_long_is_stopped():
    with pytest.raises(calculix.CalculixError, match="took more than"):
        calculix.solve(Cantilever(mesh_mm=1).model(), timeout=1e-6)


def test_no_number_in_a_deck_is_longer_than_calculix_reads():
    model = Cantilever(height_mm=20 / 3).model()
    text = calculix.deck(replace(model, forces=model.forces * 1e-120 / 3))
    numbers = re.findall(r"-?\d[-+.e\d]*", text)
    assert max(map(len, numbers)) in range(15, 21)


def test_results_are_read_with_fortrans_short_exponents():
    moved = solve(BEAM).displacements
    rows = [f"{n:10} {u:13.6E} {v:13.6E}  0.0E+00" for n, (u, v) in enumerate(moved, 1)]
    rows[0] = "         1  1.000000-105 -2.000000-110  0.000000E+00"
    dat = "\n displacements (vx,vy,vz) for set NALL and time  0.1000000E+01\n\n"
    read = calculix.read_solution(BEAM, dat + "\n".join(rows)).displacements
    assert read[0].tolist() == [1e-105, -2e-110]
    np.testing.assert_allclose(read[1:], moved[1:], rtol=1e-6)


def test_without_calculix_a_sweep_stops_before_it_writes(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    command = f"sweep cantilever --cases 2 --solver calculix --out {tmp_path}/a.csv"
    assert main(command.split()) == 2
    assert "calculix-ccx" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
