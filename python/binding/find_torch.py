"""Prints what the binding is compiled against, as CMake commands. It fails without a torch."""

import importlib.util
import os
import sys
import sysconfig


def main() -> None:
    """The binding must be built for the user's own torch, which pip hides from an isolated build.

    It does so through the environment, and `python -E` ignores that.
    """
    if importlib.util.find_spec("torch") is None:
        if sys.flags.ignore_environment:
            raise SystemExit(f"{sys.executable} has no torch")
        os.execv(sys.executable, [sys.executable, "-E", __file__])

    import torch
    from torch.utils import cpp_extension

    found = {
        "torch_version": torch.__version__.partition("+")[0],
        "torch_headers": ";".join(cpp_extension.include_paths()),
        "torch_libraries": ";".join(cpp_extension.library_paths()),
        "python_headers": sysconfig.get_path("include", "posix_prefix"),
        "python_suffix": sysconfig.get_config_var("EXT_SUFFIX"),
    }
    for name, value in found.items():
        print(f"set({name} [[{value}]])")


if __name__ == "__main__":
    main()
