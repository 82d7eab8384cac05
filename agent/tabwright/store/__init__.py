"""This package holds the log of every question, model call and execution."""

from tabwright.store.log import Store, Summary, open_store

__all__ = ["Store", "Summary", "open_store"]
