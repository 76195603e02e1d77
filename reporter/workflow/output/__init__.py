"""Writing reports, papers, archives and emails, without harm to what is there."""
