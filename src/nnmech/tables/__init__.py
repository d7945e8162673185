"""Files to data frames and back. It knows nothing about models, sweeps or marks."""

from nnmech.tables.reading import read_table
from nnmech.tables.writing import csv_text, write_csv

__all__ = ["csv_text", "read_table", "write_csv"]
