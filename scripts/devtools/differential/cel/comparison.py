"""Compares argoplan's answers with the API server's, and counts and prints the differences."""

import json
import re
import sys
import uuid
from collections import Counter

from devtools import Json
from devtools.differential.cel import scenarios
from devtools.differential.cel.admission import Answer, Argoplan, Server, policy_and_binding
from devtools.differential.cel.selections import APPLICATION

# The server iterates over maps in random order, so a differing answer is asked for this many times more.
REPEATS = 40
# A policy may have 64 conditions.
BATCH = 63
FALSE = "the validation is false"
MAX_PADDING = 4000


def padding_for(kube_version: str) -> str:
    """Costs about 997,000, and then one more for each unit of the number that names the user's first group."""
    long = scenarios.LONG
    # Before 1.32, `replace` and `substring` cost only 1.
    cut = 80 if int(kube_version.split(".")[1]) >= 32 else 30
    length = "int(request.userInfo.groups[0]) * 10 - 5"
    return (
        f"{long}.contains({long}.substring({cut})) && {long}.replace('a', 'aaaa').substring(0, {length}).startsWith('')"
    )


def request_for(part: str, index: int, padding: int = 1) -> Json:
    """A request to create the Application. Its username selects which expression of the policy is evaluated."""
    groups = [str(padding), "system:masters", "system:authenticated"]
    return {"operation": "CREATE", "object": APPLICATION, "userInfo": {"username": f"{part}-{index}", "groups": groups}}


def as_validations(part: str, texts: list[str]) -> list[Json]:
    """A policy with a validation for each expression, which only one user's request evaluates."""
    guarded = [f"request.userInfo.username != '{part}-{index}' || ({text}\n)" for index, text in enumerate(texts)]
    return policy_and_binding(part, [{"expression": text, "message": FALSE} for text in guarded])


def as_conditions(texts: list[str]) -> list[Json]:
    """Policies whose conditions all fail, since the server then lists every error in one answer."""
    documents = []
    for user, batch in enumerate(batches(texts)):
        failing = [f"{{'': true}}[string({text}\n)]" for text in [*batch, "'the end'"]]
        guarded = [f"// {n}\nrequest.userInfo.username == 'batch-{user}' && {text}" for n, text in enumerate(failing)]
        documents += policy_and_binding(f"batch-{user}", [{"expression": "true"}])
        conditions = [{"name": f"c{index}", "expression": text} for index, text in enumerate(guarded)]
        documents[-2]["spec"]["matchConditions"] = conditions
    return documents


def batches(texts: list[str]) -> list[list[str]]:
    return [texts[start : start + BATCH] for start in range(0, len(texts), BATCH)]


def condition_errors(answer: Answer) -> dict[int, str]:
    parts = re.split(r"expression '// (\d+)\n", answer.message)
    return {int(number): text for number, text in zip(parts[1::2], parts[2::2], strict=True)}


def policy_with(texts: list[str]) -> Json:
    return policy_and_binding(f"round-{uuid.uuid4().hex}", [{"expression": text, "message": FALSE} for text in texts])[
        0
    ]


def field(index: int) -> str:
    return f"spec.validations[{index}].expression"


def normalized(message: str) -> str:
    """The checkers number their type variables differently, and older servers name fewer or shorter types."""
    message = re.sub(r"(must evaluate to bool) but got .*", r"\1", message.replace("optional_type", "optional"))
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

    def count(self, kind: str, agrees: bool, case: object, ours: object, theirs: object) -> None:
        self.counts[f"{kind}: {'agree' if agrees else 'DISAGREE'}"] += 1
        if not agrees:
            self.disagreements += 1
            shown = json.dumps(case, ensure_ascii=False)
            print(f"{kind}: {shown}\n  argoplan: {ours}\n  server:   {theirs}", flush=True)

    def compare(self, kind: str, case: object, request: Json, ours: Answer) -> Answer | None:
        """Returns the server's answer, or None if it varies or is not compared."""
        theirs = self.server.admit(request)
        seen = {theirs}
        for _ in range(REPEATS):
            if ours not in seen and len({answer.allowed for answer in seen}) == 1:
                seen.add(self.server.admit(request))
        if len(seen) == 1 and ours.allowed is None and "quantity(" in str(case):
            self.counts[f"{kind}, undetermined: a quantity of over 38 digits"] += 1
            return None
        if len(seen) == 1:
            outcome = outcome_of(theirs) if kind == "requests" else result_of(theirs)
            is_same = ours._replace(message=normalized(ours.message)) == theirs._replace(
                message=normalized(theirs.message)
            )
            self.count(f"{kind}, {outcome}", is_same, case, ours, theirs)
            return theirs
        # The repeats miss some orders of a map, so compare only the verdict. If that varies, it must be undetermined.
        verdicts = {answer.allowed for answer in seen}
        agrees = ours.allowed is None if len(verdicts) > 1 else ours.allowed in verdicts
        self.count(f"{kind}, random on the server", agrees, case, ours, seen)
        return None

    def server_errors(self, texts: list[str]) -> list[str]:
        found = self.server.policy_errors(policy_with(texts))
        if found is not None:
            return [found.get(field(index), "") for index in range(len(texts))]
        half = len(texts) // 2
        return self.server_errors(texts[:half]) + self.server_errors(texts[half:]) if half else ["panic"]

    def compilable(self, texts: list[str]) -> list[str]:
        """Compares the errors of the expressions that either side rejects, and returns the other expressions."""
        all_ours = self.ours.policy_errors(policy_with(texts))
        accepted = []
        for index, (text, theirs) in enumerate(zip(texts, self.server_errors(texts), strict=True)):
            ours = all_ours.get(field(index), [])
            if not ours and not theirs:
                accepted.append(text)
                continue
            # After a syntax error the two parsers recover differently, so only the verdict is compared.
            compares_text = theirs != "panic" and "Syntax error" not in theirs
            is_same = all(normalized(message) in normalized(theirs) for message in ours)
            agrees = bool(ours and theirs) and (is_same or not compares_text)
            self.count(f"expressions, refused{'' if compares_text else ' for syntax'}", agrees, text, ours, theirs)
            if theirs != "panic":
                self.records["cel"].append({"expression": text, "outcome": "compile-error", "message": theirs})
        return accepted

    def expressions(self, texts: list[str]) -> None:
        """Compares the expressions in batches, and then one by one where a batch shows no agreement."""
        texts, undecided = self.compilable(texts), []
        policies = as_conditions(texts)
        requests = [request_for("batch", index) for index in range(len(batches(texts)))]
        answers = self.ours.admit(policies, requests)
        with self.server.temporary(policies):
            self.server.wait_for_policies()
            for batch, request, answer in zip(batches(texts), requests, answers, strict=True):
                ours, theirs = condition_errors(answer), condition_errors(self.server.admit(request))
                for index, text in enumerate(batch):
                    # In a condition `namespaceObject` is null.
                    if index in theirs and ours.get(index) == theirs[index] and "namespaceObject" not in text:
                        error = theirs[index].removesuffix(", ")
                        self.count(f"expressions, {result_of(Answer(False, error, ()))}", True, text, error, error)
                    else:
                        undecided.append(text)
        self.one_by_one(undecided)

    def one_by_one(self, texts: list[str]) -> None:
        if not texts:
            return
        policy = as_validations("single", texts)
        requests = [request_for("single", index) for index in range(len(texts))]
        answers = self.ours.admit(policy, requests)
        with self.server.temporary(policy):
            self.server.wait_for_policies()
            for text, request, ours in zip(texts, requests, answers, strict=True):
                theirs = self.compare("expressions", text, request, ours)
                if theirs:
                    error = theirs.message.partition(")' resulted in error: ")[2]
                    outcome = "true" if theirs.allowed else "runtime-error" if error else "false"
                    message = f"expression '{text}' resulted in error: {error}" if error else ""
                    self.records["cel"].append({"expression": text, "outcome": outcome, "message": message})

    def costs(self, texts: list[str]) -> None:
        """Pads each expression up to the cost limit as argoplan counts it. The server must allow that and no more."""
        texts = ["true", *self.compilable(texts)]
        padding = padding_for(self.ours.kube_version)
        policy = as_validations("cost", [f"(({text}) || true) && {padding}" for text in texts])
        bounds = [(1, MAX_PADDING)] * len(texts)
        while any(high - low > 1 for low, high in bounds):
            middles = [(low + high) // 2 for low, high in bounds]
            requests = [request_for("cost", index, middle) for index, middle in enumerate(middles)]
            answers = self.ours.admit(policy, requests)
            tried = zip(bounds, middles, answers, strict=True)
            bounds = [(middle, high) if answer.allowed else (low, middle) for (low, high), middle, answer in tried]
        if not 1 < bounds[0][0] < MAX_PADDING - 1:
            sys.exit("the padding does not reach the cost limit")
        with self.server.temporary(policy):
            self.server.wait_for_policies()
            for index, (text, (low, high)) in enumerate(zip(texts, bounds, strict=True)):
                # No cost can be measured for an expression that aborts the evaluation, or leaves no room for padding.
                if index and low > 1:
                    requests = [request_for("cost", index, low), request_for("cost", index, high)]
                    self.compare_cost(text, bounds[0][0] - low, requests)
                elif index:
                    self.counts["costs, too high to measure: not compared"] += 1

    def compare_cost(self, text: str, cost: int, requests: list[Json]) -> None:
        def ask() -> list[bool | None]:
            return [self.server.admit(request).allowed for request in requests]

        theirs = ask()
        if theirs != [True, False] and any(ask() != theirs for _ in range(REPEATS)):
            self.counts["costs, random on the server: not compared"] += 1
            return
        self.count("costs", theirs == [True, False], text, cost, "less" if theirs[1] else "more")
        if theirs == [True, False]:
            self.records["cel-costs"].append({"expression": text, "cost": cost, "version": self.ours.kube_version})

    def admission(self, batch: list[scenarios.Scenario]) -> None:
        policies = [document for scenario in batch for document in scenario.manifests]
        cases = [{"manifests": each.manifests, "request": request} for each in batch for request in each.requests]
        requests = [request for scenario in batch for request in scenario.requests]
        answers = self.ours.admit(policies, requests)
        with self.server.temporary([document for scenario in batch for document in scenario.stored]):
            try:
                with self.server.temporary(policies):
                    self.server.wait_for_policies()
                    for case, request, ours in zip(cases, requests, answers, strict=True):
                        theirs = self.compare("requests", case, request, ours)
                        if theirs:
                            self.records["admission"].append(case | theirs._asdict())
            finally:
                self.server.wait_for_policies()
