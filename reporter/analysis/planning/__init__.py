"""What a study can be expected to show, from its predictions alone."""
