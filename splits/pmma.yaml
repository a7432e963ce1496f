# PMMA (Liu, Saunier and Bilodeau): tune on its two validation clips, score its two test clips.
# `motablate data import pmma` cuts the videos into these clips.
datasets:
  PMMA:
    train: [video_2-val, video_3-val]
    val: [video_2-test, video_3-test]
