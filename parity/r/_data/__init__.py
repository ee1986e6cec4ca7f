"""R's rules for data, where pandas has none like them. Migrated scripts call these."""
