import gc

# Set before the imports, which would otherwise spend much of their time in the collector.
gc.set_threshold(50_000)
