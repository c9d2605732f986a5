from gravec.cli import main

main()
