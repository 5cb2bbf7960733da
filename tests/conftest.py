import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings
from measuring import small_bank

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings and annotations, which is not part of the project."""
    if not os.environ.get("SYNTH_TEST_DATA"):
        pytest.skip("SYNTH_TEST_DATA is not set")
    return Path(os.environ["SYNTH_TEST_DATA"]).resolve()


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keeps the tests out of the user's cache."""
    os.environ["SYNTH_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def cli():
    """Runs the program as a user does, and checks its exit status."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "synth", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def sounds(tmp_path_factory):
    """The options that build from a small bank of six classes. Tests must not change its files."""
    return small_bank(tmp_path_factory.mktemp("bank"))
