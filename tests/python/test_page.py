"""The example of tutorial/reference/pytorch.md runs."""

import re


def test_the_example(root, device, capsys):
    page = (root / "tutorial/reference/pytorch.md").read_text()
    (example,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    names = {}
    exec(example.replace('"cuda"', f'"{device.type}"'), names)
    assert capsys.readouterr().out == "torch.Size([2, 16, 128])\n"
    assert names["layer"].weight.grad.isfinite().all()
