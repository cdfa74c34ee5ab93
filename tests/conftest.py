import gc
import os
import re
from contextlib import ExitStack

import pytest
from huggingface_hub.constants import HF_HUB_CACHE

from anamnesis import Memory
from tests.helpers import is_cockroach, new_database
from tests.provider import Provider

gc.set_threshold(200_000)  # As the command does, and for its reason.


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    """No test sees the developer's own store or settings; the model cache is shared."""
    own = r"ANAMNESIS_(?!TEST)|\w+_API_KEY|AWS_|CLAUDE_CONFIG|CODEX_HOME|IDENTITY_DATA|APPDATA"
    for name in [each for each in os.environ if re.match(own, each)]:
        monkeypatch.delenv(name)
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "testing")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("HOME", "USERPROFILE", "XDG_DATA_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    for name in ("LOCALAPPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(tmp_path / "home" / "AppData" / "Local"))
    monkeypatch.setenv("HF_HUB_CACHE", HF_HUB_CACHE)


@pytest.fixture
def new_postgres():
    server = os.environ.get("ANAMNESIS_TEST_URL")
    if not server:
        pytest.skip("ANAMNESIS_TEST_URL names no PostgreSQL server")
    with ExitStack() as made:
        yield lambda: made.enter_context(new_database(server))


@pytest.fixture
def postgres(new_postgres):
    """For tests that use PostgreSQL's own functions."""
    if is_cockroach(db := new_postgres()):
        pytest.skip("This needs PostgreSQL itself")
    return db


@pytest.fixture
def file_db(tmp_path):
    return str(tmp_path / "store" / "memory.db")


@pytest.fixture(params=["sqlite", "postgres"])
def db(request, file_db):
    return file_db if request.param == "sqlite" else request.getfixturevalue("new_postgres")()


@pytest.fixture
def memory(db):
    with Memory(db) as opened:
        yield opened


@pytest.fixture
def local(file_db):
    """For behaviour in which the engine plays no part."""
    with Memory(file_db) as opened:
        yield opened


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.setattr("anamnesis.providers.llm.FIRST_WAIT", 0.01)
    with Provider() as server:
        yield server
