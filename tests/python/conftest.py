import shutil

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
    return building.install(building.BUILD, tmp_path_factory.mktemp("installed"))


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """A git repository elsewhere, whose one commit is the working tree."""
    if not (building.SOURCE / ".git").exists():
        pytest.skip("this is no git checkout")
    folder = tmp_path_factory.mktemp("repository")
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    for name in building.run(*listing, cwd=building.SOURCE).splitlines():
        if (building.SOURCE / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(building.SOURCE / name, folder / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], ["commit", "-m", "The working tree"]):
        building.run(*git, *command, cwd=folder)
    return folder
