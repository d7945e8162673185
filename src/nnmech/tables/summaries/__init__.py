"""Telling a row of totals or means from a case, by its values.

A row is a summary if most of its numbers equal a statistic of the rows before it, or
of a group of them, to the digits that they show, and a case would hardly ever come that
close by chance.
"""

from nnmech.tables.summaries.finding import find_summary

__all__ = ["find_summary"]
