"""scikit-build-core, which is also given a torch to compile against where the user has none yet."""

import subprocess
import sys
from pathlib import Path
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import *  # noqa: F403 (the other hooks)


def _torch_if_missing() -> list[str]:
    """pip then installs the same, newest torch as the package's dependency."""
    probe = sys.executable, str(Path(__file__).parent / "binding" / "find_torch.py")
    return ["torch>=2.10"] if subprocess.run(probe, capture_output=True).returncode else []


def get_requires_for_build_wheel(config_settings: Any = None) -> list[str]:
    """What `pip install` puts into the build's environment."""
    return [*build.get_requires_for_build_wheel(config_settings), *_torch_if_missing()]


def get_requires_for_build_editable(config_settings: Any = None) -> list[str]:
    """The same for `pip install -e`."""
    return [*build.get_requires_for_build_editable(config_settings), *_torch_if_missing()]
