import click


@click.command("census")
def command() -> None:
    pass
