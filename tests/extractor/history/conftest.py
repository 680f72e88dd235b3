import os
import subprocess
from pathlib import Path

import pytest
from watched_gcc import CALLS


class Repository:
    def __init__(self, write):
        self._write = write
        Path("repo").mkdir()
        self.git("init", "-q", "-b", "main")

    def git(self, *arguments):
        identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
        environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
        command = ["git", *identity, "-C", "repo", *arguments]
        return subprocess.check_output(command, env=environment, text=True).strip()

    def commit(self, files):
        """Writes the files, or removes those whose text is None, and gives the commit's hash."""
        for name, text in files.items():
            if text is None:
                Path("repo", name).unlink()
            else:
                self._write(f"repo/{name}", text)
        self.git("add", "--all")
        self.git("commit", "-q", "--allow-empty", "-m", "Change")
        return self.git("rev-parse", "HEAD")


@pytest.fixture
def repo(write):
    return Repository(write)


@pytest.fixture
def calls(write):
    """The options that give one quick column, `calls`."""
    return "--rules", write("calls.dl", CALLS).absolute()
