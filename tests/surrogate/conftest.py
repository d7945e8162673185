import pytest

from nnmech.surrogate.training import candidates, fitting, kriging
from nnmech.surrogate.training.settings import Settings


@pytest.fixture(scope="module")
def _brief_training():
    """For tests that ask little of accuracy: processes alone, and hardly tuned."""
    brief = Settings(
        few_rows=1000,
        fewest_tree_rows=1000,
        kernel_steps=8,
        most_kernel_rows=40,
        learned_directions=(0,),
    )
    with pytest.MonkeyPatch.context() as patch:
        for module in candidates, fitting, kriging:
            patch.setattr(module, "SETTINGS", brief)
        yield
