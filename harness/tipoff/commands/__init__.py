"""One module per subcommand, each with a click command named `command`.

`tipoff --help` imports them all, so they import anything heavy inside the command.
"""
