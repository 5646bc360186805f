"""Proves Alive's transformations: `parse` reads them, `widths` types them, `convert` writes rule files."""
