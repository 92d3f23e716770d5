"""A response with its rows grouped into cells by a list of subgroups, and the rows' residuals."""

import functools

import attrs
import numpy as np

from patmine import native
from patmine.jit import Cover, Float64Array, Float64Matrix, Int32Array, is_bit_set, trailing_zeros
from patmine_residual.regression import CellTable, Fit, Link
from patmine_residual.responses import Response
from patmine_residual.scores import (
    EXPECTED,
    RESIDUAL,
    SQUARED_RESIDUAL,
    SQUARED_WEIGHT,
    WEIGHT,
    Scorer,
)


@attrs.frozen(eq=False, slots=False)
class Model:
    response: Response
    weights: Float64Array | None  # As the response's, but 0 for duplicated rows.
    cells: Int32Array  # (row_count,): each row's index in `table`.
    table: CellTable

    @classmethod
    def from_response(cls, response: Response, weights: Float64Array | None) -> "Model":
        """Return the model with no subgroup."""
        values, arms = response.working_values, response.arms
        cells = np.zeros(len(values), np.int32) if arms is None else arms.astype(np.int32)
        weighted_values = values if weights is None else values * weights
        cell_weights = np.bincount(cells, weights).astype(np.float64)
        table = CellTable(
            design=np.ones((len(cell_weights), 1)),
            arms=np.arange(len(cell_weights), dtype=np.int32),
            weights=cell_weights,
            sums=np.asarray(np.bincount(cells, weighted_values), np.float64),
            sum_of_squares=None if response.is_rate else float(weighted_values @ values),
            effective_count=len(values)
            if weights is None
            else weights.sum() ** 2 / (weights @ weights),
        )
        return cls(response, weights, cells, table)

    def splice(self, index: int, cover: Cover | None) -> "Model":
        """Return the model with `cover` as subgroup `index`, or with that subgroup removed.

        An `index` equal to the subgroup count appends.
        """
        table = self.table
        others = table.design[:, np.arange(table.design.shape[1]) != index + 1]
        packed = np.packbits(np.column_stack([table.arms, others]).astype(bool), axis=1)
        keys = np.ascontiguousarray(packed).view(f"V{packed.shape[1]}").ravel()
        _, first_cells, merged_cells = np.unique(keys, return_index=True, return_inverse=True)
        cells, sums = np.empty_like(self.cells), np.zeros((2 * len(first_cells), 3))
        split = np.zeros((len(cells) + 63) // 64, np.uint64) if cover is None else cover
        arguments = self.cells, merged_cells.astype(np.int32), self.response.working_values
        sums = sums[: _split_cells(split, *arguments, self._weight_array, cells, sums)]
        parents, is_inside = np.divmod(sums[:, 2].astype(np.intp), 2)
        design = others[first_cells[parents]]
        if cover is not None:
            design = np.insert(design, index + 1, is_inside, axis=1)
        arms, weights, totals = (
            table.arms[first_cells[parents]],
            sums[:, 0].copy(),
            sums[:, 1].copy(),
        )
        table = attrs.evolve(table, design=design, arms=arms, weights=weights, sums=totals)
        return Model(self.response, self.weights, cells, table)

    def compute_likelihood_change(self, index: int, cover: Cover) -> float:
        """Return the change of the log-likelihood if `cover` replaced subgroup `index`."""
        inside = np.zeros((len(self.table.weights), 2))
        _sum_cover(cover, self.cells, self.response.working_values, self._weight_array, inside)
        fit = self.table.replace_subgroup(index, inside).fit()
        return fit.log_likelihood - self.full_fit.log_likelihood

    @property
    def _weight_array(self) -> Float64Array:
        """Compiled code takes an empty array for rows without weights."""
        return np.empty(0) if self.weights is None else self.weights

    @functools.cached_property
    def full_fit(self) -> Fit:
        return self.table.fit()

    def build_scorers(self, fit: Fit) -> dict[int, Scorer]:
        """Return the scorers for noise like the residuals of `fit`."""
        return self.response.build_scorers(
            lambda: self.response.working_values - self.table.predict(fit)[self.cells],
            self.table.sums.sum() / self.table.weights.sum(),
            self.weights,
        )

    @functools.cached_property
    def scorers(self) -> dict[int, Scorer]:
        return self.build_scorers(self.full_fit)

    @property
    def statistic_count(self) -> int:
        return self.table.arm_count * (SQUARED_WEIGHT + (self.weights is not None))

    def write_statistics(self, fit: Fit, out: Float64Matrix) -> None:
        """Write each row's statistics under `fit` to `out`, (row_count, statistic_count)."""
        table, values = self.table, self.response.working_values
        expected = table.predict(fit)
        means = table.predict(Fit(np.zeros_like(fit.coefficients), Link.LINEAR))
        offsets = table.arms * (self.statistic_count // table.arm_count)
        _write_statistics(self.cells, values, self._weight_array, expected, means, offsets, out)


@native
def _split_cells(
    cover: Cover,
    cells: Int32Array,
    parents: Int32Array,
    values: Float64Array,
    weights: Float64Array,
    new_cells: Int32Array,
    sums: Float64Matrix,
) -> int:
    """Merge `cells` into their `parents`, split those by `cover`, and return the new cell count.

    A row of `sums` gets a new cell's weight, its weighted sum, and 2 * parent + membership.
    """
    cell_by_key, cell_count = np.full(len(sums), -1, np.int32), 0
    for row in range(len(cells)):
        key = 2 * parents[cells[row]] + is_bit_set(cover, row)
        if cell_by_key[key] < 0:
            cell_by_key[key], sums[cell_count, 2] = cell_count, key
            cell_count += 1
        cell, weight = cell_by_key[key], weights[row] if len(weights) else 1.0
        new_cells[row] = cell
        sums[cell, 0] += weight
        sums[cell, 1] += weight * values[row]
    return cell_count


@native
def _sum_cover(
    cover: Cover, cells: Int32Array, values: Float64Array, weights: Float64Array, out: Float64Matrix
) -> None:
    for word in range(len(cover)):
        bits = cover[word]
        while bits:
            row = 64 * word + trailing_zeros(bits)
            bits &= bits - np.uint64(1)
            weight = weights[row] if len(weights) else 1.0
            out[cells[row], 0] += weight
            out[cells[row], 1] += weight * values[row]


@native
def _write_statistics(
    cells: Int32Array,
    values: Float64Array,
    weights: Float64Array,
    expected: Float64Array,
    means: Float64Array,
    offsets: Int32Array,
    out: Float64Matrix,
) -> None:
    for row in range(len(cells)):
        cell, weight = cells[row], weights[row] if len(weights) else 1.0
        offset, residual = offsets[cell], values[row] - expected[cell]
        out[row, offset + WEIGHT] = weight
        out[row, offset + RESIDUAL] = weight * residual
        out[row, offset + EXPECTED] = weight * (expected[cell] - means[cell])
        out[row, offset + SQUARED_RESIDUAL] = weight * residual * residual
        if len(weights):
            out[row, offset + SQUARED_WEIGHT] = weight * weight
