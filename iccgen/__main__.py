from iccgen.cli import main

main()
