import building
import pytest
import torch


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.pt2"


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The environment variables that lead to an installed primref."""
    return building.install(tmp_path_factory.mktemp("installed"))
