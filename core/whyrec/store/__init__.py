"""The store on disk: every path, lock, write and format version."""
