"""Tables, figures and the page, built from a study folder alone."""
