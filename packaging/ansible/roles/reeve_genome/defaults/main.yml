# Three absolute paths on the controller have no default:
#   reeve_export      the folder that `reeve export` made
#   reeve_owner_key   the public key that signed it
#   reeve_witnesses   the folder that collects witness lines, one file a machine

# The program on each machine.
reeve_program: reeve
