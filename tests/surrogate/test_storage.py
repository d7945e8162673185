from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nnmech import nn, reference
from nnmech.surrogate import OutsideDomainError, Surrogate, storage
from tests.surrogate import messy
from tests.surrogate.beams import INPUTS

VERSION_1 = Path(__file__).with_name("version-1.nnm")


def test_a_model_reloads_to_identical_results(tmp_path):
    x = np.random.default_rng(0).random((200, 4))
    y = np.floor(6 * x[:, 0]) % 2 + (x[:, 1] > 0.5)
    x = pd.DataFrame(x, columns=["a_mm", "b [kN]", "c", "d"])
    x = x.assign(twin=x.c, kind=["p", "q"] * 100)
    model = Surrogate().fit(x, pd.DataFrame({"y (MPa)": y}))
    assert "look-up tables" in model.describe()
    model.save(tmp_path / "model")
    loaded = Surrogate.load(tmp_path / "model")
    asked = pd.concat([x, x.assign(twin=x.d)], ignore_index=True)
    assert loaded.predict_table(asked).equals(model.predict_table(asked))
    assert [column.unit for column in loaded.inputs_[:3]] == ["mm", "kN", ""]
    assert (loaded.inputs_, loaded.targets_[0].unit) == (model.inputs_, "MPa")


@pytest.mark.parametrize("path", [VERSION_1, VERSION_1.with_stem("version-2")])
def test_an_older_file_still_gives_its_answers(path):
    expected = pd.read_csv(path.with_suffix(".csv"))
    results = Surrogate.load(path).predict_table(expected)
    pd.testing.assert_frame_equal(results, expected, rtol=1e-9, check_dtype=False)


def test_a_version_1_file_that_is_saved_again_gives_the_same_answers(tmp_path):
    Surrogate.load(VERSION_1).save(tmp_path / "model")
    asked = pd.read_csv(VERSION_1.with_suffix(".csv"))
    old, new = (Surrogate.load(path) for path in (VERSION_1, tmp_path / "model"))
    assert new.predict_table(asked).equals(old.predict_table(asked))


@pytest.mark.parametrize(
    "kind",
    [
        messy.specimens,
        messy.failed_region,
        messy.ratios_by_category,
        messy.one_at_a_time,
        messy.material_codes,
        messy.top_tenth,
        messy.missing_ball,
    ],
)
def test_every_part_of_a_model_is_saved(kind, tmp_path):
    study, answers, _ = messy.ask(kind)
    study.model.save(tmp_path / "model")
    asked = pd.concat([answers, study.training], ignore_index=True)
    loaded = Surrogate.load(tmp_path / "model").predict_table(asked)
    pd.testing.assert_frame_equal(loaded, study.model.predict_table(asked), rtol=1e-6)


def test_damage_anywhere_is_noticed(tmp_path):
    content, path = VERSION_1.read_bytes(), tmp_path / "model"
    damaged = [b"", b"load,stress\n1,2\n", content[:-1], content[:100]]
    damaged.append(content.replace(b"height_mm", b"height_cm"))
    for place in np.random.default_rng(0).integers(len(content), size=60):
        flipped = bytes([content[place] ^ 4])
        damaged.append(content[:place] + flipped + content[place + 1 :])
    for copy in damaged:
        path.write_bytes(copy)
        with pytest.raises(ValueError, match="damaged"):
            Surrogate.load(path)


def test_a_newer_file_says_so(tmp_path, monkeypatch):
    model = Surrogate.load(VERSION_1)
    with monkeypatch.context() as future:
        future.setattr(storage, "VERSION", 4)
        model.save(tmp_path / "model")
    with pytest.raises(ValueError, match=r"version 4, which is newer.*upgrade"):
        Surrogate.load(tmp_path / "model")


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "model").write_bytes(b"old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match=r"No space.*model"):
        Surrogate.load(VERSION_1).save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize(
    "activation", ["tanh", "prelu", nn.LeakyReLU(0.2), nn.Maxout(3)]
)
def test_a_trained_network_is_wrapped_unchanged(activation, tmp_path):
    network = nn.Network([4, 6, 1], activation)
    run = reference.fit(network, nn.LevenbergMarquardt(), epochs=25)
    training, validation, test = run.data
    wrapped = Surrogate.from_network(run.model, training, validation, INPUTS, "s_MPa")
    wrapped.save(tmp_path / "model")
    model = Surrogate.load(tmp_path / "model")
    assert model.predict(test.inputs) == pytest.approx(run.predict(test.inputs), 1e-12)
    low, high = model.predict_interval(test.inputs)
    assert 0.8 < np.mean((low < test.stress) & (test.stress < high)) < 0.97
    with pytest.raises(OutsideDomainError, match="height_mm"):
        model.predict([[30, 450, 22, 5]])
