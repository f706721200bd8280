from worldgauge.cli import main

main()
