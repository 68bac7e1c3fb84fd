"""What every differential test shares: its flags, and the cluster of scripts/with-cluster."""

import argparse
import os
import sys
from pathlib import Path

from devtools import argument_parser


def differential_parser(description: str | None, count: int) -> argparse.ArgumentParser:
    parser = argument_parser(description)
    parser.add_argument("--binary", type=Path, required=True, help="the argoplan binary to test")
    parser.add_argument("--seed", type=int, default=1, help="the same seed generates the same cases")
    parser.add_argument("--count", type=int, default=count, help="how many cases (default: %(default)s)")
    return parser


def lab_kubeconfig() -> Path:
    if "LAB_KUBECONFIG" not in os.environ:
        sys.exit("LAB_KUBECONFIG is not set; run this under scripts/with-cluster")
    return Path(os.environ["LAB_KUBECONFIG"]).resolve()
