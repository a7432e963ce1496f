# The train and val folders, as DanceTrack and SportsMOT have them.
datasets:
  "*":
    train: ["train/*"]
    val: ["val/*"]
