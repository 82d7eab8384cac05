def find_joins(tables):
    return []
