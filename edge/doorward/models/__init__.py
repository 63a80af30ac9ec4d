"""Model bundles and their loader. The bundle that ships is in `shipped/`."""
