# Every sequence found. A folder <dataset>-train beside the dataset's own is for training.
datasets:
  "*":
    train: ["train/*"]
    val: ["*"]
