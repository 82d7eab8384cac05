from .table import Dictionary


class Dictionaries:
    def reading_rules(self, path):
        return {}

    def merged(self, tables):
        return Dictionary()
