"""Options that take several files after one flag, as a shell's `*.jpg` gives them."""

import click


class SeveralAfterOneFlag(click.Command):
    """Reads `--face a b` as `--face a --face b`, for each option declared with `multiple=True`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        flags = {flag for option in self.params if option.multiple for flag in option.opts}
        spelt: list[str] = []
        flag = None
        for position, arg in enumerate(args):
            if arg == "--":
                spelt += args[position:]
                break
            if arg.startswith("-"):
                flag = name if (name := arg.partition("=")[0]) in flags else None
            elif flag and spelt[-1] != flag:
                spelt.append(flag)
            spelt.append(arg)
        return super().parse_args(ctx, spelt)
