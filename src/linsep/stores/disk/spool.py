"""The parsed rows, kept on disk: they can be encoded only once the last line has had its say in the plan."""

import pickle
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from linsep.readers.table import Table
from linsep.stores.disk.matrix import MatrixFile
from linsep.stores.scratch import ScratchFile


class Spool:
    """A list of tables that takes no memory. Only this process can reach what it unpickles.

    The numbers of LIBSVM data go to `matrix`, where training can read them with no second copy.
    """

    def __init__(self) -> None:
        self.matrix, self._file = MatrixFile(), ScratchFile()
        self.nbytes = 0
        self._edges: list[list[int]] = []
        self._places = [self.matrix.end]

    def append(self, table: Table) -> None:
        if not len(table):
            return
        self.nbytes += table.nbytes
        if table.indexed:
            self.matrix.append(table.numbers)
            self._places.append(self.matrix.end)
            table = replace(table, numbers=None)
        # Arrays go beside the pickle, which saves copying them in and out of it.
        arrays: list[pickle.PickleBuffer] = []
        pickled = pickle.dumps(table, protocol=5, buffer_callback=arrays.append)
        edges = [self._file.length]
        for part in memoryview(pickled), *(array.raw() for array in arrays):
            self._file.append(np.asarray(part))
            edges.append(self._file.length)
        self._edges.append(edges)

    def __len__(self) -> int:
        return len(self._edges)

    def __getitem__(self, number: int) -> Table:
        table = self.without_matrix(number)
        if table.indexed:
            table.numbers = self.matrix.read(np.array([self._places[number : number + 2]]))
        return table

    def without_matrix(self, number: int) -> Table:
        pickled, *arrays = (self._file.read([span]) for span in pairwise(self._edges[number]))
        return pickle.loads(pickled.data, buffers=arrays)

    def __iter__(self) -> Iterator[Table]:
        return map(self.__getitem__, range(len(self)))

    def close(self) -> None:
        self._file.close()
        self.matrix.close()
