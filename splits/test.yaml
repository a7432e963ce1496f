# The test folder, for a submission to a benchmark.
datasets:
  "*":
    val: ["test/*"]
