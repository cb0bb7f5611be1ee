"""The command line, whose only user is Tarry itself.

Each command imports its own modules, so that serving never loads the hub's client.
"""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path

from tarry_engine import process
from tarry_engine.errors import SetupError


def main(argv: Sequence[str]) -> int:
    """Run one command and return its exit status."""
    args = _parser().parse_args(argv)
    return _serve(args) if args.command == "serve" else _prepare(args)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="tarry_engine")
    commands = parser.add_subparsers(dest="command", required=True)

    serve = commands.add_parser("serve", help="speak the engine protocol on stdin and stdout")
    serve.add_argument("--slots", type=int, default=0, help="0 means what suits the device")
    serve.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
    serve.add_argument("--compute-type", default="int8")
    serve.add_argument("--max-loaded", type=int, default=1, help="of the on-demand models")
    serve.add_argument("models", nargs="+", type=json.loads, help="each a serve.Entry as JSON")

    prepare = commands.add_parser("prepare", help="convert a checkpoint to a model folder")
    prepare.add_argument("--name", required=True, help="a path, or a name on the hub")
    prepare.add_argument("--hub", action="store_true", help="download the checkpoint first")
    prepare.add_argument("--revision", required=True, help="which version of it this is")
    prepare.add_argument("--output", required=True, type=Path, help="an empty folder")
    return parser


def _serve(args: argparse.Namespace) -> int:
    output = process.claim_stdout()

    from tarry_engine import model, serve
    from tarry_engine.device import DeviceError, choose
    from tarry_engine.model_cache import ModelCache

    try:
        device = choose(args.device, args.compute_type, args.slots)
    except DeviceError as error:
        sys.exit(str(error))
    print(f"running on {device.name} as {device.compute_type}", file=sys.stderr)
    entries = {fields["name"]: serve.Entry(**fields) for fields in args.models}
    cache = ModelCache(
        lambda folder, permanent: model.load(folder, device, permanent=permanent),
        permanent=[Path(entry.folder) for entry in entries.values() if not entry.on_demand],
        limit=args.max_loaded,
    )

    # Until now an error could hold no user's text, and was reported in full.
    process.die_on_any_exception()
    serve.run(entries, cache, device, sys.stdin.buffer, output)
    process.exit_now(0)


def _prepare(args: argparse.Namespace) -> int:
    from tarry_engine import prepare

    build = prepare.from_hub if args.hub else prepare.from_path
    try:
        build(args.name, args.revision, args.output)
    except SetupError as error:
        # Tarry shows the last line as the cause, and adds advice that suits the status.
        print(" ".join(str(error).split()), file=sys.stderr)
        return error.exit_status
    return 0
