import contextlib
import time

import pytest
import tuplegrid

PATIENCE = 30


@contextlib.contextmanager
def refused(code, saying=None):
    with pytest.raises(tuplegrid.Error, match=saying) as caught:
        yield
    assert caught.value.code == code


def wait_until(condition):
    """For conditions that call the grid, which paces the loop."""
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline


def numbers(items):
    return [item["n"] for item in items]
