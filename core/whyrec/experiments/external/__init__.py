"""Recommenders from outside whyrec: checking one, finding their runs, and comparing one with another."""

from whyrec.experiments.external import external_runs as external_runs
