codims_module(metadata PRIVATE sqlite3)
