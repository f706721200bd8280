import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from worldgauge.core.threads import thread_limits

pytest_plugins = ["support.commands", "support.pages"]

# With a test process on every core, torch's and OpenCV's threads only slow each other down.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.update(thread_limits(1))

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

PUBLIC = Path(__file__).parents[2] / "shared" / "public"


@pytest.fixture(scope="session")
def public():
    """Other people's data files, which are not part of the repository."""
    if not PUBLIC.is_dir():
        pytest.skip("the public sample data is not beside this checkout")
    return PUBLIC


@pytest.fixture(scope="session", autouse=True)
def _never_the_users_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORLDGAUGE_CACHE", str(tmp_path_factory.mktemp("session-cache")))
        yield


@pytest.fixture(autouse=True)
def cache_dir(tmp_path_factory, monkeypatch):
    """Each test starts with an empty default cache."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("WORLDGAUGE_CACHE", str(folder))
    return folder
