from featlog.cli import main

main()
