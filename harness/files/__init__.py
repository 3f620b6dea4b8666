"""Users' tables: read them, encode them as numbers, and write chosen rows back."""
