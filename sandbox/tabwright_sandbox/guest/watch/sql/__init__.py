"""These modules turn a query into the operations that the same analysis has in pandas.

So the checks and the receipt need to know nothing of SQL. docs/watcher.md has the details.
"""
