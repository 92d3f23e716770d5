"""Convex polygon patterns: their language, enumerations, measures, plot and GeoJSON."""

import patmine
from patmine_polygons.drawing import Plot
from patmine_polygons.geojson import GeoJson
from patmine_polygons.language import Polygon
from patmine_polygons.metrics import Backdrop, Density, Geometry, Homogeneity
from patmine_polygons.searches import Delaunay, ExtremePoints

__all__ = ["Polygon"]


@patmine.hookimpl
def patmine_languages() -> list[type[patmine.Language]]:
    return [Polygon]


@patmine.hookimpl
def patmine_searches() -> list[type[patmine.Search]]:
    return [ExtremePoints, Delaunay]


@patmine.hookimpl
def patmine_measures() -> list[type[patmine.Measure]]:
    return [Density, Homogeneity]


@patmine.hookimpl
def patmine_filters() -> list[type[patmine.Filter]]:
    return [Geometry]


@patmine.hookimpl
def patmine_summaries() -> list[type[patmine.Summary]]:
    return [Backdrop]


@patmine.hookimpl
def patmine_writers() -> list[type[patmine.Writer]]:
    return [GeoJson]


@patmine.hookimpl
def patmine_components() -> list[type[patmine.Component]]:
    return [Plot]
