"""The two polygon-specific enumerations. The third, ExtCbO, is the search `cbo`."""

from typing import Any

from patmine import Problem
from patmine_concepts import Enumeration, TreeWalk
from patmine_polygons.delaunay import DelaunayTree
from patmine_polygons.extreme_points import ExtremePointsTree
from patmine_polygons.metrics import NEEDS_POLYGONS, describe_plane, require_polygon_space


class _PolygonEnumeration(Enumeration):
    def stats(self) -> dict[str, Any]:
        return {"plane": describe_plane(require_polygon_space(self._problem.space), max_points=0)}


class ExtremePoints(TreeWalk):
    """ExtremePointsEnum: every convex polygon, by adding one vertex at a time."""

    name = "extreme-points"
    needs = NEEDS_POLYGONS
    defaults = {"language": "polygon"}

    def enumeration(self, problem: Problem) -> Enumeration:
        return _PolygonEnumeration(
            problem, ExtremePointsTree.create(require_polygon_space(problem.space))
        )


class Delaunay(TreeWalk):
    """DelaunayEnum: every convex polygon, by removing one vertex at a time from the whole hull."""

    name = "delaunay"
    needs = NEEDS_POLYGONS
    defaults = ExtremePoints.defaults

    def enumeration(self, problem: Problem) -> Enumeration:
        return _PolygonEnumeration(
            problem, DelaunayTree.create(require_polygon_space(problem.space))
        )
