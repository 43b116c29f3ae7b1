"""Talks to model providers: `catalog` says which models exist, and `client.ask` turns a prompt into events.

Nothing here imports Django.
"""
