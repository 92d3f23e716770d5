"""Executors, which connect a run to the workers at an address."""

import ipaddress
import os
from abc import ABC, abstractmethod
from typing import ClassVar

from patmine.common.errors import InputError, format_name_list
from patmine.hooks.component import Component
from patmine.hooks.registry import Registry
from patmine.runtime.workers import Workers, parse_address


class Executor(Component, ABC):
    """Provides the workers when a recipe's `workers` is an address with one of its `schemes`."""

    kind = "executor"
    schemes: ClassVar[frozenset[str]] = frozenset()
    """The URL schemes that select it, such as "tcp". The empty string matches HOST:PORT."""
    address_variable: ClassVar[str | None] = None
    """An environment variable in which the user names a trusted address."""

    @abstractmethod
    def connect(self, address: str) -> Workers:
        """Return the workers at `address`. Raise `InputError` if they are unreachable."""


def open_workers(count_or_address: int | str, registry: Registry | None = None) -> Workers:
    """Return that many threads, or the workers at that address. Use it in a `with` statement."""
    if isinstance(count_or_address, int):
        return Workers(count_or_address)
    return find_executor(count_or_address, registry or Registry()).connect(count_or_address)


def find_executor(address: str, registry: Registry) -> Executor:
    """Return the only executor in `registry` that supports the scheme of `address`."""
    scheme, _ = parse_address(address)
    entries = registry.get_entries("executor")
    matches = [entry for entry in entries if scheme in entry.value.schemes]
    if not matches:
        schemes = sorted({name for entry in entries for name in entry.value.schemes if name})
        hint = (
            f"use one of {format_name_list(schemes)}" if schemes else "no executor plugin is loaded"
        )
        raise InputError(f"no executor supports the address {address!r}; {hint}", key="workers")
    if len(matches) > 1:
        plugins = format_name_list(entry.plugin for entry in matches)
        raise InputError(
            f"the plugins {plugins} all support the address {address!r}; "
            "set PATMINE_DISABLE to all but one",
            key="workers",
        )
    executor: Executor = matches[0].value()
    return executor


def check_address(address: str, registry: Registry, option_prefix: str = "--set workers=") -> None:
    """Reject an `address` from a file unless it is loopback or the environment confirms it.

    A cluster receives the data and can run code on this machine. The message suggests passing
    `option_prefix` followed by the address.
    """
    _, host = parse_address(address)
    try:
        is_loopback = ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        is_loopback = host == "localhost"
    variable = find_executor(address, registry).address_variable
    if not is_loopback and (variable is None or address != os.environ.get(variable)):
        alternative = f" or set {variable} to it" if variable else ""
        raise InputError(
            f"a file alone cannot send your data to {address}; if you trust that cluster, "
            f"pass {option_prefix}{address}{alternative}",
            key="workers",
        )
