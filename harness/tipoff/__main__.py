from tipoff.cli import main

main(prog_name="tipoff")
