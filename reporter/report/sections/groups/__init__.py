"""How the models did by subgroup, by site and by period."""
