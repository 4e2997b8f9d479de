"""The subcommands of `whyrec`. Each imports the library when it runs, so that --help answers at once."""
