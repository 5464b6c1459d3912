"""The commands and their arguments."""

from argparse import ArgumentParser
from pathlib import Path

from faceveil import __version__
from faceveil.cli import auditing, commands, completion, hiding, keys, matching, serving, training
from faceveil.cli.arguments import EXIT_CODES, add_command, add_family, add_files
from faceveil.cli.options import add_options
from faceveil.core.settings import Finding, Job, Recognising


def build_parser() -> ArgumentParser:
    root = ArgumentParser(
        "faceveil",
        description="Hide faces in photos and video so that they cannot be brought back.",
        epilog=EXIT_CODES,
    )
    root.add_argument("--version", action="version", version=f"faceveil {__version__}")
    top = root.add_subparsers(required=True, metavar="COMMAND")

    hiding.add_commands(top)

    detect = add_command(top, "detect", commands.detect)
    add_files(detect, "The face list to write. Default: standard output.")
    add_options(detect, "files", Job, {"overwrite"})
    add_options(detect, "faces", Finding)
    add_options(detect, "network, for --keep and --only", Recognising, {"model", "description"})

    verify = add_command(top, "verify", commands.verify)
    verify.add_argument("pictures", nargs=2, type=Path, metavar="PICTURE")
    verify.add_argument("--key", type=Path, metavar="PATH", help="The key that hid either one.")
    verify.add_argument("--aligned", action="store_true", help="Each is one aligned face.")
    verify.add_argument("--json", action="store_true", help="Print the result as JSON.")
    add_options(verify, "network", Recognising)

    mean = add_command(top, "mean-face", commands.mean_face)
    add_files(mean, "The picture to write.", required=True)
    mean.add_argument("--aligned", action="store_true", help="Each input is one aligned face.")
    add_options(mean, "files", Job, {"overwrite"})

    for family in (auditing, matching, serving, training, keys, completion):
        family.add_commands(top)

    models = add_family(top, "models", "List, download and locate networks.")
    add_command(models, "list", commands.list_models)
    add_command(models, "pull", commands.pull_models).add_argument(
        "names", nargs="+", metavar="NAME"
    )
    add_command(models, "path", commands.model_path).add_argument("name", nargs="?", metavar="NAME")
    return root
