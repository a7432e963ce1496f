"""Everything around the tracker: data, scoring, trials, studies and reports."""
