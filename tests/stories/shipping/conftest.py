from tests.support.gitea import gitea, gitea_server  # noqa: F401
from tests.support.github_mock import github  # noqa: F401
