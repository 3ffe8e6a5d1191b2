import numpy as np
import pytest

from linsep.data import Selection, load, open_source
from linsep.readers.options import ReadOptions


@pytest.fixture
def write(tmp_path):
    """Save text or bytes as a file, exactly as given."""

    def write(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def learn(write):
    """Load training data from a file's content, or from anything else that can be opened."""

    def learn(content, options=None, **selection):
        data = write(content) if isinstance(content, str | bytes) else content
        return load(open_source(data, ReadOptions(**options or {})), Selection(**selection))

    return learn


@pytest.fixture(scope="session")
def features():
    """The rows of features that a plan makes of some data, as lists."""

    def features(plan, data):
        X = plan.encode(data).X
        return (X if isinstance(X, np.ndarray) else X.toarray()).tolist()

    return features
