"""Parameters, quantisation, formulas and bit-exact models. Nothing here reads or writes a user's file."""
