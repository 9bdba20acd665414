"""Counting a table in its database, with GROUP BY over the tree's own SQL. Only totals come back."""
