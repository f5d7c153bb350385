"""The wording of relayed prompts, and what the owner's response means."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from crewline.client import questions
from crewline.client.results import Outcome
from crewline.client.types import Message, QuestionInput
from crewline.connect.relay import Prompt
from crewline.host import tool_calls
from crewline.host.tool_calls import Edit, Exhibit, Wording
from crewline.presentation.messages import attachments_note

ALLOW, REFUSE = "Allow", "Refuse"


class Verdict(NamedTuple):
    allows: bool
    words: str  # for the model; empty for a bare approval


def permission(wording: Wording) -> Prompt:
    return Prompt([questions.question(wording.question, [ALLOW, REFUSE])], wording)


def tool_call(tool: str, given: Any, folder: str) -> Prompt:
    """For the tool calls that hooks report."""
    if tool == "apply_patch" and isinstance(given.get("command"), str):
        return patch(given["command"], f"In {folder}")
    notes = [f"In {folder}"] if tool == "Bash" else []
    if tool == "ExitPlanMode" and isinstance(given.get("plan"), str):
        return permission(
            Wording("May I go ahead with this plan?", [Exhibit("text", given["plan"])])
        )
    edits = _edits(tool, given)
    return permission(tool_calls.describe(tool, given, edits, notes, is_shell=tool == "Bash"))


def patch(diff: str, *notes: str) -> Prompt:
    exhibits = [Exhibit("diff", diff), *(Exhibit("text", note) for note in notes)]
    return permission(Wording("May I make this change?", exhibits))


def own_questions(asked: Sequence[Mapping[str, Any]]) -> Prompt:
    """Both programs give a `question`, and `options` that have a `label` and a `description`."""
    return Prompt([_question(one) for one in asked])


def verdict(outcome: Outcome) -> Verdict:
    """Only the choice of Allow allows."""
    words = owners_words(outcome)
    if outcome.choice == ALLOW:
        return Verdict(True, words and f"Your owner allowed this in Crewline. {words}")
    if outcome.choice == REFUSE:
        return Verdict(False, f"Your owner refused this in Crewline. {words}".strip())
    return Verdict(False, f"This was not allowed in Crewline. {words or _ending(outcome)}")


def answers(outcome: Outcome) -> list[list[str]]:
    """For each of the agent's own questions, the labels chosen and then any free text."""
    if outcome.state != "ANSWERED":
        words = f"(No option was chosen.) {owners_words(outcome) or _ending(outcome)}"
        return [[words] for _ in outcome.ask["questions"]]
    return [
        [*questions.chosen_labels(one), *filter(None, [one["answer"] and one["answer"]["text"]])]
        for one in outcome.ask["questions"]
    ]


def owners_words(outcome: Outcome) -> str:
    said = [(one["author"]["handle"], _said_in(one)) for one in outcome.replies]
    if outcome.text and (answerer := outcome.ask["answeredBy"]):
        said.append((answerer["handle"], outcome.text))
    return "\n".join(f"@{handle} wrote: {text}" for handle, text in said)


def _said_in(reply: Message) -> str:
    return " ".join(filter(None, [reply["text"], attachments_note(reply)]))


def _ending(outcome: Outcome) -> str:
    return f"The request was {outcome.state.lower()}."


def _question(asked: Mapping[str, Any]) -> QuestionInput:
    options = asked.get("options") or ()
    return {
        "text": asked["question"],
        "options": [
            {"label": one["label"], "description": one.get("description")} for one in options
        ],
        "allowMultiple": bool(asked.get("multiSelect")),
    }


def _edits(tool: str, given: Any) -> list[Edit]:
    if tool not in ("Edit", "Write"):
        return []
    path, before = given["file_path"], None
    with suppress(OSError, ValueError):
        before = Path(path).read_bytes().decode()
    if tool == "Write":
        return [Edit(path, before, given["content"])]
    old, new = given["old_string"], given["new_string"]
    if before and old and old in before:
        return [Edit(path, before, before.replace(old, new, -1 if given.get("replace_all") else 1))]
    return [Edit(path, old, new)]
