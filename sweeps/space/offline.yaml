# Linking and gap filling. Alone, or after another space: space=joint,offline.
post.*: declared
post.fill_gap_frames: int(interval(5, 60))
