"""Fills a data folder and a backup with each release's own code, and opens both with today's.

A release is one line in `releases.py`, and a migration one case in `mended.py`.
"""
