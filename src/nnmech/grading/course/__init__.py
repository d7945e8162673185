"""A whole class: who handed in what, their marks, hand-outs and Gradescope."""
