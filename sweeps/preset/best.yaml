about:
  title: motablate best
  tuned_on:
    MOT17: {"*": second_half}
    MOT20: {MOT20-01: second_half}
    DanceTrack: [
      dancetrack0004, dancetrack0005, dancetrack0007, dancetrack0010, dancetrack0014,
      dancetrack0018, dancetrack0019, dancetrack0025, dancetrack0026, dancetrack0030,
      dancetrack0034, dancetrack0035, dancetrack0041, dancetrack0043, dancetrack0047,
      dancetrack0058, dancetrack0063, dancetrack0065, dancetrack0073, dancetrack0077,
      dancetrack0079, dancetrack0081, dancetrack0090, dancetrack0094, dancetrack0097]
detections: {floor: 0.1496, high: 0.7443, usual_score: 0.85, nms: 1.0}
kalman:
  state: xbwh
  freeze_lost: wh
  centre_noise: 0.209
  size_noise: 0.7267
  centre_velocity_noise: 0.6185
  size_velocity_noise: 0.1557
  vertical_noise: 0.9556
  vertical_velocity_noise: 0.1086
nsa: {enabled: true, scale: 7.55, power: 1.176}
cmc: {method: auto}
main:
  limit: 0.9739
  distance: bhmiou
  buffer: 0.5267
  height_power: 1.489
  confidence_cost: 0.2464
  depth_cost: 0.3896
  usual_depth_cost: 1.234
  low_penalty: 0.5085
start: {score: 0.7616}
oai: {enabled: true, max_iou: 0.6119}
lifecycle: {confirm_hits: 2, confirm_first_frame: true, lost_frames: 46}
output: {detection_weight: 0.5253, coast_frames: 2}
