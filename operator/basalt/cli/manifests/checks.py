"""All that can be found wrong with one of Basalt's objects without a cluster."""

from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError

from basalt.api import field_paths, names
from basalt.api.actions.action import Action
from basalt.api.base import Model
from basalt.api.cron_jobs.from_cron_job import merged_spec
from basalt.api.envelope import Envelope
from basalt.api.kinds import SPECS
from basalt.api.names import Kind
from basalt.api.schedule import ScheduleSpec
from basalt.api.spec_errors import SpecError, spec_errors
from basalt.api.when.fields import When
from basalt.cadence.dialects import ambiguities
from basalt.cadence.errors import quoted
from basalt.cli.cron_jobs.links import cron_job_findings, cron_job_name
from basalt.cli.manifests import job_template
from basalt.cli.manifests.objects import Finding, Manifest, pruned


class Verdict(NamedTuple):
    """A valid spec and any warnings, or no spec and the faults. An object of another kind has neither.

    The spec of a Schedule with `fromCronJob` includes its CronJob's fields. If that CronJob is not at hand,
    there is a warning and no spec.
    """

    spec: When | None
    findings: list[Finding]


def _hint(model: type[BaseModel], path: tuple[str | int, ...]) -> str:
    """The nearest name, if the path ends in a field that its model does not have."""
    fields = {info.alias or name: info.annotation for name, info in model.model_fields.items()}
    if len(path) > 1:
        inner = next((each.model for each in field_paths.models(fields.get(str(path[0]), model))), None)
        return _hint(inner, path[1:]) if inner else ""
    if not path or path[0] in fields:
        return ""
    known = {name.lower(): name for name in fields}
    if model is ScheduleSpec:
        known |= {"schedule": "cron", "tz": "timeZone"}
        known |= dict.fromkeys(("successfuljobshistorylimit", "failedjobshistorylimit"), "jobHistory")
    close = get_close_matches(str(path[0])[:64].lower(), known, n=1)
    return f"; did you mean {known[close[0]]}?" if close else ""


def _hinted(model: type[BaseModel], error: ValidationError, root: tuple[str, ...]) -> list[SpecError]:
    return [
        SpecError((*root, *fault.path), fault.message + (_hint(model, fault.path) if fault.unknown else ""))
        for fault in spec_errors(error, root)
    ]


def _errors_in(model: type[Model], spec: dict[str, Any], error: ValidationError) -> list[SpecError]:
    found = _hinted(model, error, ("spec",))
    # A model reports one conflict at most, and none while a field is wrong. Its bases may find more.
    parts = [model]
    if issubclass(model, When) and "fromCronJob" not in spec:
        parts.append(When)
    if model is ScheduleSpec and "fromCronJob" not in spec:
        parts.append(Action)
    for part in parts:
        try:
            part.model_validate(spec, extra="ignore")
        except ValidationError as more:
            found += _hinted(part, more, ("spec",))
    return [_located(fault, spec) for fault in dict.fromkeys(found)]


def _located(fault: SpecError, spec: dict[str, Any]) -> SpecError:
    """Put a fault of the whole spec at the field that its message opens with."""
    with suppress(IndexError):
        if fault.path == ("spec",) and (word := fault.message.split()[1].rstrip(":,")) in spec:
            return SpecError(("spec", word), fault.message)
    return fault


def _template_findings(manifest: Manifest, model: type[Model], spec: dict[str, Any]) -> Iterator[Finding]:
    for path in field_paths.job_templates(model):
        template: Any = spec
        for key in path:
            template = template.get(key) if isinstance(template, dict) else None
        if isinstance(template, dict):
            for each in job_template.mistakes(template, ("spec", *path)):
                message = f"{'.'.join(map(str, each.path))}: {each.message}"
                yield manifest.finding(each.path, message, warning=each.warning)


def _dialect_warnings(manifest: Manifest, spec: When) -> Iterator[Finding]:
    written: dict[tuple[str | int, ...], str | None] = {("spec", "cron"): spec.cron}
    written |= {("spec", "crons", index): each for index, each in enumerate(spec.crons or ())}
    for path, expression in written.items():
        for ambiguity in ambiguities(expression or ""):
            yield manifest.finding(path, f"{path[1]}: {quoted(expression)} {ambiguity}", warning=True)


def _with_its_cron_job(manifest: Manifest, spec: dict[str, Any]) -> Verdict:
    path, cron_job = ("spec", "fromCronJob"), manifest.cron_job
    if cron_job is None:
        where = "is not in these files" if manifest.file else "is missing, or you may not list it"
        message = f"fromCronJob: the CronJob {cron_job_name(manifest)} {where}, so the slots are not known"
        return Verdict(None, [manifest.finding(path, message, warning=True)])
    if found := cron_job_findings(cron_job):
        return Verdict(None, found)
    try:
        merged = ScheduleSpec.model_validate(merged_spec(spec, cron_job.body))
    except ValidationError as error:
        messages = (
            f"with the fields of CronJob {cron_job.title}: {each.message}" for each in spec_errors(error)
        )
        return Verdict(None, [manifest.finding(path, message) for message in messages])
    return Verdict(merged, [])


def _is_ours(version: str, kind: object) -> bool:
    """Whether an object was meant for Basalt, even with a misspelt group. Velero has a Schedule too."""
    group = version.partition("/")[0].lower()
    near = "." not in group or get_close_matches(group, [names.GROUP], cutoff=0.8) or "basalt." in group
    return group == names.GROUP or (kind in list(Kind) and bool(near))


def check(manifest: Manifest, *, dialects: bool = True) -> Verdict:
    """`dialects` is whether a cron expression might have been written for another scheduler."""
    spec, findings = check_any_kind(manifest, dialects=dialects)
    return Verdict(spec if isinstance(spec, When) else None, findings)


def check_any_kind(manifest: Manifest, *, dialects: bool = True) -> tuple[Model | None, list[Finding]]:
    """Like `check`, but it also gives the spec of a kind that is not scheduled."""
    version, kind = manifest.body.get("apiVersion"), manifest.body.get("kind")
    if not (version and kind and isinstance(version, str) and isinstance(kind, str)):
        return Verdict(None, [manifest.finding((), "needs both apiVersion and kind")])
    if version != names.API_VERSION and not _is_ours(version, kind):
        return Verdict(None, [])
    if kind not in SPECS:
        message = f"kind: {names.GROUP} has no {quoted(kind)}; write {' or '.join(SPECS)}"
        return Verdict(None, [manifest.finding(("kind",), message)])

    body, parsed, found = pruned(manifest.body), None, []
    in_templates: list[Finding] = []
    try:
        Envelope.model_validate(body)
    except ValidationError as error:
        found += _hinted(Envelope, error, ())
    if isinstance(spec := body.get("spec"), dict):
        model = SPECS[kind]
        try:
            parsed = model.model_validate(spec)
        except ValidationError as error:
            found += _errors_in(model, spec, error)
        if manifest.file:  # The cluster judges the templates that it holds, by its own schema.
            in_templates += _template_findings(manifest, model, spec)
    if parsed and not found and all(each.warning for each in in_templates):
        warnings = _dialect_warnings(manifest, parsed) if dialects and isinstance(parsed, When) else ()
        if isinstance(parsed, ScheduleSpec) and parsed.from_cron_job:
            merged, more = _with_its_cron_job(manifest, body["spec"])
            return merged, [*warnings, *in_templates, *more]
        return parsed, [*warnings, *in_templates]
    found.sort(key=lambda fault: manifest.place.at(fault.path).line)
    return Verdict(None, [*(manifest.finding(each.path, each.message) for each in found), *in_templates])
