from tests.trials.fixtures import cache, dance, data  # noqa: F401
