import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
# The workers share the cores, so a pool of threads in each would only spin.
for pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "TF_NUM_INTRAOP_THREADS"):
    os.environ.setdefault(pool, "1")
os.environ.setdefault("GPIOZERO_PIN_FACTORY", "mock")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

SAMPLES = Path(os.environ.get("DOORWARD_SAMPLES", Path(__file__).parents[2] / "shared" / "samples"))


@pytest.fixture(scope="session")
def samples():
    if not SAMPLES.is_dir():
        pytest.skip("needs real sample media: set DOORWARD_SAMPLES (see docs/development.md)")
    return SAMPLES


@pytest.fixture(scope="session")
def bundle():
    from doorward.models.bundle import Bundle

    return Bundle.open()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test touches the user's own state folder or cache."""
    monkeypatch.setenv("DOORWARD_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("DOORWARD_CACHE", str(tmp_path / "cache"))
    return tmp_path / "home"
