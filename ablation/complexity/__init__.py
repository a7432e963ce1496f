"""MOTCOM (Pedersen et al., ECCV 2022): how hard a sequence is, judged from its ground truth."""
