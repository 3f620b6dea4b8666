"""Users' own tables: reading them in batches, compressing them and writing the chosen rows."""
