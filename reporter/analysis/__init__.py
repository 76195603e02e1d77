"""From a plan and a cohort to one table of results, with verdicts and caveats."""
