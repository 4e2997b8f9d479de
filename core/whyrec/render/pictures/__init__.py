"""Pictures in plain HTML and SVG, which a browser draws at once. Pages and the report share them."""
