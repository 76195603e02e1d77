"""A paper for a journal: the report's results in the past tense, with blanks for its author."""
