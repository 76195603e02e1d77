"""The group that a search found, in words."""

from reporter.results.candidates import Candidate, Clause
from reporter.wording.voice import AnyVoice

CONFIRMED = "The group was found in one half of the data and confirmed in the other."


def condition(voice: AnyVoice, clause: Clause | str) -> str:
    if isinstance(clause, str):
        return clause
    column, relation, value = clause
    if isinstance(value, str):
        return f"{voice.variable(column)} {relation} “{voice.name(column, value)}”"
    return f"{voice.variable(column)} is {relation}" + ("" if value is None else f" {value:.12g}")


def where(voice: AnyVoice, candidate: Candidate) -> str:
    return "Where " + " and ".join(condition(voice, clause) for clause in candidate.rule)
