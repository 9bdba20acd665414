"""Making a column from a formula."""
