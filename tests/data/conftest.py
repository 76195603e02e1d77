import pytest
from data.tables import Study


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path)
