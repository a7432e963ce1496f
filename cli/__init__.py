"""The `motablate` command line: parsing and printing, no logic."""
