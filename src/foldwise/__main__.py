from foldwise.cli import main

main(prog_name="foldwise")
