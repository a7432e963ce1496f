"""Which sequences and frames are train and validation."""
