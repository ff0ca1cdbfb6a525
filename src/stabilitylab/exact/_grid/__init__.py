"""The law of SGLD in one or two dimensions, as masses on the nodes of a grid.

`problem` says what is covered. `refinement` chooses the `nodes`, with cuts wherever
`roughness` finds a jump, and `chain` moves the law by `kernel` or by `small_steps`.
"""
