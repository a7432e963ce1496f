# The custom of most papers: train on frames 1 to N//2+1 of each sequence and validate on the
# rest. DanceTrack keeps its official split.
extends: survey
datasets:
  MOT17: &halves
    train: {"*": first_half}
    val: {"*": second_half}
  MOT20: *halves
  "*": *halves
