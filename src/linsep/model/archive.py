"""The container of a model file: a ZIP archive of one JSON header and NumPy arrays. Nothing in it is code."""

import io
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib.format import read_array, write_array

from linsep.errors import InputError
from linsep.model.writing import FilePath, replacing

FORMAT, VERSION = "linsep-model", 2
HEADER = "model.json"
LARGE = 2**22  # bytes
MOST_SHRUNK = 300  # times; the quickest compression gets no further than 230


def write_archive(path: FilePath, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
    text = json.dumps({"format": FORMAT, "version": VERSION, **header}, indent=1, allow_nan=False)
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        # A bare ZipInfo carries no date, so equal models give equal files.
        archive.writestr(zipfile.ZipInfo(HEADER), text)
        for name, array in arrays.items():
            member, array = zipfile.ZipInfo(f"{name}.npy"), np.asarray(array)
            # The weights of many classes over many words are mostly 0. Others would hardly shrink.
            if array.nbytes > LARGE and 2 * np.count_nonzero(array) < array.size:
                content = io.BytesIO()
                write_array(content, array, allow_pickle=False)
                archive.writestr(member, content.getbuffer(), zipfile.ZIP_DEFLATED, compresslevel=1)
                continue
            with archive.open(member, "w", force_zip64=True) as stream:
                write_array(stream, array, allow_pickle=False)


def read_archive(path: FilePath) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    try:
        file = Path(path).expanduser().open("rb")
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}. Check the path.") from None
    with file:
        _check_start(file.read(2), path)
        try:
            return _read_members(file, path)
        except InputError:
            raise
        except Exception as error:  # zipfile, json and NumPy each have many ways to say "damaged"
            raise InputError(
                f"{path} is cut off or damaged ({error}). Copy it again, or train anew."
            ) from None


def _check_start(start: bytes, path: FilePath) -> None:
    if start.startswith(b"\x80"):
        raise InputError(
            f"{path} is a pickle, which linsep never opens, as it could run code. "
            "Write a model file with the learner's save(path), or with `linsep train DATA -o MODEL`."
        )
    if start != b"PK":
        raise _no_model(path)


def _no_model(path: FilePath) -> InputError:
    return InputError(f"{path} is not a linsep model. Write one with `linsep train DATA -o MODEL`.")


def _refuse_constant(name: str) -> None:
    raise ValueError(f"it holds {name}")


def _read_members(file: BinaryIO, path: FilePath) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    with zipfile.ZipFile(file) as archive:
        if HEADER not in archive.namelist():
            raise _no_model(path)
        if sum(member.file_size for member in archive.infolist()) > 2**26 + MOST_SHRUNK * file.seek(0, 2):
            raise InputError(
                f"{path} unpacks to over {MOST_SHRUNK} times its size, which no linsep model does."
            )
        header = json.loads(archive.read(HEADER), parse_constant=_refuse_constant)
        if not isinstance(header, dict) or header.get("format") != FORMAT:
            raise _no_model(path)
        if header.get("version") not in range(1, VERSION + 1):
            raise InputError(
                f"{path} has format version {header.get('version')!r}, but this linsep reads up to version "
                f"{VERSION}. Upgrade linsep."
            )
        arrays = {}
        for name in archive.namelist():
            if name.endswith(".npy"):
                with archive.open(name) as member:
                    arrays[name.removesuffix(".npy")] = read_array(member, allow_pickle=False)
        return header, arrays
