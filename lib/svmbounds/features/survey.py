"""Any input as typed columns, from all of its rows: for the checks and the split alone."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer

from svmbounds.features import kinds
from svmbounds.features.cells import fold
from svmbounds.features.columns import MAX_FEATURES, categories
from svmbounds.features.dates import date_readings, read_clocks
from svmbounds.features.tables import as_frame, is_numeric, loose_numbers, words

AMBIGUOUS_DATE = "ambiguous date"  # Such dates can raise a question, but never give a period.
TIMESTAMP = "timestamp"  # These numbers are headed as a time, but their unit is unknown.
DATES = kinds.DATE, AMBIGUOUS_DATE, TIMESTAMP
_PROJECTED = 64  # So many columns stand in for a very wide table, or for documents.
_DENSE_CELLS = 20_000_000


def with_columns(X: Any) -> pd.DataFrame | None:
    """``X`` as a data frame, unless it is documents, or too wide to go through column by column."""
    X = as_frame(X)
    if isinstance(X, pd.DataFrame):
        return X if X.columns.is_unique else X.set_axis(range(X.shape[1]), axis="columns")
    if sparse.issparse(X):
        small = X.shape[1] <= MAX_FEATURES and X.shape[0] * X.shape[1] <= _DENSE_CELLS
        return pd.DataFrame(X.toarray()) if small else None
    cells = _as_array(X)
    if cells.ndim != 2 or cells.shape[1] > MAX_FEATURES:
        return None
    return pd.DataFrame(cells.astype(float) if cells.dtype == bool else cells, copy=False)


def projected(X: Any) -> pd.DataFrame:
    """A few random directions of documents or of wide rows, which keep copies and neighbours."""
    if not sparse.issparse(X):
        X = _as_array(X)
        if X.ndim == 1 or X.dtype.kind not in "biuf":
            X = HashingVectorizer(n_features=2**16, token_pattern=r"\S+").transform(map(str, X))
        else:
            X = np.nan_to_num(X.reshape(len(X), -1), posinf=0, neginf=0)
    rng, width = np.random.RandomState(0), X.shape[1]
    weights = rng.normal(size=width)
    places = np.arange(width), rng.randint(_PROJECTED, size=width)
    found = X @ sparse.csr_matrix((weights, places), (width, _PROJECTED))
    return pd.DataFrame(dense(found))


def dense(matrix: Any) -> NDArray:
    """The matrix as an array, whether or not it was sparse."""
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def index_columns(table: pd.DataFrame) -> pd.DataFrame:
    """The levels of a frame's index that could name a unit or a time."""
    levels = {}
    for at, name in enumerate(table.index.names):
        cells = pd.Series(table.index.get_level_values(at))
        name = name or f"index {at}"
        numbers_the_rows = is_numeric(cells) and cells.is_unique
        if name not in table.columns and not numbers_the_rows:
            levels[name] = cells
    return pd.DataFrame(levels)


def survey(table: pd.DataFrame) -> tuple[pd.DataFrame, dict[Any, str]]:
    """Each column that varies as numbers, seconds or words, and its kind. The index comes last."""
    index, typed, found = index_columns(table), {}, {}
    for name, cells in (*table.items(), *index.items()):
        if cells.dtype.kind == "c":  # Another estimator may take complex numbers.
            cells = cells.abs()
        kind = kinds.decide_kind(cells)
        if name in index and kind != kinds.DATE:
            kind = kinds.IDENTIFIER
        if kind != kinds.CONSTANT:
            values, found[name] = _typed(cells, kind)
            typed[name] = pd.Series(values, dtype=values.dtype)
    return pd.DataFrame(typed, index=range(len(table))), found


def _typed(cells: pd.Series, kind: str) -> tuple[NDArray, str]:
    readings = date_readings(cells) if kind == kinds.DATE else []
    if len(readings) == 1:
        return readings[0], kind
    if readings:
        # The checks ask about order, so they get the reading that is most nearly in order.
        steps = [np.nansum(np.abs(np.diff(reading))) for reading in readings]
        return readings[np.argmin(steps)], AMBIGUOUS_DATE
    if kind == kinds.DATE:
        return loose_numbers(cells), TIMESTAMP
    if kind == kinds.CLOCK:
        return read_clocks(cells), kind
    if kind in (kinds.TEXT, kinds.CODE):
        return categories(cells, kind), kind
    if kind == kinds.NUMBER or is_numeric(cells):
        values = loose_numbers(cells)
        return np.where(np.isfinite(values), values, np.nan), kind
    texts = words(cells, fold)
    # Free text is what some other estimator learns from, so it tells rows apart.
    spaces = np.mean([str(text).count(" ") for text in texts[:100]])
    return texts, kinds.CODE if spaces >= 2 else kinds.IDENTIFIER


def _as_array(X: Any) -> NDArray:
    return np.array(X, dtype=object) if isinstance(X, list | tuple) else np.asarray(X)
