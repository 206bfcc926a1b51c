"""Ways to model speakers and score them. Each module is one back end."""
