import pytest


@pytest.fixture(autouse=True)
def _work_in_a_scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
