"""`faceveil audit`."""

from argparse import Namespace
from typing import Any

from faceveil.cli.arguments import EXIT_CODES, add_command
from faceveil.cli.options import add_options, add_settings, given
from faceveil.cli.terminal import ProgressBar, say
from faceveil.core.audit_options import AuditOptions
from faceveil.core.errors import ExitCode
from faceveil.core.settings import Job, Settings


def add_commands(top: Any) -> None:
    audit = add_command(top, "audit", _audit)
    audit.usage = "faceveil audit ORIGINALS [--method NAME | --hidden DIR] [-o PAGE] [options]"
    audit.epilog = EXIT_CODES
    audit.add_argument(
        "originals",
        metavar="ORIGINALS",
        help="Pictures or videos, loose or in one folder for each person; an LFW pairs file; "
        "the CFP folder; or an InsightFace .bin set.",
    )
    audit.add_argument("-o", "--output", metavar="PAGE", help="The HTML page to write.")
    audit.add_argument("--json", metavar="FILE", help="Write the same as data.")
    add_options(audit, "files", Job, {"overwrite"})
    add_options(audit, "audit", AuditOptions)
    add_settings(audit)


def _audit(arguments: Namespace) -> ExitCode:
    """Attack hidden faces, ours or another tool's, and say whether they leak."""
    from faceveil.audit.run import run_audit

    options = given(arguments, AuditOptions, Settings, Job)
    with ProgressBar("Auditing") as progress:
        audit = run_audit(
            arguments.originals, arguments.output, json=arguments.json, progress=progress, **options
        )
    print(audit.verdict)
    for reason in audit.reasons:
        say(reason)
    for path in filter(None, [arguments.output, arguments.json]):
        say(f"Wrote {path}")
    return audit.exit_code
