"""What a page can ask a worker to do, importing a dataset, and deleting one with all made from it."""
