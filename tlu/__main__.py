from tlu.cli import main

main(prog_name="tlu")
