import contextlib

import pytest
import tuplegrid


@contextlib.contextmanager
def refused(code, words):
    with pytest.raises(tuplegrid.Error, match=words) as raised:
        yield
    assert raised.value.code == code
