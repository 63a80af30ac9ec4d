"""The home: its settings, and its residents, audit log and bundles in one encrypted SQLite file."""
