"""Programs that export models from PyTorch. Each takes a folder and the names of the models to write."""
