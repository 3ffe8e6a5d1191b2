import numpy as np
import pytest
from distributed import Client

from linsep.stores.cluster.connection import local_cluster


@pytest.fixture(scope="package")
def cluster():
    with local_cluster(2, 2**31) as started:
        yield started


@pytest.fixture
def client(cluster):
    cluster.wait_for_workers(2, timeout=60)
    with Client(cluster.scheduler.address, security=cluster.security) as connected:
        yield connected


@pytest.fixture(scope="package")
def rows():
    """Training and test rows of three classes, with a twentieth of the labels drawn at random."""
    random = np.random.default_rng(0)
    X = random.normal(3, [1, 10, 100, 1, 1, 1, 1, 1], (60_000, 8))
    y = (((X - 3) / X.std(axis=0)) @ random.normal(size=(8, 3))).argmax(axis=1)
    y = np.where(random.random(len(y)) < 0.05, random.integers(3, size=len(y)), y)
    return X[:40_000], y[:40_000], X[40_000:], y[40_000:]
