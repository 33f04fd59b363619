import shutil
from pathlib import Path

from gpuenv.lock import read_lock, write_lock
from gpuenv.pipeline import current_lock, keep_lock
from gpuenv.resolver import Request, resolve

SAMPLE = Path(__file__).parents[1] / "formats" / "lock-1.yaml"
REQUEST = Request(framework="mxnet", gpus=("rtx2080ti",))


def test_a_lock_with_a_library_that_the_matrices_no_longer_ask_for_stays_current(tmp_path):
    path, stored = Path(shutil.copy(SAMPLE, tmp_path)), read_lock(SAMPLE)
    assert set(resolve(REQUEST).recipe.pip) < set(stored.stack.recipe.pip)
    assert current_lock(REQUEST, path) == stored
    relocked = keep_lock(REQUEST, path)
    assert (relocked.pip, relocked.stack.recipe) == (stored.pip, stored.stack.recipe)


def test_a_lock_that_lacks_a_library_that_the_matrices_added_later_stays_current(tmp_path):
    stored = read_lock(SAMPLE)
    recipe = stored.stack.recipe.model_copy(update={"pip": stored.stack.recipe.pip[:1]})
    write_lock(stored.model_copy(update={"stack": stored.stack.model_copy(update={"recipe": recipe})}), tmp_path / "l")
    assert current_lock(REQUEST, tmp_path / "l").stack.recipe == recipe
