"""Polygons for map software, as RFC 7946 defines them."""

import json
import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, BinaryIO

import numpy as np

from patmine import InputError, Output, Pattern, Writer
from patmine.common import format_name_list
from patmine_polygons.language import LATITUDE_NAME, LONGITUDE_NAME
from patmine_polygons.plane import Plane
from patmine_polygons.space import PolygonSpace

Vertices = list[list[float]]

_ANTIMERIDIAN = 180


class GeoJson(Writer):
    """A feature for each polygon, with its figures as properties."""

    name = "geojson"
    suffixes = (".geojson",)
    streams = True

    def write(self, result: Output, stream: BinaryIO) -> None:
        if not isinstance(space := getattr(result, "space", None), PolygonSpace):
            raise InputError("GeoJSON contains only patterns of the polygon language")
        longitude_axis = _find_longitude_axis(space.plane, result.recipe["language"])
        features = (_format_feature(pattern, longitude_axis) for pattern in result.patterns)
        first = next(features, "")  # If the search fails here, nothing has been written.
        stream.write(f'{{"type": "FeatureCollection", "features": [\n{first}'.encode())
        stream.writelines(f",\n{feature}".encode() for feature in features)
        stream.write(f'\n], "stopped": "{result.stopped}"}}\n'.encode())


def _find_longitude_axis(plane: Plane, options: Mapping[str, Any]) -> int:
    """Return the index of the longitude axis; raise `InputError` unless the axes are degrees."""
    x_name, y_name = plane.names
    axis = int(bool(LATITUDE_NAME.fullmatch(x_name) or LONGITUDE_NAME.fullmatch(y_name)))
    if axis and (LONGITUDE_NAME.fullmatch(x_name) or LATITUDE_NAME.fullmatch(y_name)):
        axis = 0  # The names contradict each other.
    is_declared = options["x"] is not None or (x_name.lower(), y_name.lower()) == ("x", "y")
    advice = "set language.x to the longitude column and language.y to the latitude column"
    if not (plane.is_geographic or is_declared):
        names = format_name_list(plane.names)
        raise InputError(f"GeoJSON needs degrees, and {names} are not named as such; {advice}")
    # Only a plane that is known to be geographic can have longitudes from 0 to 360.
    ranges = {axis: (-180, 360 if plane.is_geographic else 180), 1 - axis: (-90, 90)}
    for index, (low, high) in ranges.items():
        values = plane.values[index]
        if len(outliers := values[np.logical_or(values < low, values > high)]):
            raise InputError(
                f"GeoJSON needs degrees, and {plane.names[index]!r} has {outliers[0]}, outside "
                f"{low} to {high}; convert projected coordinates to WGS 84, and {advice}"
            )
    return axis


def _format_feature(pattern: Pattern, longitude_axis: int) -> str:
    properties = {
        name: None if isinstance(value, float) and not math.isfinite(value) else value
        for name, value in pattern.to_dict().items()
        if name != "vertices"
    }
    vertices = pattern.fields["vertices"]
    if longitude_axis:  # Swapping the axes mirrors the ring, which must stay counterclockwise.
        vertices = [vertex[::-1] for vertex in reversed(vertices)]
    feature = {"type": "Feature", "geometry": _build_geometry(vertices), "properties": properties}
    return json.dumps(feature, ensure_ascii=False)


def _build_geometry(vertices: Vertices) -> dict[str, Any] | None:
    if not vertices:
        return None
    kind = {1: "Point", 2: "LineString"}.get(len(vertices), "Polygon")
    parts = [
        {"Point": part[0], "LineString": part, "Polygon": [[*part, part[0]]]}[kind]
        for part in _split_at_antimeridian(vertices)
    ]
    if len(parts) == 1:
        return {"type": kind, "coordinates": parts[0]}
    return {"type": f"Multi{kind}", "coordinates": parts}


def _split_at_antimeridian(vertices: Vertices) -> list[Vertices]:
    """Return one or two parts with longitudes from -180 to 180 (RFC 7946, section 3.1.9)."""
    longitudes = [longitude for longitude, _ in vertices]
    if max(longitudes) <= _ANTIMERIDIAN:
        return [vertices]
    outline: Vertices = []
    for index, (x, y) in enumerate(vertices):
        previous_x, previous_y = vertices[index - 1]
        is_edge = index > 0 or len(vertices) > 2  # A segment has no closing edge.
        if is_edge and min(x, previous_x) < _ANTIMERIDIAN < max(x, previous_x):
            slope = (y - previous_y) / (x - previous_x)
            outline.append([_ANTIMERIDIAN, y + slope * (_ANTIMERIDIAN - x)])
        outline.append([x, y])
    # Decimal subtraction keeps the digits as they were typed.
    wrapped = [[float(Decimal(str(x)) - 360), y] for x, y in outline if x >= _ANTIMERIDIAN]
    if min(longitudes) >= _ANTIMERIDIAN:
        return [wrapped]
    return [[vertex for vertex in outline if vertex[0] <= _ANTIMERIDIAN], wrapped]
