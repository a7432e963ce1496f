"""One configurable multi-object tracker. It takes arrays and returns arrays."""
