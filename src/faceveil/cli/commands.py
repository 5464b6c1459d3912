"""What each command does. Their docstrings are their help, and they import what they need."""

import json
import sys
from argparse import Namespace

import faceveil
from faceveil.cli.options import given
from faceveil.cli.summary import list_problems
from faceveil.cli.terminal import ProgressBar, say
from faceveil.core.errors import ExitCode, UsageError
from faceveil.core.report import Report
from faceveil.core.settings import Finding, Job, Recognising
from faceveil.store.catalogue import CATALOGUE, Entry


def detect(arguments: Namespace) -> ExitCode:
    """Write an editable list of the faces, for `hide --faces`."""
    options = given(arguments, Finding, Recognising, Job)
    with ProgressBar("Searching") as progress:
        listing = faceveil.detect_files(
            arguments.inputs, arguments.output, progress=progress, **options
        )
    if arguments.output is None:
        sys.stdout.buffer.write(listing.content)
    list_problems(listing.others)
    pictures = [one for one in listing.files.values() if one.frames is None]
    videos = [one for one in listing.files.values() if one.frames is not None]
    if pictures or not videos:
        faces = sum(len(one.hide) + len(one.keep) for one in pictures)
        say(f"Faces: {faces}. Pictures: {len(pictures)}.")
    if videos:
        tracks = sum(len({face.track for face in (*one.hide, *one.keep)}) for one in videos)
        say(f"Tracks: {tracks}. Videos: {len(videos)}.")
    return Report("", listing.others).exit_code


def verify(arguments: Namespace) -> ExitCode:
    """Say whether two pictures, hidden or not, show the same person."""
    options = given(arguments, Recognising) | {"aligned": arguments.aligned}
    first, second = arguments.pictures
    result = faceveil.verify(first, second, key=arguments.key, **options)
    if arguments.json:
        print(json.dumps(vars(result) | {"match": result.match}))
    else:
        verdict = "match" if result.match else "no match"
        print(f"{verdict}: similarity {result.similarity:.3f}, threshold {result.threshold:.3f}")
    return ExitCode.OK if result.match else ExitCode.NO_MATCH


def mean_face(arguments: Namespace) -> ExitCode:
    """Average your own faces, for `hide --mean-face`."""
    with ProgressBar("Averaging") as progress:
        faceveil.mean_face(
            arguments.inputs,
            arguments.output,
            aligned=arguments.aligned,
            progress=progress,
            **given(arguments, Job),
        )
    say(f"Wrote {arguments.output}")
    return ExitCode.OK


def _entry(name: str) -> Entry:
    if name.lower() not in CATALOGUE:
        raise UsageError(f"No model is called {name}. Choose from: {', '.join(CATALOGUE)}.")
    return CATALOGUE[name.lower()]


def list_models(arguments: Namespace) -> ExitCode:
    """Show each network, whether it is here, and the terms of its weights."""
    from faceveil.store.files import path_of

    rows = [("NAME", "JOB", "STATE", "FILE", "TERMS OF THE WEIGHTS")]
    for entry in CATALOGUE.values():
        state = "present" if path_of(entry).is_file() else "absent"
        rows.append((entry.name, entry.job, state, entry.file, entry.licence))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    print("\nfaceveil's code is under the MIT licence. The default method uses only yunet.")
    return ExitCode.OK


def pull_models(arguments: Namespace) -> ExitCode:
    """Download networks into the store and verify their hashes."""
    from faceveil.store.files import pull

    for entry in [_entry(name) for name in arguments.names]:
        print(pull(entry))
    return ExitCode.OK


def model_path(arguments: Namespace) -> ExitCode:
    """Print the store's folder, or where one network's file belongs."""
    from faceveil.store.files import path_of, store_folder

    print(path_of(_entry(arguments.name)) if arguments.name else store_folder())
    return ExitCode.OK
