"""From findings to documents. Nothing here sees a row of data."""
