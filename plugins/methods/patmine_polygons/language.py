"""The polygon language: its options, and which two columns are the plane."""

import math
import re
from typing import Literal

import numpy as np
from attrs import validators

from patmine import Column, InputError, Language, Output, Task, component, option
from patmine.common import format_name_list, logger
from patmine_polygons.limits import ShapeLimits
from patmine_polygons.plane import Plane
from patmine_polygons.space import PolygonSpace
from patmine_readers import exclude_row_id_column

MAX_COORDINATE = 1e60  # The fourth power of a distance must not overflow.
# A word starts after a separator, a digit or a camelCase boundary, and ends likewise.
_WORD_PATTERN = (
    r"(?:.*(?:[\W\d_]|(?<=[a-z])(?=[A-Z])|(?=[A-Z][a-z]))|(?i:decimal))?"
    r"(?i:{})"
    r"(?:(?:[\W\d_]|(?<=[a-z])[A-Z]).*)?"
)
LONGITUDE_NAME = re.compile(_WORD_PATTERN.format("lon|lng|long|.*longitude"))
LATITUDE_NAME = re.compile(_WORD_PATTERN.format("lat|.*latitude"))
_AXIS_NAMES = ((LONGITUDE_NAME, LATITUDE_NAME), (re.compile("[xX]"), re.compile("[yY]")))
_NON_NEGATIVE = validators.ge(0)


@component
class Polygon(Language):
    """A convex polygon in the plane of two numeric columns, with rows as its vertices."""

    compares_decimals = True
    name = "polygon"
    offers = frozenset({"closure", "steps", "polygons"})
    x: str | None = option(None, "The horizontal axis, or the longitude.")
    y: str | None = option(None, "The vertical axis, or the latitude.")
    coordinates: Literal["auto", "planar", "degrees"] = option(
        "auto", "Degrees give sizes in kilometres; auto decides by the column names."
    )
    min_vertices: int = option(
        0, "The minimum vertex count; 3 excludes points and segments.", _NON_NEGATIVE, relax="lower"
    )
    max_vertices: int | None = option(
        None, "The maximum vertex count.", validators.ge(1), relax="raise"
    )
    min_area: float = option(0.0, "The minimum area.", _NON_NEGATIVE, relax="lower")
    max_area: float | None = option(None, "The maximum area.", _NON_NEGATIVE, relax="raise")
    min_perimeter: float = option(0.0, "The minimum perimeter.", _NON_NEGATIVE, relax="lower")
    max_perimeter: float | None = option(
        None, "The maximum perimeter.", _NON_NEGATIVE, relax="raise"
    )

    def __attrs_post_init__(self) -> None:
        if (self.x is None) != (self.y is None):
            raise ValueError("set both x and y, or neither")
        for quantity in ("vertices", "area", "perimeter"):
            minimum, maximum = getattr(self, f"min_{quantity}"), getattr(self, f"max_{quantity}")
            if maximum is not None and minimum > maximum:
                raise ValueError(f"min_{quantity} ({minimum}) is above max_{quantity} ({maximum})")

    def bind(self, task: Task) -> PolygonSpace:
        x_column, y_column = self._select_axes(task)
        _check_coordinates(x_column, y_column)
        is_named = bool(
            LONGITUDE_NAME.fullmatch(x_column.name) and LATITUDE_NAME.fullmatch(y_column.name)
        )
        is_geographic = is_named if self.coordinates == "auto" else self.coordinates == "degrees"
        plane = Plane.create(x_column, y_column, is_geographic=is_geographic)
        if is_geographic:
            _check_degrees(plane)
        point_count = len(plane.x)
        limits = ShapeLimits(
            plane=plane,
            min_vertices=min(self.min_vertices, point_count + 1),
            max_vertices=min(
                self.max_vertices or point_count, task.max_length or point_count, point_count
            ),
            min_area=self.min_area,
            max_area=math.inf if self.max_area is None else self.max_area,
            min_perimeter=self.min_perimeter,
            max_perimeter=math.inf if self.max_perimeter is None else self.max_perimeter,
            has_area_limit=self.min_area > 0 or self.max_area is not None,
            has_perimeter_limit=self.min_perimeter > 0 or self.max_perimeter is not None,
        )
        return PolygonSpace(task, limits)

    def _select_axes(self, task: Task) -> tuple[Column, Column]:
        data = task.data
        if self.x is not None and self.y is not None:
            if data[self.x] is data[self.y]:
                raise InputError("x and y must be different columns", key="language.y")
            return data[self.x], data[self.y]
        for x_pattern, y_pattern in _AXIS_NAMES:
            x_matches = [column for column in data.columns if x_pattern.fullmatch(column.name)]
            y_matches = [column for column in data.columns if y_pattern.fullmatch(column.name)]
            if x_matches and y_matches and x_matches[0] is not y_matches[0]:
                if len(x_matches) + len(y_matches) > 2:
                    _log_selected_axes(x_matches[0], y_matches[0])
                return x_matches[0], y_matches[0]
        row_ids = exclude_row_id_column(task)
        numeric = [c for c in data.columns if c.type == "numeric" and not c.missing.all()]
        usable = [column for column in numeric if column is not row_ids]
        if len(usable) < 2:
            found = f"only {usable[0].name!r}" if usable else "none"
            message = f"a polygon needs two numeric columns beside row ids, and there is {found}"
            raise InputError(message, key="language")
        if len(usable) > 2:
            _log_selected_axes(*usable[:2])
        return usable[0], usable[1]


def has_polygons(result: Output) -> bool:
    return bool(result.recipe["language"]["use"] == Polygon.name)


def _log_selected_axes(x_column: Column, y_column: Column) -> None:
    names = format_name_list([x_column.name, y_column.name])
    logger.warning("the plane is %s; language.x and language.y choose other columns", names)


def _check_coordinates(x_column: Column, y_column: Column) -> None:
    for column in (x_column, y_column):
        if column.type != "numeric":
            raise InputError(f"the coordinate {column.name!r} is not numeric", key="language")
        if (np.abs(column.values[~column.missing]) > MAX_COORDINATE).any():
            message = f"{column.name!r} has a coordinate whose magnitude exceeds {MAX_COORDINATE:g}"
            raise InputError(message, key="language")
    is_missing = x_column.missing | y_column.missing
    if is_missing.all():
        raise InputError(f"no row has both {x_column.name!r} and {y_column.name!r}", key="language")
    if is_missing.any():
        logger.warning("%d rows lack a coordinate, and are in no polygon", is_missing.sum())


def _check_degrees(plane: Plane) -> None:
    (longitudes, latitudes), key = plane.values, "language.coordinates"
    west, east = longitudes[0], longitudes[-1]
    if west < -180 or east > min(west, 0) + 360 or np.abs(latitudes).max() > 90:
        message = f"{format_name_list(plane.names)} are not degrees of longitude and latitude"
        raise InputError(f"{message}; correct them, or set {key}=planar", key=key)
    if np.diff(longitudes).max(initial=0) > 180:
        longitude_range = "0 to 360" if west < 0 else "-180 to 180"
        message = (
            f"the points span the longitude discontinuity; give longitudes from {longitude_range}"
        )
        raise InputError(message, key=key)
