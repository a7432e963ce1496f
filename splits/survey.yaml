# The survey's split, by whole sequences. DanceTrack's is the official one.
datasets:
  MOT17:
    train: [MOT17-02, MOT17-10, MOT17-11, MOT17-13]
    val: [MOT17-04, MOT17-05, MOT17-09]
  MOT20:
    train: [MOT20-02, MOT20-05]
    val: [MOT20-01, MOT20-03]
  DanceTrack:
    train: [
      dancetrack0001, dancetrack0002, dancetrack0006, dancetrack0008, dancetrack0012,
      dancetrack0015, dancetrack0016, dancetrack0020, dancetrack0023, dancetrack0024,
      dancetrack0027, dancetrack0029, dancetrack0032, dancetrack0033, dancetrack0037,
      dancetrack0039, dancetrack0044, dancetrack0045, dancetrack0049, dancetrack0051,
      dancetrack0052, dancetrack0053, dancetrack0055, dancetrack0057, dancetrack0061,
      dancetrack0062, dancetrack0066, dancetrack0068, dancetrack0069, dancetrack0072,
      dancetrack0074, dancetrack0075, dancetrack0080, dancetrack0082, dancetrack0083,
      dancetrack0086, dancetrack0087, dancetrack0096, dancetrack0098, dancetrack0099]
    val: [
      dancetrack0004, dancetrack0005, dancetrack0007, dancetrack0010, dancetrack0014,
      dancetrack0018, dancetrack0019, dancetrack0025, dancetrack0026, dancetrack0030,
      dancetrack0034, dancetrack0035, dancetrack0041, dancetrack0043, dancetrack0047,
      dancetrack0058, dancetrack0063, dancetrack0065, dancetrack0073, dancetrack0077,
      dancetrack0079, dancetrack0081, dancetrack0090, dancetrack0094, dancetrack0097]
