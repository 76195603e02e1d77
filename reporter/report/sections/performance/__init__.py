"""How the models did in the whole cohort."""
