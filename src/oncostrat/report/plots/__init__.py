"""Ways of drawing a table. Each function returns a Matplotlib figure."""
