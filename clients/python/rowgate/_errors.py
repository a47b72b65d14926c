"""What is raised, and what is warned of."""

from typing import Any

Json = dict[str, Any]


class Error(Exception):
    """rowgate could not be run or reached, or something else answered in its place."""


class Refused(Error):
    """rowgate has refused a file or a request. `code` is stable, and `detail` gives the cause and the remedy."""

    def __init__(self, problem: Json) -> None:
        # The one argument lets it be pickled, as a process pool does.
        super().__init__(problem)
        self.problem = problem
        self.code: str = problem["code"]
        self.detail: str = problem["detail"]
        self.rejects: list[Json] = problem.get("rejects", [])
        self.remedies: list[Json] = problem.get("remedies", [])

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}"


class FileWarning(UserWarning):
    """One of a report's warnings. `entry` has its row, column, count and remedies."""

    def __init__(self, entry: Json) -> None:
        super().__init__(entry)
        self.entry = entry
        self.code: str = entry["code"]

    def __str__(self) -> str:
        return f"{self.code}: {self.entry['message']}"
