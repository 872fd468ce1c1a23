import json

import pytest
from hypothesis import settings

from twofold.cli import main

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=20, database=None)
settings.load_profile("quick")


@pytest.fixture
def cli(capsys):
    """Run the command line in this process: (exit status, standard output, standard error)."""

    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return status, json.loads(out) if "--json" in words and out else out, err

    return run
