import pytest


@pytest.fixture(scope="session")
def story(tmp_path_factory):
    from tests.lab.story import told

    return told(tmp_path_factory.mktemp("story"))
