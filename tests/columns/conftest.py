from contest_fixtures import load, one_column, write  # noqa: F401
