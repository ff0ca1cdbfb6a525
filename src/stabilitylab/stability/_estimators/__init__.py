"""Ways to turn runs into outcomes whose mean answers a question. None is public.

`shared` gives two runs the same randomness, `forced` makes them differ at one step, and
`direct` follows the definition of the gap. `choice` says which to try.
"""
