"""Short training, for the tests that ask little of accuracy."""

from contextlib import contextmanager

import pytest

from nnmech.surrogate.training import candidates, fitting, kriging
from nnmech.surrogate.training.settings import Settings

PROCESSES_ALONE = Settings(
    few_rows=1000,
    fewest_tree_rows=1000,
    kernel_steps=8,
    most_kernel_rows=40,
    learned_directions=(0,),
)
EVERY_MODEL = Settings(steps=6, finishing_steps=2, kernel_steps=6, most_kernel_rows=40)


@contextmanager
def brief_training(settings=PROCESSES_ALONE):
    with pytest.MonkeyPatch.context() as patch:
        for module in candidates, fitting, kriging:
            patch.setattr(module, "SETTINGS", settings)
        yield
