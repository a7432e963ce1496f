# The search behind the preset `best`. Start it from bytetrack, which has seen none of our data.
kalman.state: [xbwh]
kalman.freeze_lost: [wh]
cmc.method: [auto]
nsa.enabled: [true]
oai.enabled: [true]
association.passes: [one_stage]
main.distance: [bhmiou]
main.fuse_score: [false]
lifecycle.duplicate_iou: [1.0]

detections.floor: interval(0.1, 0.3)
detections.high: interval(0.5, 0.8)
start.score: interval(0.5, 0.8)
oai.max_iou: interval(0.3, 0.8)
lifecycle.lost_frames: interval(20, 90)
kalman.centre_noise: tag(log, interval(0.2, 1.5))
kalman.size_noise: tag(log, interval(0.1, 1.5))
kalman.centre_velocity_noise: tag(log, interval(0.5, 3))
kalman.size_velocity_noise: tag(log, interval(0.01, 1))
kalman.vertical_noise: tag(log, interval(0.2, 1))
kalman.vertical_velocity_noise: tag(log, interval(0.03, 1))
nsa.scale: tag(log, interval(3, 80))
nsa.power: interval(1, 4)
main.limit: interval(0.8, 1.0)
main.buffer: interval(0.1, 0.6)
main.height_power: interval(0.2, 2)
main.depth_cost: interval(0.2, 2.5)
main.usual_depth_cost: interval(0.1, 1.5)
main.confidence_cost: interval(0.05, 0.5)
main.low_penalty: interval(0.1, 0.6)
output.detection_weight: interval(0.2, 0.9)
output.coast_frames: interval(0, 3)
