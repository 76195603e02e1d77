"""Every item of TRIPOD+AI, in our words, with the places where a manuscript speaks to it."""

from collections.abc import Iterable

from reporter.report.blocks import Chapter, Heading, PrintedTable, TableCell, TableColumn
from reporter.report.manuscript.passages import Blank, Passage, Tells

ITEMS = {
    "Title and abstract": {
        "1": "A title that shows the kind of study, the population and the outcome",
        "2": "An abstract that follows the checklist for abstracts",
    },
    "Introduction": {
        "3a": "The setting of care, the need for the study, and existing models",
        "3b": "Whom the model is for, what for, and who uses it",
        "3c": "Inequalities in health that are already known",
        "4": "The aims, and whether they are to develop or to validate",
    },
    "Methods": {
        "5a": "Where the data came from, why, and whom they represent",
        "5b": "When accrual and follow-up began and ended",
        "6a": "The setting and its centres",
        "6b": "Who was eligible",
        "6c": "Treatments, and how they were dealt with",
        "7": "Cleaning and checking of the data, in each group",
        "8a": "The outcome, its horizon and its assessment",
        "8b": "Who judged the outcome",
        "8c": "Blinding of those who judged it",
        "9a": "How candidate predictors were picked",
        "9b": "Each predictor and its measurement",
        "9c": "Who judged the predictors",
        "10": "Why the study had this size",
        "11": "What was done about missing values",
        "12a": "How the data were divided and used",
        "12b": "The form in which predictors entered",
        "12c": "The kind of model, its building and its internal validation",
        "12d": "How variation between clusters was studied",
        "12e": "The measures and plots of performance",
        "12f": "How the model was updated",
        "12g": "How predictions were worked out",
        "13": "Any correction for imbalance between classes",
        "14": "What was done about fairness",
        "15": "What the model gives, and the choice of thresholds",
        "16": "How these data differ from those of development",
        "17": "Ethical approval and consent",
    },
    "Open science and involvement": {
        "18a": "Who paid, and their part",
        "18b": "The authors’ interests",
        "18c": "Access to the protocol",
        "18d": "The study’s registration",
        "18e": "Access to the data",
        "18f": "Access to the code",
        "19": "The part played by patients and the public",
    },
    "Results": {
        "20a": "The flow of participants, their outcomes and follow-up",
        "20b": "Their characteristics and missing values",
        "20c": "The same beside the development data",
        "21": "Participants and events in each analysis",
        "22": "The whole model, so that others can use it",
        "23a": "Performance with intervals, in key subgroups too",
        "23b": "Variation in performance between clusters",
        "24": "The updated model and its performance",
    },
    "Discussion": {
        "25": "What the results mean, for fairness too",
        "26": "Limitations and their effects",
        "27a": "Poor or absent inputs when the model is in use",
        "27b": "What users must do and know",
        "27c": "Further research",
    },
}
# Why an item has no place, if it has none.
_ABSENT = {
    **dict.fromkeys(("9a", "12a", "12b", "12c", "15", "22", "27a", "27b"), "For development only"),
    **dict.fromkeys(("12d", "12f", "13", "23b", "24"), "Not done in this analysis"),
}


def checklist(chapters: Iterable[Chapter]) -> PrintedTable:
    """The places are read from the passages, so the table cannot claim what the text lacks."""
    places: dict[str, dict[str, str]] = {}
    blanks = set()
    for chapter in chapters:
        name = "Title page" if chapter.id == "title" else chapter.title
        for block in chapter.blocks:
            if isinstance(block, Heading):
                name = f"{chapter.title}: {block.text}"
            for part in block.parts if isinstance(block, Passage) else ():
                for item in part.items.split() if isinstance(part, Blank | Tells) else ():
                    places.setdefault(item, {})[name] = chapter.id
                    blanks |= {item} if isinstance(part, Blank) else set()

    def place(item: str) -> TableCell:
        if own := places.get(item):
            return TableCell("; ".join(own), link=next(iter(own.values())))
        return TableCell(_ABSENT[item])

    rows = [(part, item, topic) for part, own in ITEMS.items() for item, topic in own.items()]
    parts, items, topics = zip(*rows, strict=True)
    left = TableCell("[Author]", is_blank=True)
    columns = [
        TableColumn.of_text("Item", items),
        TableColumn.of_text("Topic", topics),
        TableColumn.of_text("Place", map(place, items)),
        TableColumn.of_text("Blanks", (left if item in blanks else "" for item in items)),
    ]
    note = "The topics are paraphrases. That one has a place does not show that its item is met."
    return PrintedTable("TRIPOD+AI checklist", columns, parts, note=note)
