"""As quality.py, but given AutoGluon's time: two minutes a contest."""

from . import quality


def rows(scratch, contests):
    return quality.rows(scratch, contests, ["--budget=120"])
