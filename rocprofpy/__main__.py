from rocprofpy.cli import main

main(prog_name="rocprofpy")
