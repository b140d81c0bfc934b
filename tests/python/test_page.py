"""The examples of tutorial/reference/pytorch.md run."""

import re

import torch

from gemm_steps import _library


def test_the_examples(root, device, capsys):
    page = (root / "tutorial/reference/pytorch.md").read_text()
    layer, *others = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    names = {}
    has_fp8 = _library.capability(device) == 90
    for example in (layer, *others) if has_fp8 else (layer,):
        exec(example.replace('"cuda"', f'"{device.type}"'), names)
    later = [(3, 48), (3, 48), (3, 48), (10, 48), (10, 64)] if has_fp8 else []
    printed = capsys.readouterr().out.splitlines()
    assert printed == [str(torch.Size(shape)) for shape in [(2, 16, 128), *later]]
    assert names["layer"].weight.grad.isfinite().all()
