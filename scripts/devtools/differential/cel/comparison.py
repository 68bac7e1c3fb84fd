"""Puts the same questions to both sides, and counts and prints where they differ."""

import json
import re
import sys
from collections import Counter

import scenarios
from selections import SUBJECT

from admission import Answer, Argoplan, Json, Server, denying

# How often to ask again before taking a different answer for a disagreement, and not for the order of a map.
REPEATS = 40
# A policy may have 64 conditions.
BATCH = 63
FALSE = "the validation is false"
# Costs about 997,000, and then one more for each unit of the number in the sender's first group.
BALLAST = (
    f"{scenarios.LONG}.contains({scenarios.LONG}.substring(80))"
    f" && {scenarios.LONG}.replace('a', 'aaaa').substring(0, int(request.userInfo.groups[0]) * 10 - 5).startsWith('')"
)
MOST_BALLAST = 4000


def creation(part: str, index: int, ballast: int = 1) -> Json:
    """The sender's name picks the one validation of a round that is evaluated."""
    groups = [str(ballast), "system:masters", "system:authenticated"]
    return {"operation": "CREATE", "object": SUBJECT, "userInfo": {"username": f"{part}-{index}", "groups": groups}}


def selectable(part: str, texts: list[str]) -> list[Json]:
    guarded = [f"request.userInfo.username != '{part}-{index}' || ({text}\n)" for index, text in enumerate(texts)]
    return denying(part, [{"expression": text, "message": FALSE} for text in guarded])


def in_conditions(texts: list[str]) -> list[Json]:
    """Policies whose conditions all fail, since the server then lists every error in one answer."""
    documents = []
    for sender, batch in enumerate(batches(texts)):
        failing = [f"{{'': true}}[string({text}\n)]" for text in [*batch, "'the end'"]]
        guarded = [f"// {n}\nrequest.userInfo.username == 'batch-{sender}' && {text}" for n, text in enumerate(failing)]
        documents += denying(f"batch-{sender}", [{"expression": "true"}])
        conditions = [{"name": f"c{index}", "expression": text} for index, text in enumerate(guarded)]
        documents[-2]["spec"]["matchConditions"] = conditions
    return documents


def batches(texts: list[str]) -> list[list[str]]:
    return [texts[start : start + BATCH] for start in range(0, len(texts), BATCH)]


def condition_errors(answer: Answer) -> dict[int, str]:
    parts = re.split(r"expression '// (\d+)\n", answer.message)
    return {int(number): text for number, text in zip(parts[1::2], parts[2::2], strict=True)}


def saved_as(texts: list[str]) -> Json:
    return denying("round", [{"expression": text, "message": FALSE} for text in texts])[0]


def field(index: int) -> str:
    return f"spec.validations[{index}].expression"


def unnumbered(message: str) -> str:
    """The checkers number their type variables differently."""
    return re.sub(r"\b_var\d+", "_var", message)


def outcome_of(answer: Answer) -> str:
    return "denied" if not answer.allowed else "warned" if answer.warnings else "allowed"


def result_of(answer: Answer) -> str:
    is_error = "resulted in error" in answer.message
    is_shown = re.search(r"no such key: (true|false|\[.*\])$", answer.message)
    return "an error" if is_error and not is_shown else "a value"


class Comparison:
    def __init__(self, ours: Argoplan, server: Server) -> None:
        self.ours, self.server = ours, server
        self.counts: Counter[str] = Counter()
        self.disagreements = 0
        self.records: dict[str, list[Json]] = {"cel": [], "cel-costs": [], "admission": []}

    def note(self, kind: str, agrees: bool, case: object, ours: object, theirs: object) -> None:
        self.counts[f"{kind}: {'agree' if agrees else 'DISAGREE'}"] += 1
        if not agrees:
            self.disagreements += 1
            shown = json.dumps(case, ensure_ascii=False)
            print(f"{kind}: {shown}\n  argoplan: {ours}\n  server:   {theirs}", flush=True)

    def compare(self, kind: str, case: object, request: Json, ours: Answer) -> Answer | None:
        """Gives the server's answer, unless that changes from one time to the next."""
        theirs = self.server.send(request)
        seen = {theirs}
        for _ in range(REPEATS):
            if ours not in seen and len({answer.allowed for answer in seen}) == 1:
                seen.add(self.server.send(request))
        if len(seen) == 1 and ours.allowed is None and "quantity(" in str(case):
            self.counts[f"{kind}, undetermined: a quantity of over 38 digits"] += 1
            return None
        if len(seen) == 1:
            outcome = outcome_of(theirs) if kind == "requests" else result_of(theirs)
            self.note(f"{kind}, {outcome}", ours == theirs, case, ours, theirs)
            return theirs
        # Not every order of a map comes up, so only the verdict must. Where it varies, "can't tell" is right.
        verdicts = {answer.allowed for answer in seen}
        agrees = ours.allowed is None if len(verdicts) > 1 else ours.allowed in verdicts
        self.note(f"{kind}, random on the server", agrees, case, ours, seen)
        return None

    def server_refusals(self, texts: list[str]) -> list[str]:
        found = self.server.refusals(saved_as(texts))
        if found is not None:
            return [found.get(field(index), "") for index in range(len(texts))]
        half = len(texts) // 2
        return self.server_refusals(texts[:half]) + self.server_refusals(texts[half:]) if half else ["panic"]

    def compilable(self, texts: list[str]) -> list[str]:
        """Compares what each side refuses to save, and gives the rest."""
        all_ours = self.ours.refusals(saved_as(texts))
        accepted = []
        for index, (text, theirs) in enumerate(zip(texts, self.server_refusals(texts), strict=True)):
            ours = all_ours.get(field(index), [])
            if not ours and not theirs:
                accepted.append(text)
                continue
            # After a syntax error the two parsers recover differently, so only the verdict is compared.
            is_worded = theirs != "panic" and "Syntax error" not in theirs
            is_same = all(unnumbered(message) in unnumbered(theirs) for message in ours)
            agrees = bool(ours and theirs) and (is_same or not is_worded)
            self.note(f"expressions, refused{'' if is_worded else ' for syntax'}", agrees, text, ours, theirs)
            if theirs != "panic":
                self.records["cel"].append({"expression": text, "outcome": "compile-error", "message": theirs})
        return accepted

    def expressions(self, texts: list[str]) -> None:
        """Asks for many answers at once, and again one by one for those that this doesn't settle."""
        texts, open_texts = self.compilable(texts), []
        policies, requests = in_conditions(texts), [creation("batch", index) for index in range(len(batches(texts)))]
        answers = self.ours.send(policies, requests)
        with self.server.holding(policies):
            self.server.settle()
            for batch, request, answer in zip(batches(texts), requests, answers, strict=True):
                ours, theirs = condition_errors(answer), condition_errors(self.server.send(request))
                for index, text in enumerate(batch):
                    # In a condition `namespaceObject` is null.
                    if index in theirs and ours.get(index) == theirs[index] and "namespaceObject" not in text:
                        error = theirs[index].removesuffix(", ")
                        self.note(f"expressions, {result_of(Answer(False, error, ()))}", True, text, error, error)
                    else:
                        open_texts.append(text)
        self.one_by_one(open_texts)

    def one_by_one(self, texts: list[str]) -> None:
        if not texts:
            return
        policy, requests = selectable("single", texts), [creation("single", index) for index in range(len(texts))]
        answers = self.ours.send(policy, requests)
        with self.server.holding(policy):
            self.server.settle()
            for text, request, ours in zip(texts, requests, answers, strict=True):
                theirs = self.compare("expressions", text, request, ours)
                if theirs:
                    error = theirs.message.partition(")' resulted in error: ")[2]
                    outcome = "true" if theirs.allowed else "runtime-error" if error else "false"
                    message = f"expression '{text}' resulted in error: {error}" if error else ""
                    self.records["cel"].append({"expression": text, "outcome": outcome, "message": message})

    def costs(self, texts: list[str]) -> None:
        """Finds the most ballast that argoplan lets each expression carry. The server must allow that and no more."""
        texts = ["true", *self.compilable(texts)]
        policy = selectable("cost", [f"(({text}) || true) && {BALLAST}" for text in texts])
        bounds = [(1, MOST_BALLAST)] * len(texts)
        while any(high - low > 1 for low, high in bounds):
            middles = [(low + high) // 2 for low, high in bounds]
            answers = self.ours.send(policy, [creation("cost", index, middle) for index, middle in enumerate(middles)])
            tried = zip(bounds, middles, answers, strict=True)
            bounds = [(middle, high) if answer.allowed else (low, middle) for (low, high), middle, answer in tried]
        if not 1 < bounds[0][0] < MOST_BALLAST - 1:
            sys.exit("the ballast does not come to the cost limit")
        with self.server.holding(policy):
            self.server.settle()
            for index, (text, (low, high)) in enumerate(zip(texts, bounds, strict=True)):
                # What ends the whole evaluation, or costs too much by itself, can't be weighed.
                if index and low > 1:
                    self.weigh(text, bounds[0][0] - low, [creation("cost", index, low), creation("cost", index, high)])
                elif index:
                    self.counts["costs, too high to weigh: not compared"] += 1

    def weigh(self, text: str, cost: int, requests: list[Json]) -> None:
        def ask() -> list[bool | None]:
            return [self.server.send(request).allowed for request in requests]

        theirs = ask()
        if theirs != [True, False] and any(ask() != theirs for _ in range(REPEATS)):
            self.counts["costs, random on the server: not compared"] += 1
            return
        self.note("costs", theirs == [True, False], text, cost, "less" if theirs[1] else "more")
        if theirs == [True, False]:
            self.records["cel-costs"].append({"expression": text, "cost": cost})

    def admission(self, batch: list[scenarios.Scenario]) -> None:
        policies = [document for scenario in batch for document in scenario.manifests]
        cases = [{"manifests": each.manifests, "request": request} for each in batch for request in each.requests]
        requests = [request for scenario in batch for request in scenario.requests]
        answers = self.ours.send(policies, requests)
        with self.server.holding([document for scenario in batch for document in scenario.stored]):
            try:
                with self.server.holding(policies):
                    self.server.settle()
                    for case, request, ours in zip(cases, requests, answers, strict=True):
                        theirs = self.compare("requests", case, request, ours)
                        if theirs:
                            self.records["admission"].append(case | theirs._asdict())
            finally:
                self.server.settle()
