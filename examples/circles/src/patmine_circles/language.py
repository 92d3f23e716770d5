import numpy as np
from attrs import validators

import patmine


def sample_evenly(values, max_count):
    """Return at most `max_count` evenly spaced elements of `values`."""
    return values[np.linspace(0, len(values) - 1, min(max_count, len(values)), dtype=int)].tolist()


class CircleSpace(patmine.ObjectSpace):
    """A pattern is (centre, radius). An infinite radius covers every row."""

    def setup(self):
        self.axes = self.columns("numeric")
        if len(self.axes) != 2:
            raise patmine.InputError("list two numeric columns in data.columns", key="data")
        self.points = np.column_stack(list(self.axes.values()))

    def get_distances(self, centre):
        return np.hypot(*(self.points - centre).T)  # NaN where a coordinate is missing

    def root(self):
        return None, np.inf

    def refine(self, circle):
        centre, radius = circle
        present = ~np.isnan(self.points).any(axis=1)
        if centre is None:
            centres = sample_evenly(np.unique(self.points[present], axis=0), self.options.centres)
            return [(tuple(point), np.inf) for point in centres]
        radii = sample_evenly(np.unique(self.get_distances(centre)[present]), self.options.radii)
        return [(centre, smaller) for smaller in radii if smaller < radius]

    def select(self, circle):
        centre, radius = circle
        if radius == np.inf:
            return np.ones(self.rows, bool)
        return self.get_distances(centre) <= radius

    def length(self, circle):
        return int(circle[0] is not None)

    def show(self, circle):
        centre, radius = circle
        if radius == np.inf:
            return "anywhere" if centre is None else f"any distance from {centre}"
        text = f"({', '.join(self.axes)}) within {radius:.4g} of {centre}"
        return patmine.Description(text, {"centre": list(centre), "radius": radius})


@patmine.register
class Circles(patmine.ObjectLanguage):
    """Circles around data points, in the plane of two numeric columns."""

    space = CircleSpace
    centres: int = patmine.option(100, "The maximum number of centres.", validators.ge(1))
    radii: int = patmine.option(30, "The maximum number of radii per centre.", validators.ge(2))
