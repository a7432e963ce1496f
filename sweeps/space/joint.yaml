# Every online component together with its parameters.
"*": declared
post.*: fixed
# The two lesser costs keep their extra terms: searching those too doubles the space.
low.*: fixed
low.limit: declared
low.distance: declared
low.buffer: declared
unconfirmed.*: fixed
unconfirmed.limit: declared
unconfirmed.fuse_score: declared
