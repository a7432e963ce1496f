"""Converts what other tools export into our layout. See docs/data.md."""
