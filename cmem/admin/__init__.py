"""Looking after a home: doctor, reindex, keys, settings, install and stop."""
