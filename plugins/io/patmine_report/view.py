"""The kind of component that adds a section to the report."""

from abc import ABC, abstractmethod
from typing import ClassVar

from patmine import Component, Result


class View(Component, ABC):
    """One section of the report. Return its class from the `patmine_components` hook."""

    kind = "view"
    title: ClassVar[str]
    position: ClassVar[int] = 50
    """Sections are in increasing order; the table of patterns is at 10."""
    wide: ClassVar[bool] = True
    """If True, the section takes a whole row of the page."""
    is_technical: ClassVar[bool] = False
    """If True, a report of findings puts the section in its part for specialists."""
    is_main_chart: ClassVar[bool] = False
    """If True, a notebook shows the view under its table, unless an earlier one applies."""

    @abstractmethod
    def applies(self, result: Result) -> bool:
        """Return True if the view suits `result`, which may be empty. It must be fast."""

    @abstractmethod
    def html(self, result: Result) -> str:
        """Return the section's content, with all user text passed through `escaped`.

        The message of an `InputError` replaces the content.
        """
