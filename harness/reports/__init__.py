"""Run tables as text: estimates with intervals, standings, and Markdown and LaTeX."""
