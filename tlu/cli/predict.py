import click


@click.command("predict")
def command() -> None:
    pass
