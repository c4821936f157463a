"""Keys, sealing, record files, projects, the catalog and sync. Nothing else knows the files' format."""
