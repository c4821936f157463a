"""Keys, sealing, record files and projects. Nothing else knows the files' format."""
