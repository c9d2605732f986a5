"""Matrix Market, MATLAB and NumPy files, parsed by SciPy and NumPy."""

import math
from io import BytesIO
from typing import Any

import numpy as np

from gravec import memory
from gravec.errors import InputError
from gravec.io import files, matrices
from gravec.io.edges import Source
from gravec.io.options import Log, Options
from gravec.io.tables.delimited import as_text


def read_mtx(file: files.File, options: Options, log: Log) -> Source:
    from scipy.io import mminfo, mmread

    # The Network Repository's files start with a single %.
    text = b"%%" + as_text(file.data, file.name, options, log).strip().lstrip(b"%") + b"\n"
    n, m, entries, _, field, _ = mminfo(BytesIO(text))
    matrices.check_declared(max(n, m), file.name)
    if entries > len(text):
        raise InputError(f"{file.name} declares {entries:,} entries, more than it has bytes.")
    matrix = mmread(BytesIO(text), spmatrix=False)
    if field == "pattern":
        matrix = matrix.tocsr().astype(bool)
    ids = [str(number + 1) for number in range(max(n, m))]
    columns = ids[:m] if n != m or options.bipartite else None
    return matrices.from_matrix(matrix, file.name, options, log, ids[:n], columns)


def read_mat(file: files.File, options: Options, log: Log) -> Source:
    from scipy.io import loadmat, whosmat

    if file.data.startswith(b"MATLAB 7.3"):
        raise InputError(f"{file.name} is a version 7.3 file. Save it with save(..., '-v7').")
    declared = whosmat(BytesIO(file.data))
    cells = sum(math.prod(s) for _, s, kind in declared if kind not in ("sparse", "logical"))
    memory.require(8 * cells, f"Reading {file.name}", "Save the network as a sparse matrix.")
    variables = loadmat(BytesIO(file.data), simplify_cells=True, spmatrix=False)
    variables = variables.get("Problem", variables)  # As SuiteSparse wraps them.
    return matrices.from_variables(files.validated(variables), file.name, options, log)


def read_npz(file: files.File, options: Options, log: Log) -> Source:
    return matrices.from_variables(files.npz_matrices(file), file.name, options, log)


def read_npy(file: files.File, options: Options, log: Log) -> Any:
    return matrices.from_array(np.load(BytesIO(file.data)), file.name, options, log)
