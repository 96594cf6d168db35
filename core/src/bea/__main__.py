from bea._cli.main import main

main()
