from doorward.cli import main

main(prog_name="doorward")
