from overheard.cli import main

main()
