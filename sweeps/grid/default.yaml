# A row is tuned on `points` neighbouring values of each ladder. That window is placed anew for a
# row that changes a key starting with one of `moves_with`.
match:
  key: main.limit
  ladder: [0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7, 0.75,
           0.8, 0.85, 0.9, 0.95, 0.99]
  points: 6
  moves_with: [main., kalman., cwku., nsa., oru., cmc., dlo., duo., features., association.passes,
               plugin.]
start:
  key: start.score
  ladder: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99]
  points: 5
  moves_with: [main.summation, association.passes]
  scores: true
