find_package(SQLite3 REQUIRED)
codims_module(metadata PRIVATE SQLite::SQLite3)
