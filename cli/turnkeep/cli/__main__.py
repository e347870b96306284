from turnkeep.cli.main import main

main()
